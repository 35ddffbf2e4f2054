import { createHash } from "node:crypto";
import { access, chmod, constants, readdir, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import {
  cachePath,
  fileError,
  FileFormat,
  makePrivateFolder,
  systemCode,
  tryParseJson,
  writePrivately,
} from "@surgkit/base/internal";
import { z } from "zod";
import type { ChatTask, Reply, Turn } from "./types.js";

const replySchema = z.object({
  content: z.string(),
  ending: z.enum(["complete", "cut-off", "refused"]),
  epoch: z.string().optional(),
});
type CachedReply = z.infer<typeof replySchema>;

const NAME = "surgkit-chat-reply";
const stampSchema = z.object({ format: z.literal(NAME), version: z.int().min(1) });
const FORMAT = new FileFormat({
  name: NAME,
  version: 1,
  schema: replySchema.optional().catch(undefined),
  noun: "reply",
  code: "UNSUPPORTED_FORMAT",
});

const digest = (data: string | Uint8Array): string => createHash("sha256").update(data).digest("hex");

/** `round` tells apart two requests to correct the same mistake, so that the second is really asked. */
export function keyOf(base: string, model: string, turn: Turn, round: number): string {
  const messages = turn.messages.map(({ role, content }) => [
    role,
    typeof content === "string"
      ? content
      : content.map((part) => (part.type === "text" ? part.text : [digest(part.jpeg)])),
  ]);
  const { temperature, maxTokens, seed, jsonSchema } = turn;
  return digest(JSON.stringify([base, model, messages, temperature, maxTokens, seed, jsonSchema, round]));
}

/** Replies by key, in files that only their owner can read. Prompts are not stored. */
export class ReplyCache {
  readonly #folder: string;
  #madePrivate: Promise<void> | undefined;

  /** Without `chosen`, it is in Surgkit's cache. */
  constructor(private readonly chosen: string | undefined) {
    this.#folder = chosen ?? cachePath("chat");
  }

  /** The stored reply, or else what `ask` gives, which is on disk before it is returned. */
  async getOrAsk(key: string, { epoch, keep }: ChatTask, ask: () => Promise<Reply>): Promise<Reply> {
    await (this.#madePrivate ??= this.#makePrivate());
    const subfolder = join(this.#folder, key.slice(0, 2));
    const file = join(subfolder, `${key}.json`);
    const slot = await keep?.(key, this.chosen);
    const save = async (reply: CachedReply): Promise<void> => {
      const bytes = Buffer.from(`${JSON.stringify(FORMAT.stamp(reply))}\n`);
      if (!slot) return writePrivately(file, bytes);
      await slot.write(bytes);
      await rm(file, { force: true });
    };

    const inSlot = parseReply(await slot?.read(), "A cached reply");
    const stored = inSlot ?? parseReply(await readIfThere(file), file);
    if (stored && (epoch === undefined || stored.epoch === epoch)) {
      // Earlier releases kept replies about footage here too, where no exclusion finds them.
      if (slot && !inSlot) await save(stored);
      return stored;
    }
    // Checked now, and not once the reply has been paid for.
    const needed = slot ? this.#folder : subfolder;
    await makePrivateFolder(needed);
    await access(needed, constants.W_OK).catch((error: unknown) => {
      throw fileError(error, "write", needed);
    });
    const reply = await ask();
    await save({ ...reply, epoch });
    return reply;
  }

  /** Earlier releases let every user read. A folder that the user chose may hold other things, so it stays as it is. */
  async #makePrivate(): Promise<void> {
    const ignore = (): void => undefined;
    const restrict = async (subfolder: string): Promise<void> => {
      if (((await stat(subfolder)).mode & 0o077) === 0) return;
      const names = await readdir(subfolder);
      const replies = names.filter((name) => /^[0-9a-f]{64}\.json$/.test(name));
      for (const name of replies) await chmod(join(subfolder, name), 0o600);
      if (replies.length > 0 || names.length === 0) await chmod(subfolder, 0o700);
    };
    // What is missing, or another user's, is left as it is.
    if (this.chosen === undefined) await chmod(this.#folder, 0o700).catch(ignore);
    for (const name of await readdir(this.#folder).catch(() => [])) {
      if (/^[0-9a-f]{2}$/.test(name)) await restrict(join(this.#folder, name)).catch(ignore);
    }
  }
}

const readIfThere = (file: string): Promise<Uint8Array | undefined> =>
  readFile(file).catch((error: unknown) => {
    if (systemCode(error) === "ENOENT") return undefined;
    throw fileError(error, "read", file);
  });

/** A damaged entry counts as absent, and one from a newer release is refused. */
function parseReply(bytes: Uint8Array | undefined, name: string): CachedReply | undefined {
  const entry = bytes && tryParseJson(Buffer.from(bytes).toString());
  return stampSchema.safeParse(entry).success ? FORMAT.parse(entry, { file: name }) : undefined;
}
