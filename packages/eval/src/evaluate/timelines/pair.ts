// Sets each run's timelines beside the truth, and decides which operations and which time are scored.
import { isDeepStrictEqual } from "node:util";
import { SurgkitError } from "@surgkit/base";
import { distinct, formatDuration, getOrInsert, groupBy, idKey, invalidArgument } from "@surgkit/base/internal";
import { findLabelledFor, type LabelledOperation, type LabelSet } from "@surgkit/datasets";
import type { Timeline, TrueSpan } from "@surgkit/timeline/format";
import {
  coverageOf,
  hasPersonsWork,
  outside,
  secondsIn,
  spansOf,
  within,
  without,
} from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import { plural, quoteList } from "../../phrases.js";
import { noTruthIn } from "../../predictions/timeline.js";
import { spellerFor } from "../../predictions/timelines/classes.js";
import { hiddenSpans, type WithdrawalOptions } from "../withdrawn.js";
import type { TimelineRun } from "./load.js";

export type Said = TimelineRun["timelines"][number];

/** One operation's task. */
export interface Case {
  operation: string;
  /** The labelled time that is scored. It has an end. */
  reference: TrueSpan[];
  /** By run, and undefined for one that lacks it. */
  said: (Said | undefined)[];
}

export interface TimelineTask {
  name: string;
  classes: string[];
  single: boolean;
  counts: Said["counts"];
  cases: Case[];
}

export interface PairOptions extends WithdrawalOptions {
  labels?: LabelSet;
  allowSeen?: boolean;
}

type Matched = Omit<Case, "reference"> & { task: string; truth: readonly TrueSpan[]; labelled?: LabelledOperation };

const present = (said: Case["said"]): Said[] => said.filter((one) => one !== undefined);

async function match(
  runs: readonly TimelineRun[],
  labels: LabelSet | undefined,
  warnings: Set<string>,
): Promise<Matched[]> {
  const matched = new Map<unknown, Map<string, Matched>>();
  for (const [place, { name, files, timelines }] of runs.entries()) {
    const unlabelled: Timeline[] = [];
    for (const said of timelines) {
      const { operation, task } = said.timeline;
      const labelled = labels && (await findLabelledFor(labels, said.timeline));
      const truth = labels
        ? labelled && Object.hasOwn(labelled.labels, task)
          ? labelled.labels[task]
          : undefined
        : said.truth;
      if (!truth?.length) {
        unlabelled.push(said.timeline);
        continue;
      }
      const tasks = getOrInsert(matched, labelled ?? idKey(operation), () => new Map<string, Matched>());
      const own = getOrInsert(tasks, task, () => ({
        operation,
        task,
        truth,
        labelled,
        said: runs.map(() => undefined),
      }));
      const rival = own.said[place]?.timeline.operation;
      if (rival !== undefined)
        throw invalidArgument(
          `In ${name}, ${quoteList([rival, operation])} are one operation of the labels. Keep one of them.`,
        );
      if (!labels && !isDeepStrictEqual(within(own.truth, spansOf(truth)), within(truth, spansOf(own.truth))))
        throw invalidArgument(
          `The true ${task} of ${quoteList([operation])} differs between ${name} and an earlier run. Compare runs on the same labels.`,
        );
      own.said[place] = said;
    }
    if (unlabelled.length === timelines.length) {
      if (!labels) throw noTruthIn(files[0] ?? name);
      const has = (operations: string[], tasks: string[]): string =>
        `${quoteList(distinct(tasks))} for ${quoteList(distinct(operations), 3)}`;
      const theirs = has(
        labels.operations.map((one) => one.name),
        Object.keys(labels.tasks),
      );
      const own = has(
        unlabelled.map((one) => one.operation),
        unlabelled.map((one) => one.task),
      );
      const found =
        labels.operations.length > 0
          ? `the labels have ${theirs}`
          : "the labels hold nothing that a person has labelled or confirmed";
      throw invalidArgument(
        `${name} predicts ${own}, and ${found}. Check both, or name the predictions' task with --task.`,
      );
    }
    for (const [task, own] of groupBy(unlabelled, (one) => one.task))
      warnings.add(
        `${name} predicts ${task} for ${plural(own.length, "operation")} with no labels of it, left out: ${quoteList(own.map((one) => one.operation))}.`,
      );
  }
  return [...matched.values()].flatMap((tasks) => [...tasks.values()]);
}

function checkFair(
  runs: readonly TimelineRun[],
  matched: readonly Matched[],
  { labels, allowSeen }: PairOptions,
  warnings: Set<string>,
): void {
  for (const [place, { name }] of runs.entries()) {
    const timelines = matched.flatMap(({ said }) => said[place]?.timeline ?? []);
    const those = (test: (timeline: Timeline) => unknown): string[] =>
      distinct(timelines.filter(test).map((one) => one.operation));
    const [seen, checked] = [those((one) => one.seen), those(hasPersonsWork)];
    const problem = `The model behind ${name} was trained on ${quoteList(seen)}, so scores on ${seen.length > 1 ? "those operations" : "that operation"} flatter it`;
    // A timeline carries the truth of such an operation only if its maker insisted.
    if (seen.length > 0 && labels && !allowSeen)
      throw new SurgkitError(
        "DATA_LEAK",
        `${problem}. Score other operations, or insist with --allow-seen (allowSeen, in a program).`,
      );
    if (seen.length > 0) warnings.add(`${problem}.`);
    if (checked.length > 0)
      warnings.add(
        `A person has labelled or confirmed segments of ${quoteList(checked)} in ${name}, so these are not the scores of a model alone.`,
      );
  }
}

/** Where there was nothing to predict from. Only a timeline that Surgkit made from a recording says. */
async function withoutFootage({ said, labelled }: Matched, options: PairOptions): Promise<Span[]> {
  const timelines = present(said).map(({ timeline }) => timeline);
  const coverages = timelines.map((one) =>
    (one.footage ?? (one.recording && one.sampling)) ? coverageOf(one) : undefined,
  );
  const isChecked = timelines.some(({ footage }) => footage);
  const { path, fps, prefix } = labelled?.footage ?? {};
  const hidden =
    path && !isChecked && options.openVideos !== false
      ? await hiddenSpans(path, {
          signal: options.signal,
          ...(labelled!.footage!.kind === "frames" && { fps, prefix }),
        })
      : [];
  return [...hidden, ...coverages.flatMap((spans) => (spans ? outside(spans) : []))];
}

/** Labels with no known end are scored to the end of the longest prediction. */
function endOf({ truth, said }: Matched): number {
  const { from, to } = truth.at(-1)!.span;
  if (to < Infinity) return to;
  const spans = present(said).flatMap(({ timeline }) => [
    ...(coverageOf(timeline) ?? []),
    ...spansOf(timeline.segments),
  ]);
  return spans.reduce((end, span) => Math.max(end, span.to), from);
}

function classesOf(
  task: string,
  cases: readonly Case[],
  single: boolean,
  { labels }: PairOptions,
  warnings: Set<string>,
): string[] {
  const predicted = distinct(cases.flatMap(({ said }) => present(said).flatMap(({ timeline }) => timeline.classes)));
  const truly = distinct(cases.flatMap(({ reference }) => reference.flatMap((one) => one.labels)));
  const known = labels?.tasks[task]!.classes ?? distinct([...predicted, ...truly]);
  if (
    predicted.length > 0 &&
    truly.length > 0 &&
    !predicted.some((name) => (labels ? known : truly).includes(name)) &&
    (labels || predicted.length + truly.length > 2)
  )
    throw invalidArgument(
      `None of the predicted classes of ${task} (${quoteList(predicted)}) is a class of the labels (${quoteList(labels ? known : truly)}). Give both the same names, or name numbered classes with --classes.`,
    );
  const foreign = predicted.filter((name) => !known.includes(name));
  if (foreign.length > 0)
    warnings.add(
      `The labels of ${task} have no class ${quoteList(foreign)}, so predictions of ${foreign.length > 1 ? "those" : "that"} are ${single ? "wrong" : "not scored"}. Check the spelling.`,
    );
  const lacked = truly.filter((name) => !predicted.includes(name));
  if (lacked.length > 0)
    warnings.add(`The predictions of ${task} have no class ${quoteList(lacked)}, so that time is missed.`);
  return [...known.filter((name) => predicted.includes(name) || truly.includes(name)), ...(single ? foreign : [])];
}

async function taskOf(
  name: string,
  matched: readonly Matched[],
  options: PairOptions,
  warnings: Set<string>,
): Promise<TimelineTask> {
  const { labels } = options;
  const all = matched.flatMap(({ said }) => present(said));
  const single = !(labels?.tasks[name]!.multiLabel ?? false) && !all.some(({ timeline }) => timeline.multiLabel);
  const spell = spellerFor(distinct(all.flatMap(({ timeline }) => timeline.classes)));
  const [cases, lost, open]: [Case[], Span[], string[]] = [[], [], []];
  for (const one of matched) {
    const { operation, said, truth } = one;
    if (truth.at(-1)!.span.to === Infinity && truth.at(-1)!.labels.length > 0) open.push(operation);
    const [ended, gaps] = [within(truth, [{ from: -Infinity, to: endOf(one) }]), await withoutFootage(one, options)];
    let reference = within(ended, outside(gaps));
    // A recording's last frame and its last label seldom end together.
    for (const span of without(spansOf(ended), spansOf(reference))) if (span.to - span.from > 1) lost.push(span);
    if (!labels)
      reference = reference.map((piece) => ({ ...piece, labels: piece.labels.map((label) => spell(label) ?? label) }));
    if (single && reference.some((piece) => piece.labels.length > 1))
      warnings.add(`The timeline of ${name} leaves out the time in which several classes are true at once.`);
    if (single) reference = reference.filter((piece) => piece.labels.length === 1);
    if (reference.length > 0) cases.push({ operation, reference, said });
    else
      warnings.add(`The labels of ${name} cover none of the footage of ${quoteList([operation])}, so it is left out.`);
  }
  if (cases.length === 0)
    throw invalidArgument(
      `The labels of ${name} cover none of the footage that was predicted. Check that they are its own.`,
    );
  if (lost.length > 0)
    warnings.add(
      `The labels of ${name} cover ${formatDuration(secondsIn(lost))} that is excluded, has no footage, or lay outside the span that the model was given. That time is not scored.`,
    );
  if (open.length > 0)
    warnings.add(
      `The last label of ${name} has no end in ${quoteList(open)}, and is scored to the end of the prediction.`,
    );
  const count = labels?.operations.filter((one) => Object.hasOwn(one.labels, name)).length ?? 0;
  if (count > matched.length) {
    const left = count - matched.length;
    warnings.add(
      `Of the ${count} operations with labels of ${name}, ${left} ${left === 1 ? "has no prediction, and is" : "have no prediction, and are"} left out.`,
    );
  }
  const counts = (["rows", "frames"] as const).find((kind) => all.some((one) => one.counts === kind));
  return { name, classes: classesOf(name, cases, single, options, warnings), single, counts, cases };
}

export async function pairWithTruth(
  runs: readonly TimelineRun[],
  options: PairOptions,
  warnings: Set<string>,
): Promise<TimelineTask[]> {
  const matched = await match(runs, options.labels, warnings);
  checkFair(runs, matched, options, warnings);
  const tasks: TimelineTask[] = [];
  for (const [name, own] of groupBy(matched, ({ task }) => task))
    tasks.push(await taskOf(name, own, options, warnings));
  return tasks;
}
