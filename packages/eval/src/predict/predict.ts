import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { SurgkitError, type Shard, type TaskOptions } from "@surgkit/base";
import {
  checkChoice,
  checkInteger,
  distinct,
  groupBy,
  invalidArgument,
  journalFiles,
  shareOf,
  storedPath,
  withLock,
  withShardedJournal,
  type Journal,
} from "@surgkit/base/internal";
import type { Codebook, Question } from "@surgkit/datasets";
import { CONTROLS, ROW_FORMAT, type Control } from "../predictions/row.js";
import { writeRunRecord, type RunRecord } from "../predictions/run-record.js";
import { findCodebook, loadQuestions } from "../question-set.js";
import { answerAll, JOURNAL_FORMAT, type JournalEntry } from "./answer-all.js";
import type { Answerer, AnswerFunction } from "./answerer.js";
import { checkExposure, checkOutput, checkVideos } from "./checks.js";
import { readContexts } from "./contexts.js";
import { recordFootage } from "./footage.js";
import { checkResumable, digestOf, identify } from "./identity.js";
import { hasSeveralOperations, addKeys, planJobs } from "./plan.js";
import { checkPreviousAnswers, UNVERIFIED } from "./previous-answers.js";
import { pseudonymizePeople } from "./pseudonyms.js";

export interface PredictOptions extends TaskOptions {
  /** A `.jsonl` file. Beside it go `NAME.run.json`, the run's record, and `NAME.journal`, from which it resumes. */
  out: string;
  /** Also asks each question under these controls. `true` means all three. */
  controls?: boolean | readonly Control[];
  /** A question set whose videos also serve as wrong ones, which gives a test of one operation that control. Nothing in it is asked. */
  otherVideos?: string;
  /** A folder or file of predicted timelines. The model is told what they know of the span that it is shown. */
  timelines?: string;
  /** Kept with the run, for the verbalizer. The default is `codebook.json` beside the questions' file. */
  codebook?: Codebook | string;
  /** The file that questions given as an array were read from. It is recorded, and its codebook used, as if it were given. */
  questionsFile?: string;
  /** Tests operations that the model was trained on. Every report then says so. */
  allowSeen?: boolean;
  /** A key file besides the user's own, for that check: that of whoever trained the model, or of the set's pseudonyms. */
  key?: string;
  /** Discards whatever is at `out`, instead of resuming it, and uses no reply that an endpoint gave before. */
  restart?: boolean;
  /** Told what of the questions' file is left out, such as pairs whose footage has since been excluded. */
  onWarning?: (text: string) => void;
  /** For the controls. The default is 0. */
  seed?: number;
  /** Shares the work with other processes that make the same call at about the same time. Each returns the whole result. */
  shard?: Shard;
}

export interface PredictResult {
  out: string;
  /** Questions. */
  count: number;
  /** Replies, the controls' included, that the model gave now. */
  asked: number;
  /** Replies that an earlier run, or the reply cache, had saved. */
  resumed: number;
  /** Which earlier answers were replaced, and why. */
  notices: string[];
  record: RunRecord;
}

const UNCHECKED =
  "The question names no operation, so the model may have been trained on a copy of its video that was encoded again.";
export const VALIDATED =
  "The model was validated on this operation, which may have chosen its weights, so the score may be too high.";
const UNSHUFFLED =
  "The shuffled control was left out, since the model read the recording without following video.order or images().";
const NO_OTHER_VIDEO =
  "The control with another operation's video was left out, since the set has one operation. Name more with --other-videos.";

/**
 * Answers a question set, and writes a row for each question that `evaluateAnswers` reads.
 * Each span is opened once, and each reply is saved as it comes, so the same call resumes a run that was stopped.
 *
 * @param source - Questions, or a file that `readQuestions` reads.
 */
export async function predict(
  source: string | readonly Question[],
  model: Answerer | AnswerFunction,
  options: PredictOptions,
): Promise<PredictResult> {
  const answerer: Answerer = typeof model === "function" ? { name: model.name || "function", answer: model } : model;
  const { out, seed = 0, allowSeen, shard, signal, onProgress } = options;
  const { frames = 64, concurrency = 1, trainedOn = [] } = answerer;
  const wanted = options.controls === true ? CONTROLS : options.controls || [];
  for (const control of wanted) checkChoice("A control", control, CONTROLS);
  checkInteger("frames", frames, 1);
  checkInteger("concurrency", concurrency, 1, 1000);
  const questionsFile = typeof source === "string" ? source : options.questionsFile;
  for (const input of [questionsFile, options.otherVideos]) checkOutput(out, input);
  if (shard && options.restart)
    throw invalidArgument("Shards cannot restart a run. Choose another file for the answers.");

  const task = { signal, onProgress };
  const questions = await loadQuestions(source, { signal, onWarning: options.onWarning }, questionsFile);
  const videoInfos = await checkVideos(questions, answerer, task);
  const exposure = await checkExposure(questions, answerer, videoInfos, { ...task, allowSeen, key: options.key });
  const file = questionsFile === undefined ? undefined : storedPath(out, questionsFile);
  const spare =
    options.otherVideos === undefined
      ? []
      : await loadQuestions(options.otherVideos, { signal, onWarning: options.onWarning });
  const all = [...questions, ...spare];
  const contexts =
    options.timelines === undefined
      ? undefined
      : await readContexts(options.timelines, questions, { tasks: answerer.contextTasks, allowSeen, spare, signal });
  const identity = await identify(answerer, { frames, contextTasks: contexts?.tasks }, task);
  const epoch = options.restart ? randomUUID() : (await checkResumable(out, identity, file))?.epoch;
  const controls = CONTROLS.filter(
    (name) => wanted.includes(name) && (name !== "otherVideo" || hasSeveralOperations(all)),
  );
  const planned = planJobs(questions, spare, controls, seed);
  const footage = await recordFootage(new Set(planned.flatMap(({ clip }) => (clip ? [clip] : []))), frames, task);

  const sha256 = digestOf(questions.map(({ id, question, span, reference }) => [id, question, span, reference]));
  const record: RunRecord = {
    ...identity,
    data: { file, count: questions.length, sha256 },
    controls,
    seed,
    epoch,
    seenOperations: distinct([...exposure.seen, ...(contexts?.seen ?? [])]).sort(),
    notices: [],
    codebook: await findCodebook(options.codebook, questionsFile),
  };
  const jobs = addKeys(planned, record, { footage, contexts: contexts?.texts, out });
  const settings = { frames, seed, footage, epoch, all: jobs };
  const people = await pseudonymizePeople(questions, task);
  const journalFile = `${out.slice(0, -".jsonl".length)}.journal`;
  if (options.restart) {
    await withLock(journalFile, task, async () => {
      await rm(out, { force: true });
      // From here on, a run that is killed resumes as the restarted one.
      await writeRunRecord(out, record);
      for (const path of await journalFiles(journalFile)) await rm(path, { force: true });
    });
  }

  let shared = 0;
  const share = async (journal: Journal<JournalEntry>, own: Shard): Promise<void> => {
    const mine = shareOf([...groupBy(jobs, ({ key }) => key).values()], own).flat();
    shared = (await answerAll(answerer, mine, journal, settings, task)).asked;
  };
  const whole = async (journal: Journal<JournalEntry>): Promise<PredictResult> => {
    // Another process may have written here while this one waited.
    if ((await checkResumable(out, identity, file))?.epoch !== epoch)
      throw new SurgkitError("IN_USE", `Another process has restarted ${out}. Run this again to resume that run.`);
    // Answers from before keep the record that describes them until these replace them.
    if (!existsSync(out)) await writeRunRecord(out, record);
    const { replies, asked, resumed } = await answerAll(answerer, jobs, journal, settings, task);
    const byQuestion = groupBy(jobs, ({ question }) => question.id);
    const notices: string[] = [];
    const rows = questions.map((question, i) => {
      const own = byQuestion.get(question.id)!;
      const { key, clip, context } = own.find(({ control }) => !control)!;
      const real = replies.get(key)!;
      const valid = own.filter(({ key }) => !replies.get(key)!.unshuffled);
      const others = valid.flatMap(({ control, key }) =>
        control ? [[control, replies.get(key)!.answer] as const] : [],
      );
      if (valid.length < own.length) notices.push(UNSHUFFLED);
      notices.push(...(real.notices ?? []), ...exposure.doubts);
      if (trainedOn.length > 0 && question.operation === undefined) notices.push(UNCHECKED);
      if (exposure.sides[i] === "validated") notices.push(VALIDATED);
      if (wanted.includes("otherVideo") && !controls.includes("otherVideo")) notices.push(NO_OTHER_VIDEO);
      return {
        ...question,
        ...people.get(question),
        video: storedPath(out, question.video),
        duration: question.span ? undefined : videoInfos.get(question.video)!.duration,
        footage: footage.get(clip!),
        context,
        prediction: real.answer,
        confidence: real.confidence,
        controls: others.length > 0 ? Object.fromEntries(others.sort()) : undefined,
        frames: real.frames,
      };
    });
    record.notices = [...groupBy(notices, String)].map(([text, { length }]) => ({ text, count: length }));
    const replaced = await checkPreviousAnswers(out, rows);
    // An earlier release's run that never finished has only its journal.
    const keys = new Set(jobs.map(({ key }) => key));
    const unused =
      journal.entries.every(({ key }) => !key.includes("-")) && journal.entries.some(({ key }) => !keys.has(key));
    if (unused && replaced.length === 0) replaced.push(UNVERIFIED);
    await ROW_FORMAT.writeLines(out, rows);
    await writeRunRecord(out, record);
    return { out, count: rows.length, asked: asked + shared, resumed: resumed - shared, notices: replaced, record };
  };
  return withShardedJournal(journalFile, { format: JOURNAL_FORMAT, shard, ...task }, { share, whole });
}
