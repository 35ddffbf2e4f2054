import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import {
  badData,
  distinct,
  groupBy,
  invalidArgument,
  makePrivateFolder,
  resolveStored,
  some,
  sum,
} from "@surgkit/base/internal";
import type { Chat } from "@surgkit/chat";
import { readQuestions, type Codebook, type Question } from "@surgkit/datasets";
import { endpointAnswerer, predict } from "@surgkit/eval";
import type { Answerer, AnswerRow, EndpointAnswererOptions, PredictOptions, RunRecord } from "@surgkit/eval";
import { findCodebook, plural, readRunRecord, VALIDATED } from "@surgkit/eval/internal";
import type { AnswererOptions, SurgTemp } from "@surgkit/surgtemp";
import { describeKinds } from "./describe.js";
import { gradeRows, readAnswers, withBuiltIn } from "./grade.js";
import { adapterSubject, endpointSubject, VALIDATION_FORMAT, type Subject } from "./record.js";
import type { KindResult } from "./rule.js";

/** The model's settings, and all but `codebook` and `key`, apply only to a question set. Predictions have their own. */
export interface ValidateOptions
  extends
    AnswererOptions,
    EndpointAnswererOptions,
    Pick<PredictOptions, "codebook" | "key" | "restart" | "timelines" | "onWarning">,
    TaskOptions {
  /** Where the answers to a question set go, and resume from. The default is `validation-answers.jsonl`. */
  out?: string;
}

export interface ValidationResult {
  /** The record that was written. */
  file: string;
  /** The predictions that were graded. */
  predictions: string;
  /** What the model must run with for its words to be answers. */
  settings: Record<string, unknown>;
  /** `wordings` are the questions that stand for the kind. */
  kinds: (KindResult & { wordings: string[] })[];
  notices: string[];
}

/** A test of operations that chose a checkpoint flatters it too, so both sides are refused. */
function refuseSeen(file: string, names: readonly string[]): void {
  if (names.length === 0) return;
  const problem = `The model was trained or checked during training on ${some(distinct(names))} of ${file}.`;
  throw new SurgkitError("DATA_LEAK", `${problem} Validate it on operations that it has never seen.`);
}

/** A run's record keeps this doubt only as a notice. */
function refuseUnchecked(notices: readonly string[]): void {
  const doubt = notices.find((text) => /^Whether the model was trained on .* cannot be checked/.test(text));
  if (doubt)
    throw new SurgkitError(
      "DATA_LEAK",
      `${doubt} Give the key of the model or of the set with --key FILE, also to predict.`,
    );
}

/** Returns what could not be compared. Footage that is no longer at hand goes by its operation's name alone. */
async function checkUnseen(
  file: string,
  items: readonly Pick<Question, "video" | "operation">[],
  { trainedOn = [], validatedOn = [], checkSeen }: Answerer,
  { key, signal }: ValidateOptions,
): Promise<string[]> {
  const nameOf = ({ operation, video }: (typeof items)[number]): string => operation ?? video;
  const named = new Set([...trainedOn, ...validatedOn]);
  const atHand = [...groupBy(items, ({ video }) => video)].flatMap(([video, own]) => (existsSync(video) ? own : []));
  const { sides = [], doubts = [] } = (await checkSeen?.(atHand as Question[], { allowSeen: true, key, signal })) ?? {};
  refuseSeen(file, [
    ...items.map(nameOf).filter((name) => named.has(name)),
    ...atHand.filter((_, i) => sides[i]).map(nameOf),
  ]);
  refuseUnchecked(doubts);
  return doubts;
}

async function answerQuestions(file: string, answerer: Answerer, options: ValidateOptions): Promise<string> {
  const {
    out = "validation-answers.jsonl",
    codebook,
    key,
    restart,
    timelines,
    signal,
    onProgress,
    onWarning,
  } = options;
  const rows = await readAnswers(file).catch(() => []);
  if (rows.some(({ reference, prediction }) => reference !== undefined && prediction !== undefined)) {
    const problem = "No run's record lies beside these predictions, so nothing shows which model made them.";
    throw badData({ file }, problem, "Put back the .run.json file that predict wrote, or give the question set.");
  }
  const questions = await readQuestions(file, { signal, onWarning });
  if (distinct(questions.map(({ operation, video }) => operation ?? video)).length < 2)
    throw badData({ file }, "It asks about fewer than two operations.", "Validate on two or more, and best on ten.");
  if (answerer.contextTasks?.length && timelines === undefined)
    throw invalidArgument("This adapter reads a timeline. Name the test operations' predicted ones with --timelines.");
  await checkUnseen(file, questions, answerer, options);
  // A run that is resumed keeps the controls that it had.
  const controls = distinct([...((await readRunRecord(out))?.controls ?? []), "otherVideo" as const]);
  const given = { out, controls, codebook, key, restart, timelines, signal, onProgress };
  await predict(questions, answerer, { ...given, questionsFile: file });
  return out;
}

async function checkMaker(
  file: string,
  run: RunRecord,
  name: string,
  subject: Subject,
  task: TaskOptions,
): Promise<void> {
  const weights = await subject.weights(task);
  const hasSameWeights = isDeepStrictEqual(run.weights.map(({ sha256 }) => sha256).sort(), weights);
  if (hasSameWeights && (weights.length > 0 || run.model === name)) return;
  const problem = `These are the answers of ${run.model === name ? "other weights" : `another model, ${run.model}`}.`;
  throw badData({ file }, problem, `Give those of this ${subject.noun}, or the question set.`);
}

function noticesOn(rows: readonly AnswerRow[], { findings }: Codebook, answerer: Answerer): string[] {
  const unknown = distinct(rows.flatMap(({ label }) => label?.finding ?? [])).filter(
    (finding) => !findings.some(({ name }) => name === finding),
  );
  return [
    answerer.trainedOn === undefined &&
      "This model does not say what it was trained on. If that included these operations, it is worse than it seems here.",
    rows.some(({ confidence }) => confidence === undefined) &&
      "These answers have no confidence, so a kind of question is answered always or never.",
    rows.some(({ operation }) => operation === undefined) &&
      "Some questions name no operation, so each video counts as one. Name them if several are from one operation.",
    unknown.length > 0 &&
      `No codebook has ${some(unknown)}, so those answers had to match word for word. Give it with --codebook.`,
  ].filter((notice) => notice !== false);
}

/**
 * Finds the kinds of question on which an adapter, or an endpoint's model, may answer, and records them for `study.ask`.
 * Nothing is trained.
 *
 * @param file - What `predict` wrote with the wrong-video control, or a question set, which is answered first and resumes.
 */
export async function validateModel(
  model: SurgTemp | Chat,
  file: string,
  options: ValidateOptions = {},
): Promise<ValidationResult> {
  const task = { signal: options.signal, onProgress: options.onProgress };
  const isOurs = "answerer" in model;
  const subject = isOurs ? adapterSubject(model) : endpointSubject(model);
  if (!subject) throw invalidArgument("Only an adapter, or a model from createChat, can be validated. Name one.");
  const answerer: Answerer = isOurs ? model.answerer(options) : endpointAnswerer(model, options);
  const identity = await subject.identify(task);

  const predictions = (await readRunRecord(file)) ? file : await answerQuestions(file, answerer, options);
  const [run, rows] = [(await readRunRecord(predictions))!, await readAnswers(predictions)];
  await checkMaker(predictions, run, answerer.name, subject, task);
  if (distinct(rows.map(({ id }) => id)).length !== run.data.count || rows.length !== run.data.count) {
    const problem = `It has ${plural(rows.length, "answer")}, and its run asked ${plural(run.data.count, "question")}, once each.`;
    throw badData({ file: predictions }, problem, "Run predict again, which resumes.");
  }
  refuseSeen(predictions, run.seenOperations);
  if (run.notices.some(({ text }) => text === VALIDATED)) refuseSeen(predictions, ["operations"]);
  refuseUnchecked(run.notices.map(({ text }) => text));
  const located = rows.map((row) => ({ ...row, video: resolveStored(predictions, row.video ?? "") }));
  const doubts = await checkUnseen(predictions, located, answerer, options);

  const codebook = withBuiltIn((await findCodebook(options.codebook, undefined)) ?? run.codebook);
  const kinds = describeKinds(rows, gradeRows(rows, codebook), codebook);
  const notices = [...doubts, ...noticesOn(rows, codebook, answerer)];
  const alone = rows.length - sum(kinds.map(({ questions }) => questions));
  if (alone > 0) notices.push(`Left out ${plural(alone, "question")} that no other operation was asked.`);
  const earlier = await subject.read(task).catch(() => undefined);
  const lost = (earlier?.kinds ?? []).filter(
    ({ kind, outcome }) => outcome === "validated" && kinds.find((own) => own.kind === kind)?.outcome !== "validated",
  );
  if (lost.length > 0)
    notices.push(
      `This replaces a validation that passed ${some(lost.map(({ kind }) => kind))}, which will now be declined.`,
    );
  if (!existsSync(dirname(subject.file))) await makePrivateFolder(dirname(subject.file));
  const { settings } = run;
  const unseen = answerer.trainedOn !== undefined;
  await VALIDATION_FORMAT.write(subject.file, {
    model: identity,
    settings,
    unseen,
    kinds,
    findings: codebook.findings,
  });
  return { file: subject.file, predictions, settings, kinds, notices };
}
