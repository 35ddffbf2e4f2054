import { createHmac, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { fileError, SurgkitError } from "./errors.js";
import { FileFormat } from "./file-format.js";
import { homePath, makePrivateFolder, writePrivately } from "./files.js";
import { withLock } from "./lock.js";
import type { TaskOptions } from "./task.js";

const KEY_FORMAT = new FileFormat({ name: "surgkit-pseudonyms", version: 1, handWritten: true });

interface KeyFile {
  secret: string;
  /** From each pseudonym to the name that it stands for. */
  names: Record<string, string>;
}

/** Where this user's own key is: outside the cache, which may be emptied, and outside every output. */
export const userKeyFile = (): string => homePath("key.json");

async function readKeyFile(file: string): Promise<KeyFile> {
  const text = await readFile(file, "utf8").catch((error: unknown) => {
    throw fileError(error, "read", file);
  });
  const refuse = (problem: string): SurgkitError => new SurgkitError("BAD_DATA", `${file}: ${problem}`);
  const remedy = "Check that this is the key you meant, or restore it from a backup.";
  let json: Record<string, unknown>;
  try {
    json = Object(JSON.parse(text.replace(/^\uFEFF/, ""))) as Record<string, unknown>;
  } catch {
    // The parser's own message quotes the text, which is secret.
    throw refuse(`This is not valid JSON. ${remedy}`);
  }
  const { secret, names } = KEY_FORMAT.parse(json, { file });
  if (typeof secret !== "string" || !/^[0-9a-f]{64}$/.test(secret))
    throw refuse(`Its "secret" is not 64 hexadecimal digits. ${remedy}`);
  if (typeof names !== "object" || !names || Object.values(names).some((name) => typeof name !== "string"))
    throw refuse(`Its "names" do not give a name for each pseudonym. ${remedy}`);
  return { secret, names: names as KeyFile["names"] };
}

const writeKeyFile = (file: string, key: KeyFile): Promise<void> =>
  writePrivately(file, `${JSON.stringify(KEY_FORMAT.stamp(key), undefined, 2)}\n`);

/** A secret that turns names into pseudonyms, with the way back. */
export class PseudonymKey {
  readonly #secret: Buffer;
  readonly #names: Map<string, string>;
  readonly #unsaved = new Map<string, string>();

  private constructor(
    readonly file: string,
    { secret, names }: KeyFile,
  ) {
    this.#secret = Buffer.from(secret, "hex");
    this.#names = new Map(Object.entries(names));
  }

  /** A key that must exist already. */
  static async read(file: string): Promise<PseudonymKey> {
    return new PseudonymKey(file, await readKeyFile(file));
  }

  /** The key in `file`, or the user's own. One that is missing is drawn from the system's randomness, never a seed. */
  static async open(file = userKeyFile(), task: TaskOptions = {}): Promise<PseudonymKey> {
    if (!existsSync(file)) {
      await makePrivateFolder(dirname(file));
      await withLock(file, task, async () => {
        if (!existsSync(file)) await writeKeyFile(file, { secret: randomBytes(32).toString("hex"), names: {} });
      });
    }
    return PseudonymKey.read(file);
  }

  /** Tells keys apart without giving them away. */
  get name(): string {
    return this.sign("key", "").slice(0, 8);
  }

  /** A keyed hash, as 16 hexadecimal digits. Nothing is remembered. */
  sign(kind: string, name: string): string {
    return createHmac("sha256", this.#secret).update(`${kind}\0${name}`).digest("hex").slice(0, 16);
  }

  /** `KIND-HASH`. Nothing is remembered. */
  pseudonymOf(kind: string, name: string): string {
    return `${kind}-${this.sign(kind, name)}`;
  }

  /** The pseudonym for a name, with its way back. `unique` is what is hashed, where the name alone does not identify it. */
  hide(kind: string, name: string, unique = name): string {
    const pseudonym = this.pseudonymOf(kind, unique);
    if (this.#names.get(pseudonym) !== name) this.#unsaved.set(pseudonym, name);
    this.#names.set(pseudonym, name);
    return pseudonym;
  }

  /** The name that a pseudonym stands for, if this key made it. */
  reveal(pseudonym: string): string | undefined {
    return this.#names.get(pseudonym);
  }

  /** Adds the way back from what `hide` gave to the key's file. Call it before anything bears those pseudonyms. */
  async save(task: TaskOptions = {}): Promise<void> {
    if (this.#unsaved.size === 0) return;
    await withLock(this.file, task, async () => {
      // Another job may have added its own names since this one read the file.
      const { secret, names } = await readKeyFile(this.file);
      if (secret !== this.#secret.toString("hex"))
        throw new SurgkitError("BAD_DATA", `${this.file}: The key was replaced while it was in use. Run this again.`);
      const added = [...this.#unsaved];
      await writeKeyFile(this.file, { secret, names: { ...names, ...Object.fromEntries(added) } });
      for (const [pseudonym] of added) this.#unsaved.delete(pseudonym);
    });
  }
}

/** The user's own key, and then the one in `file`. Unless `make`, the user's is left out if none has been needed yet. */
export async function keysAtHand(file?: string | true, { make = false } = {}): Promise<PseudonymKey[]> {
  const own = make || existsSync(userKeyFile()) ? [await PseudonymKey.open()] : [];
  return typeof file === "string" ? [...own, await PseudonymKey.read(file)] : own;
}

/** The name behind a pseudonym, if the key called `keyName` is among `keys` and knows it. */
export const revealName = (
  keys: readonly PseudonymKey[],
  keyName: string | undefined,
  pseudonym: string,
): string | undefined => keys.flatMap((key) => (key.name === keyName ? (key.reveal(pseudonym) ?? []) : []))[0];
