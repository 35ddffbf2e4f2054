import { createHash, createHmac, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { createAtomically, withLock } from "@surgkit/base/internal";
import { z } from "zod";
import { checked, checkStamp } from "../files/bad-data.js";
import { readJson } from "../files/json.js";
import type { Context } from "./options.js";
import type { Reel } from "./reels.js";

const STAMP = { format: "surgkit-pseudonyms", version: 1 };

const keySchema = z.object({
  secret: z.string().regex(/^[0-9a-f]{64}$/, "64 hexadecimal digits are needed"),
  /** From each pseudonym to the name that it stands for. */
  names: z.record(z.string(), z.string()),
});
type Key = z.infer<typeof keySchema>;

/** What a build's files call one recording. `folder` holds its clips. */
export interface Names {
  folder: string;
  row: { operation: string; patient?: string; surgeon?: string; source: string; pseudonyms?: string };
}

export const digest = (value: unknown): string => createHash("sha256").update(JSON.stringify(value)).digest("hex");

const sign = ({ secret }: Key, kind: string, name: string): string =>
  createHmac("sha256", Buffer.from(secret, "hex")).update(`${kind}\0${name}`).digest("hex").slice(0, 16);

/** Tells keys apart without giving them away. */
export const keyName = (key: Key): string => sign(key, "key", "").slice(0, 8);

export async function readKey(file: string): Promise<Key> {
  const json = await readJson(file);
  checkStamp(json, STAMP, { file });
  return checked(keySchema, json, { file });
}

function plainNames({ operation, patient, surgeon, name, id }: Reel): Names {
  const readable = operation
    .replace(/[^a-z0-9]+/gi, "-")
    .slice(0, 60)
    .replace(/^-|-$/g, "");
  return {
    folder: `${readable || "clips"}-${digest(id).slice(0, 10)}`,
    row: { operation, patient, surgeon, source: name },
  };
}

function hiddenNames({ operation, patient, surgeon, name, id }: Reel, key: Key): Names {
  const hide = (kind: string, original: string, unique = original): string => {
    const pseudonym = `${kind}-${sign(key, kind, unique)}`;
    key.names[pseudonym] = original;
    return pseudonym;
  };
  const row = {
    operation: hide("operation", operation),
    patient: patient && hide("patient", patient),
    surgeon: surgeon && hide("surgeon", surgeon),
    source: hide("recording", name, id),
    pseudonyms: keyName(key),
  };
  return { folder: row.source, row };
}

/** A key is drawn from the system's randomness, never from the seed, and is saved before any clip bears its names. */
export async function nameReels(reels: readonly Reel[], context: Context): Promise<Map<Reel, Names>> {
  const file = context.pseudonyms;
  if (file === undefined) return new Map(reels.map((reel) => [reel, plainNames(reel)]));
  return withLock(file, context, async () => {
    const key = existsSync(file) ? await readKey(file) : { secret: randomBytes(32).toString("hex"), names: {} };
    const names = new Map(reels.map((reel) => [reel, hiddenNames(reel, key)]));
    const text = `${JSON.stringify({ ...STAMP, ...key }, undefined, 2)}\n`;
    await createAtomically(file, (temporary) => writeFile(temporary, text, { mode: 0o600, flush: true }));
    return names;
  });
}
