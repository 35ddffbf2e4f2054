// Whether one reply is an answer or a guess, by its model's record.
import { isDeepStrictEqual } from "node:util";
import type { TaskOptions } from "@surgkit/base";
import { formatCount, formatDuration } from "@surgkit/base/internal";
import { plural } from "@surgkit/eval/internal";
import type { LookRequest, ReaderReply, Standing } from "../reader.js";
import { claimOf } from "./claim.js";
import type { StoredKind, Subject, ValidationRecord } from "./record.js";
import { wouldAnswer } from "./rule.js";
import { gistWith } from "./wording.js";

/** These change only roundings, or where an answer is cut off, which is checked by itself. */
const FREE_SETTINGS = ["engine", "dtype", "merged", "seed", "maxTokens"];
const LONGEST_STRETCH = 2;

const guess = (reason: string, remedy = ""): Standing => ({
  established: false,
  text: `Its words are only a guess, since ${reason}. ${remedy}`.trim(),
});

export const UNTUNED = guess(
  "it has had no surgical training",
  'An adapter from "surgkit train" could answer, once "surgkit validate" has tested it.',
);
const TEST_IT = 'Test it on questions like this one with "surgkit validate".';

function whyNotValidated({ outcome, questions, right, rightWithOtherVideo, operations }: StoredKind): string {
  const tested = `${plural(questions, "such question")} about ${plural(operations, "operation")}`;
  if (outcome === "few") return `it was tested on only ${tested}`;
  const score = `it was right on ${formatCount(right)} of ${tested}`;
  return outcome === "blind"
    ? `${score}, which is not clearly better than its ${formatCount(rightWithOtherVideo)} with the wrong video`
    : `${score}, which is too few`;
}

function changedSettings(validated: Record<string, unknown>, now: Record<string, unknown>): string[] {
  const show = (value: unknown): string => (value === undefined ? "none" : JSON.stringify(value).replaceAll('"', ""));
  return Object.keys({ ...validated, ...now })
    .filter((name) => !FREE_SETTINGS.includes(name) && !isDeepStrictEqual(validated[name], now[name]))
    .map((name) => `${name} is ${show(now[name])}, not ${show(validated[name])}`);
}

function judge(
  record: ValidationRecord,
  { question, view }: LookRequest,
  reply: ReaderReply,
  settings: Record<string, unknown>,
): Standing {
  const gistOf = gistWith(record);
  const gist = gistOf(question);
  const [kind, ambiguous] = record.kinds.filter(({ wordings }) => wordings.some((own) => gistOf(own) === gist));
  if (!kind || ambiguous) {
    const [usual] = record.kinds
      .filter(({ outcome }) => outcome === "validated")
      .sort((a, b) => b.questions - a.questions);
    const others = usual ? ` It can answer some others, such as "${usual.wordings[0]!}"` : "";
    return guess("it was not validated for this kind of question", TEST_IT + others);
  }
  if (kind.outcome !== "validated")
    return guess(whyNotValidated(kind), "It needs more training, or a larger test set.");
  const changes = changedSettings(record.settings, settings);
  if (changes.length > 0) {
    const lacksContext = record.settings.contextTasks !== undefined && settings.contextTasks === undefined;
    const remedy = lacksContext ? "Give labels or a timeline that cover the span." : "Ask with the same settings.";
    return guess(`it did not run as it was validated (${changes.join("; ")})`, remedy);
  }
  if (view.spans.at(-1)!.to - view.spans[0]!.from > LONGEST_STRETCH * kind.seconds)
    return guess(`it was validated on spans of about ${formatDuration(kind.seconds)}`, "Ask about a shorter one.");
  if (reply.frames.length < (kind.fewestFrames ?? 1))
    return guess(
      `the span has only ${plural(reply.frames.length, "frame")}, fewer than it was validated on`,
      "Ask about a longer one.",
    );
  if (reply.stopReason !== "end")
    return guess("it did not finish its reply", "If that was cut off, allow it more tokens.");
  if (!wouldAnswer([kind], { kind: kind.kind, confidence: reply.confidence }))
    return guess("it is less sure than it had to be to answer in validation", "A person must look.");

  const claim = claimOf(reply.text, question, kind, record);
  if (!claim) return guess("its reply is unlike those that it was validated on", "A person must look.");
  const { operations, questions: asked, answered, answeredRight: right } = kind;
  const where = record.unseen
    ? `${plural(operations, "operation")} that it had not seen`
    : `${plural(operations, "test operation")}, which it may or may not have been trained on`;
  const accuracy =
    `On such questions about ${where}, this model was right in ${formatCount(right)} of ${plural(answered, "answer")} ` +
    `(${Math.floor((100 * right) / answered)}%)${answered < asked ? `, and declined ${formatCount(asked - answered)}` : ""}.`;
  return {
    established: true,
    ...claim,
    text: `${claim.text} ${accuracy}`,
    validation: { kind: kind.kind, operations, asked, answered, right },
  };
}

/**
 * Reads the record now, so that a damaged one is said before the model's work, and gives a function that judges the reply.
 * Its `settings` are as `predict` would record them.
 */
export async function judgeFor(
  subject: Subject,
  task: TaskOptions,
): Promise<(request: LookRequest, reply: ReaderReply, settings: Record<string, unknown>) => Standing> {
  const record = await subject.read(task);
  if (!record) return () => guess(`this ${subject.noun} has not been validated`, TEST_IT);
  if (record.model !== (await subject.identify(task)))
    return () => guess(`this ${subject.noun}'s validation was of other weights`, TEST_IT);
  return (request, reply, settings) => judge(record, request, reply, settings);
}

export const REPLACED = guess("its files have changed since it was loaded", "Load it again.");
