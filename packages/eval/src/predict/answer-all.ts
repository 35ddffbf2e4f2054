import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { FileFormat, groupBy, inParallel, messageOf, type Journal } from "@surgkit/base/internal";
import { z } from "zod";
import { framesSchema } from "../predictions/row.js";
import type { Answerer, AnswerReply, AnswerRequest, ShownVideo } from "./answerer.js";
import { createVideoLoader, type VideoSettings } from "./footage.js";
import type { KeyedJob } from "./plan.js";

const replySchema = z.object({
  answer: z.string(),
  confidence: z.number().min(0).max(1).optional(),
  frames: framesSchema.optional(),
  notices: z.array(z.string()).optional(),
});
const entrySchema = replySchema.extend({
  key: z.string(),
  /** Under the `shuffled` control, the model read the recording itself, and so saw the true order. */
  unshuffled: z.boolean().optional(),
});
export type JournalEntry = z.infer<typeof entrySchema>;
export const JOURNAL_FORMAT = new FileFormat({
  name: "surgkit-prediction-journal",
  version: 1,
  schema: entrySchema,
  handWritten: true,
});

/** Stands for all jobs with its key. A control's frames are not scored, and would be most of the journal. */
type UniqueJob = KeyedJob & { needsFrames: boolean };

async function ask(
  answerer: Answerer,
  job: UniqueJob,
  request: AnswerRequest,
  task: TaskOptions,
): Promise<{ entry: JournalEntry; cached: boolean }> {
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
  if (error)
    throw failure(
      "It must return text, or {answer, confidence, frames, notices}, with a confidence from 0 to 1.",
      error,
    );
  const entry = { key: job.key, ...data, frames: job.needsFrames ? data.frames : undefined };
  return { entry, cached: (given as AnswerReply).cached === true };
}

/**
 * A video that was renamed or moved keeps its replies. Two copies that are both in the set do not share theirs, since
 * a user's own code may go by the path.
 */
function savedReplies(entries: readonly JournalEntry[], jobs: readonly KeyedJob[]): Map<string, JournalEntry> {
  const replies = new Map(entries.map((entry) => [entry.key, entry]));
  const wanted = new Set(jobs.map(({ key }) => key));
  const contentOf = (key: string): string => key.split("-")[0]!;
  const unclaimed = groupBy(
    [...replies.values()].filter(({ key }) => !wanted.has(key)),
    ({ key }) => contentOf(key),
  );
  for (const key of wanted) {
    const moved = replies.has(key) ? undefined : unclaimed.get(contentOf(key))?.shift();
    if (moved) replies.set(key, moved);
  }
  return replies;
}

/** Asks whatever the journal lacks of `jobs`, which may be a share of `all`, and returns every reply by its key. */
export async function answerAll(
  answerer: Answerer,
  jobs: readonly KeyedJob[],
  journal: Journal<JournalEntry>,
  settings: VideoSettings & { epoch: string | undefined; all: readonly KeyedJob[] },
  { signal, onProgress }: TaskOptions,
): Promise<{ replies: Map<string, JournalEntry>; asked: number; resumed: number }> {
  const replies = savedReplies(journal.entries, settings.all);
  const distinct = [...groupBy(jobs, ({ key }) => key).values()].map((same): UniqueJob => ({
    ...same[0]!,
    needsFrames: same.some(({ control }) => !control),
  }));
  const waiting = distinct.filter(({ key }) => !replies.has(key));
  const loadVideo = createVideoLoader(settings, { signal });
  let [done, asked] = [0, 0];
  const report = (detail?: string): void =>
    onProgress?.({ stage: "Answering", done, total: waiting.length, unit: "questions", detail });
  const task: TaskOptions = { signal, onProgress: ({ stage }) => report(stage.toLowerCase()) };
  // A failure lets the requests under way finish, since they are paid for.
  await inParallel(waiting.values(), { jobs: answerer.concurrency ?? 1, signal }, async (job) => {
    const [video, used] = [await loadVideo(job), new Set<string | symbol>()];
    const get = (shown: ShownVideo, field: keyof ShownVideo): unknown => (used.add(field), Reflect.get(shown, field));
    const tracked = video && job.control === "shuffled" ? new Proxy(video, { get }) : video;
    const request = { question: job.question.question, video: tracked, context: job.context, epoch: settings.epoch };
    const { entry, cached } = await ask(answerer, job, request, task);
    if (used.has("recording") && !used.has("order") && !used.has("images")) entry.unshuffled = true;
    journal.append(entry);
    replies.set(job.key, entry);
    done++;
    if (!cached) asked++;
    report();
  });
  return { replies, asked, resumed: distinct.length - asked };
}
