import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { groupBy, messageOf } from "@surgkit/base/internal";
import { inParallel, type Journal } from "@surgkit/datasets/internal";
import { z } from "zod";
import { framesSchema } from "../predictions/row.js";
import type { Answerer, AnswerRequest } from "./answerer.js";
import type { Job } from "./plan.js";
import { createStage } from "./stage.js";

export const JOURNAL_STAMP = { format: "surgkit-prediction-journal", version: 1 };
const replySchema = z.object({
  answer: z.string(),
  frames: framesSchema.optional(),
  notices: z.array(z.string()).optional(),
});
export const entrySchema = replySchema.extend({ key: z.string() });
export type Entry = z.infer<typeof entrySchema>;
/** Jobs with equal keys show the model the same thing, and so share one reply. */
export type KeyedJob = Job & { key: string };
/** Only a real answer's frames are scored, and they are most of the journal. */
type Asking = KeyedJob & { needsFrames: boolean };

async function ask(answerer: Answerer, job: Asking, request: AnswerRequest, task: TaskOptions): Promise<Entry> {
  const failure = (problem: string, cause: unknown): SurgkitError =>
    new SurgkitError(
      cause instanceof SurgkitError ? cause.code : "INVALID_ARGUMENT",
      `${answerer.name} failed on question "${job.question.id}", and the answers before it are saved. ${problem}`,
      { cause },
    );
  let given: unknown;
  try {
    given = await answerer.answer(request, task);
  } catch (error) {
    task.signal?.throwIfAborted();
    throw failure(messageOf(error), error);
  }
  const { data, error } = replySchema.safeParse(typeof given === "string" ? { answer: given } : given);
  if (error) throw failure("It must return text, or {answer, frames, notices}.", error);
  return job.needsFrames ? { key: job.key, ...data } : { key: job.key, answer: data.answer, notices: data.notices };
}

/** Asks whatever the journal lacks, and returns every reply by its key. */
export async function answerAll(
  answerer: Answerer,
  jobs: readonly KeyedJob[],
  journal: Journal<Entry>,
  settings: { frames: number; seed: number },
  { signal, onProgress }: TaskOptions,
): Promise<{ replies: Map<string, Entry>; asked: number; resumed: number }> {
  const replies = new Map(journal.entries.map((entry) => [entry.key, entry]));
  const distinct = [...groupBy(jobs, ({ key }) => key).values()].map((same): Asking => ({
    ...same[0]!,
    needsFrames: same.some(({ control }) => !control),
  }));
  const waiting = distinct.filter(({ key }) => !replies.has(key));
  const show = createStage(settings, { signal });
  let done = 0;
  const report = (detail?: string): void =>
    onProgress?.({ stage: "Answering", done, total: waiting.length, unit: "questions", detail });
  const task: TaskOptions = { signal, onProgress: ({ stage }) => report(stage.toLowerCase()) };
  // A failure lets the requests under way finish, since they are paid for.
  await inParallel(waiting.values(), { jobs: answerer.concurrency ?? 1, signal }, async (job) => {
    const entry = await ask(answerer, job, { question: job.question.question, video: await show(job) }, task);
    journal.append(entry);
    replies.set(job.key, entry);
    done++;
    report();
  });
  return { replies, asked: done, resumed: distinct.length - done };
}
