import { createHash } from "node:crypto";
import { access, chmod, constants, readdir, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { cachePath, fileError, makePrivateFolder, systemCode, writePrivately } from "@surgkit/base/internal";
import { z } from "zod";
import { parseJson } from "./extract.js";
import type { ChatTask, Reply, Turn } from "./types.js";

const STAMP = { format: "surgkit-chat-reply", version: 1 };

const stampSchema = z.object({ format: z.literal(STAMP.format), version: z.int() });
const replySchema = z.object({
  content: z.string(),
  ending: z.enum(["complete", "cut-off", "refused"]),
  epoch: z.string().optional(),
});
type Stored = z.infer<typeof replySchema>;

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

/** Replies by key, for their owner's eyes alone. Prompts are not stored. */
export class ReplyCache {
  readonly #folder: string;
  #closing: Promise<void> | undefined;

  /** Without `chosen`, it is in Surgkit's cache. */
  constructor(private readonly chosen: string | undefined) {
    this.#folder = chosen ?? cachePath("chat");
  }

  /** The stored reply, or else what `ask` gives, which is on disk before it is returned. */
  async through(key: string, { epoch, keep }: ChatTask, ask: () => Promise<Reply>): Promise<Reply> {
    await (this.#closing ??= this.#closeToOthers());
    const shelf = join(this.#folder, key.slice(0, 2));
    const file = join(shelf, `${key}.json`);
    const slot = await keep?.(key, this.chosen);
    const save = async (reply: Stored): Promise<void> => {
      const bytes = Buffer.from(`${JSON.stringify({ ...STAMP, ...reply })}\n`);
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
    // Found out now, and not once the reply has been paid for.
    const needed = slot ? this.#folder : shelf;
    await makePrivateFolder(needed);
    await access(needed, constants.W_OK).catch((error: unknown) => {
      throw fileError(error, "write", needed);
    });
    const reply = await ask();
    await save({ ...reply, epoch });
    return reply;
  }

  /** Earlier releases let every user read. A folder that the user chose may hold other things, so it stays as it is. */
  async #closeToOthers(): Promise<void> {
    const ignore = (): void => undefined;
    const close = async (shelf: string): Promise<void> => {
      if (((await stat(shelf)).mode & 0o077) === 0) return;
      const names = await readdir(shelf);
      const replies = names.filter((name) => /^[0-9a-f]{64}\.json$/.test(name));
      for (const name of replies) await chmod(join(shelf, name), 0o600);
      if (replies.length > 0 || names.length === 0) await chmod(shelf, 0o700);
    };
    // What is missing, or another user's, is not ours to close.
    if (this.chosen === undefined) await chmod(this.#folder, 0o700).catch(ignore);
    for (const name of await readdir(this.#folder).catch(() => [])) {
      if (/^[0-9a-f]{2}$/.test(name)) await close(join(this.#folder, name)).catch(ignore);
    }
  }
}

const readIfThere = (file: string): Promise<Uint8Array | undefined> =>
  readFile(file).catch((error: unknown) => {
    if (systemCode(error) === "ENOENT") return undefined;
    throw fileError(error, "read", file);
  });

/** A damaged entry counts as absent. */
function parseReply(bytes: Uint8Array | undefined, name: string): Stored | undefined {
  const entry = bytes && parseJson(Buffer.from(bytes).toString());
  const version = stampSchema.safeParse(entry).data?.version;
  if (version === undefined) return undefined;
  if (version <= STAMP.version) return replySchema.safeParse(entry).data;
  throw new SurgkitError(
    "UNSUPPORTED_FORMAT",
    `${name} is a version ${version} reply, and this release reads ${STAMP.version}. Upgrade Surgkit, or use another cache folder.`,
  );
}
