// What people's labels can teach, task by task. Only child processes import this.
import type { TaskOptions } from "@surgkit/base";
import { digestJson, distinct, mean } from "@surgkit/base/internal";
import type { KnownOperation } from "@surgkit/study";
import type { TaskClasses, TrueSpan } from "@surgkit/timeline/format";
import { whyWithdrawn } from "@surgkit/video";
import type { LabelOverview } from "../labels/overview.js";
import type { Config } from "../options.js";
import { openFolderStudy } from "../study/open.js";
import { readCard, type Card } from "./cards.js";
import type { Model, TaskStanding } from "./schemas.js";

export interface Lesson extends TaskClasses, Pick<TaskStanding, "lack" | "outdated"> {
  task: string;
  /** Those of the folder in which people have labelled it. */
  operations: KnownOperation[];
  /** Changes with the labels, and not with an operation's name. */
  digest: string;
  card?: Card;
}

/** Of the time that is not excluded, and within the recording. */
function labelsIn({ labels, duration = Infinity }: KnownOperation, task: string): TrueSpan[] {
  return (Object.hasOwn(labels, task) ? labels[task]! : [])
    .map((own) => ({ span: { from: own.span.from, to: Math.min(own.span.to, duration) }, labels: own.labels }))
    .filter(({ span }) => span.to > span.from);
}

const secondsOf = (spans: readonly TrueSpan[]): number =>
  spans.reduce((sum, { span }) => sum + (Number.isFinite(span.to) ? span.to - span.from : 0), 0);

function lackOf(task: string, { multiLabel }: TaskClasses, labels: readonly TrueSpan[][]): string | undefined {
  if (labels.length < 2)
    return `Label at least two operations; ${labels.length === 0 ? "none" : "one"} has labels of ${task} so far.`;
  if (distinct(labels.flat().map((own) => JSON.stringify(own.labels.toSorted()))).length > 1) return undefined;
  const remedy = multiLabel ? "Also mark some time as watched in which a class is absent." : "Label another class too.";
  return `The labels of ${task} say the same of every second, so there is nothing to tell apart. ${remedy}`;
}

/** With each task's present model. Nothing that only a model has said is among the labels. */
export async function readLessons(
  config: Config,
  { vocabulary, operations: listed }: LabelOverview,
  notices: string[],
  task: TaskOptions,
): Promise<Lesson[]> {
  // Of no recording, so that it reads no prediction. It still has every label.
  await using study = await openFolderStudy(config, { recordings: [] });
  const known = await study.operations(task);
  // Here it is usual for a recording to have no labels yet.
  notices.push(...known.warnings.filter((warning) => !warning.startsWith("No row names")));
  const paths = new Set(listed.map(({ path }) => path));
  const within = known.operations.filter(({ footage }) => footage && paths.has(footage.path));
  const lessons: Lesson[] = [];
  for (const { name, ...classes } of vocabulary.tasks) {
    const operations = within.filter((own) => labelsIn(own, name).length > 0);
    const labels = operations.map((own) => labelsIn(own, name));
    const digest = digestJson(labels.map(digestJson).sort());
    const card = await readCard(config, name, notices);
    const isWithdrawn = card && (await whyWithdrawn(card.footage, task));
    const outdated = isWithdrawn ? "footage" : card && card.labels !== digest ? "labels" : undefined;
    lessons.push({ ...classes, task: name, operations, digest, card, outdated, lack: lackOf(name, classes, labels) });
  }
  return lessons;
}

/** Weights cannot forget, so a model that learnt from footage which is now hidden predicts nothing more. */
export const usableCards = (lessons: readonly Lesson[]): Card[] =>
  lessons.flatMap(({ card, outdated, operations }) =>
    card && outdated !== "footage" && operations.length > 0 ? card : [],
  );

/** How much there is to learn from, and the score to beat. That is a mean over operations, as accuracy is. */
export function measureLesson(
  { task, multiLabel, operations }: Lesson,
  classes: readonly string[],
): Pick<Model, "seconds" | "partial" | "guess"> {
  const all = operations.map((own) => labelsIn(own, task));
  const shareOf = (label: string): number =>
    mean(all.map((spans) => secondsOf(spans.filter((own) => own.labels.includes(label))) / (secondsOf(spans) || 1)));
  const shares = classes.map((label) => ({ label, share: shareOf(label) })).sort((a, b) => b.share - a.share);
  const guessed = multiLabel ? shares.filter(({ share }) => share > 0.5) : shares.slice(0, 1);
  const right = multiLabel ? mean(shares.map(({ share }) => Math.max(share, 1 - share))) : shares[0]!.share;
  return {
    seconds: secondsOf(all.flat()),
    partial: operations.filter(({ duration = 0 }, i) => secondsOf(all[i]!) < duration / 2).length,
    guess: { labels: guessed.map(({ label }) => label), accuracy: 100 * right },
  };
}
