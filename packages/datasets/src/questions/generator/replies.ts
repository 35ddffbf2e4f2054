// The set's own record of what the endpoint wrote, so that a build resumes wherever the folder goes.
import { createHash } from "node:crypto";
import type { Shard, TaskOptions } from "@surgkit/base";
import { FileFormat, withShardedJournal, type Journal } from "@surgkit/base/internal";
import { InvalidReply, type Chat, type ChatRequest, type ReplySlot } from "@surgkit/chat";
import { isProvenance, type Provenance } from "@surgkit/video";
import { withdrawalsOf } from "@surgkit/video/internal";
import { z } from "zod";
import { journalFile } from "../folder.js";
import type { PairSlot } from "./prompt.js";

// The limits stop a small model that would ramble until its context is full.
const pairSchema = z.object({
  question: z.string().trim().min(1).max(400),
  answer: z.string().trim().min(1).max(1500),
});
const entrySchema = z.object({
  request: z.string(),
  pairs: z.record(z.string(), pairSchema.nullable()).nullable(),
  /** The keyframe that was sent. */
  shown: z.custom<Provenance>(isProvenance).optional(),
});
type Entry = z.infer<typeof entrySchema>;

const format = new FileFormat({ name: "surgkit-question-reply", version: 1, schema: entrySchema, handWritten: true });

const digestOf = (model: string, request: ChatRequest): string =>
  createHash("sha256")
    .update(
      JSON.stringify([model, request], (_, value: unknown) =>
        value instanceof Uint8Array ? Buffer.from(value).toString("base64") : value,
      ),
    )
    .digest("hex");

/** A reply about a keyframe is in the set's journal alone, where an exclusion can find it. */
const keepNowhere = (): Promise<ReplySlot> =>
  Promise.resolve({ read: () => Promise.resolve(undefined), write: () => Promise.resolve() });

export class Replies {
  readonly #known: Map<string, Entry["pairs"] | Promise<Entry["pairs"]>>;

  constructor(private readonly journal: Journal<Entry>) {
    this.#known = new Map(journal.entries.map(({ request, pairs }) => [request, pairs]));
  }

  /** Null where the model gave nothing usable. */
  async ask(
    chat: Chat,
    request: ChatRequest,
    slots: readonly PairSlot[],
    shown: Provenance | undefined,
    task: TaskOptions,
  ): Promise<Entry["pairs"]> {
    const key = digestOf(chat.model, request);
    const send = async (): Promise<Entry["pairs"]> => {
      const shape = Object.fromEntries(
        slots.map(({ name, plain }) => [name, plain ? pairSchema : pairSchema.nullable()]),
      );
      const pairs = await chat
        .json(request, z.object(shape), { ...task, keep: shown && keepNowhere })
        .catch((error: unknown) => {
          if (error instanceof InvalidReply) return null;
          throw error;
        });
      this.journal.append({ request: key, pairs, shown });
      return pairs;
    };
    if (!this.#known.has(key)) this.#known.set(key, send());
    return this.#known.get(key) ?? null;
  }
}

/** Removes what was written about keyframes that are now excluded or masked. Nothing can be appended afterwards. */
async function purge(file: string): Promise<void> {
  const entries: Entry[] = [];
  for await (const { value } of format.readLines(file)) entries.push(value);
  const reasons = await withdrawalsOf(entries.map(({ shown }) => shown ?? { origins: [] }));
  const kept = entries.filter((_, i) => !reasons[i]);
  if (kept.length < entries.length) await format.writeLines(file, kept);
}

/** Runs `work` while no other process changes the set, and first a shard's `share`. */
export const withReplies = <T>(
  folder: string,
  { signal, onProgress, shard }: TaskOptions & { shard?: Shard },
  work: (replies: Replies) => Promise<T>,
  share?: (replies: Replies, shard: Shard) => Promise<unknown>,
): Promise<T> =>
  withShardedJournal(
    journalFile(folder),
    { format, shard, signal, onProgress },
    {
      share: async (journal, own) => share?.(new Replies(journal), own),
      whole: (journal) => work(new Replies(journal)).finally(() => purge(journalFile(folder))),
    },
  );
