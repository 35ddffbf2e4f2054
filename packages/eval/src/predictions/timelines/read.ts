// Any model's predictions over time, as timelines.
import { statSync } from "node:fs";
import { basename } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { badData, distinct, getOrInsert, groupBy, idKey, invalidArgument } from "@surgkit/base/internal";
import { findLabelled, type LabelledOperation, type LabelSet } from "@surgkit/datasets";
import { taskNamed, valueKey } from "@surgkit/datasets/internal";
import type { Timeline, TrueSpan } from "@surgkit/timeline/format";
import { filesIn, findTimelines, isFolder, truthOf } from "@surgkit/timeline/format/internal";
import { quoteList } from "../../phrases.js";
import { findNumbering, findTask, isId, parseNumbering, renamed, spellerFor } from "./classes.js";
import { extentsOf, findRates } from "./clock.js";
import { openGrid } from "./open.js";
import { readSeries, type Series } from "./series.js";
import { classesIn, toTimeline } from "./to-timeline.js";

export interface PredictedTimelineOptions extends TaskOptions {
  /** How many frames make a second, for predictions that count frames. Without it, `labels` must show the rate. */
  fps?: number;
  /** The names of numbered classes: in order from 0, or each as `1=Preparation`. Without it, `labels` must show them. */
  classes?: readonly string[];
  /** Keeps only this task, and gives it to predictions that name none. */
  task?: string;
  /** Tasks and classes are given the names that these have. */
  labels?: LabelSet;
  /** Told of what is not read, and of what was worked out from the labels. */
  onWarning?: (text: string) => void;
}

/** `onLeftOut` is told of the operations that only a warning names, so that a report can hide them. */
export type ReadingOptions = PredictedTimelineOptions & { onLeftOut?: (operation: string) => void };

export interface Predicted {
  timeline: Timeline;
  /** What the file itself says is true. */
  truth?: TrueSpan[];
  /** Where its times are not seconds: they count `frames` at a rate that is not known, or `rows` that have no time. */
  counts?: "frames" | "rows";
}

/** The task of predictions that name none, as for a classifier's rows. */
const NO_TASK = "classes";
const TABLE = /^[^.]+$|\.(txt|csv|tsv|xlsx|json|jsonl|ndjson)$/i;

async function seriesIn(path: string, options: PredictedTimelineOptions): Promise<Series[]> {
  const inFolder = await isFolder(path);
  const files = inFolder
    ? (await filesIn(path)).filter((file) => TABLE.test(basename(file)) && statSync(file).isFile())
    : [path];
  if (files.length === 0)
    throw badData(
      { file: path },
      "This folder holds no predictions.",
      "Give the folder that has a file for each operation.",
    );
  const all: Series[][] = [];
  for (const [done, file] of files.entries()) {
    options.onProgress?.({ stage: "Reading predictions", done, total: files.length, unit: "files" });
    all.push(await readSeries(file, await openGrid(file), options));
  }
  // A file for each operation is in order of time, even with no column that says so.
  return inFolder ? all.flat().map((series) => ({ ...series, timed: true })) : all.flat();
}

const classesOf = ({ said, scored }: Series): string[] =>
  distinct([...scored, ...[...new Set(said)].flatMap(classesIn)]);

/** The task that is wanted, or undefined for another. */
function taskOf(
  name: string | undefined,
  classes: readonly string[],
  { labels, task }: PredictedTimelineOptions,
): string | undefined {
  const known = (own: string | undefined): string | undefined =>
    (labels && findTask(labels, own, classes)) ?? (own && taskNamed(own));
  const own = known(name ?? task) ?? NO_TASK;
  return task === undefined || [task, taskNamed(task), labels && findTask(labels, task, [""])].includes(own)
    ? own
    : undefined;
}

export function fromSeries(given: readonly Series[], options: ReadingOptions): Predicted[] {
  const { labels, fps, onWarning } = options;
  const all = [...groupBy(given, ({ task }) => task)].flatMap(([name, own]) => {
    const labelled = own.map(({ operation }) => labels && findLabelled(labels, operation));
    // A folder may also hold a file that is no operation's, such as a list of the classes.
    const task = taskOf(
      name,
      distinct((labelled.some(Boolean) ? own.filter((_, i) => labelled[i]) : own).flatMap(classesOf)),
      options,
    );
    return task === undefined
      ? []
      : own.map((series, i) => ({ series, task, extents: extentsOf(series), labelled: labelled[i] }));
  });
  for (const [first, second] of groupBy(all, ({ series, task }) => `${idKey(series.operation)}\0${task}`).values()) {
    if (!second) continue;
    const problem = `It predicts the ${first!.task} of ${quoteList([second.series.operation])}, and so does ${first!.series.file}.`;
    throw badData({ file: second.series.file }, problem, "Keep each model's predictions in a folder of its own.");
  }
  // Rows that carry their own truth can be scored without knowing how long each lasts.
  const counted = all.filter(
    ({ series }) => (series.rate ?? fps) === undefined && (labels !== undefined || series.truth.length === 0),
  );
  const found = findRates(counted);
  const rates = new Map(counted.map((one, i) => [one, found[i]]));
  const used = distinct(found.flatMap((rate) => (rate === undefined ? [] : +rate.toFixed(2))));
  if (used.length > 0)
    onWarning?.(
      `The predictions are read at ${used.join(" or ")} fps, at which they last as long as the labels. --fps sets another rate.`,
    );
  const lost = counted.filter((_, i) => found[i] === undefined).map(({ series }) => series.operation);
  for (const operation of lost) options.onLeftOut?.(operation);
  if (lost.length > 0)
    onWarning?.(`These have no labels to show their frame rate, and are left out: ${quoteList(lost)}.`);

  return all.flatMap((one): Predicted | [] => {
    const { series, extents, task } = one;
    const rate = series.rate ?? fps ?? rates.get(one);
    if (rate === undefined && rates.has(one)) return [];
    const made = toTimeline(series, extents, {
      rate: rate ?? extents.stride,
      task,
      multiLabel: labels?.tasks[task]?.multiLabel,
    });
    return rate === undefined ? { ...made, counts: series.timed ? "frames" : "rows" } : made;
  });
}

/** What each predicted class of one task is called. */
function namesFor(
  own: readonly Predicted[],
  { labels, classes: given, onWarning }: PredictedTimelineOptions,
): Map<string, string> {
  const { task } = own[0]!.timeline;
  const known = labels?.tasks[task]?.classes;
  const truthOf = (operation: LabelledOperation | undefined): TrueSpan[] => operation?.labels[task] ?? [];
  const pairs = own.map(({ timeline }) => ({
    timeline,
    truth: truthOf(labels && findLabelled(labels, timeline.operation)),
  }));
  const labelled = pairs.filter(({ truth }) => truth.length > 0);
  const used = distinct((labelled.length > 0 ? labelled : pairs).flatMap(({ timeline }) => timeline.classes));
  let numbering = new Map<string, string>();
  if (used.length > 0 && used.every(isId)) {
    const ids = used.sort((a, b) => +a - +b);
    if (given) numbering = parseNumbering(given);
    else if (known && !ids.every((id) => known.includes(id))) {
      numbering = findNumbering(ids, known, labelled);
      onWarning?.(
        `The numbers of ${task} are read as ${[...numbering].map(([id, name]) => `${id}=${name}`).join(", ")}, the one reading that fits the labels. --classes sets another.`,
      );
    }
    const unnamed = ids.filter(
      (id) => !numbering.has(id) && pairs.some(({ timeline }) => timeline.segments.some(({ label }) => label === id)),
    );
    if (given && unnamed.length > 0)
      throw invalidArgument(
        `--classes names no class ${quoteList(unnamed)}. Its names count from 0, unless each is written as in 1=${given[0]!}.`,
      );
  }
  const spell = spellerFor(known ?? []);
  const all = distinct([...numbering.keys(), ...own.flatMap(({ timeline }) => timeline.classes)]);
  const spellings = new Map<string, string>();
  const nameOf = (name: string): string => spell(name) ?? getOrInsert(spellings, valueKey(name), () => name);
  return new Map(all.map((name) => [name, nameOf(numbering.get(name) ?? name)]));
}

/** Gives the timelines of each task the same classes, under the labels' names. */
export function withNames<One extends Predicted>(all: readonly One[], options: PredictedTimelineOptions): One[] {
  return [...groupBy(all, ({ timeline }) => timeline.task).values()].flatMap((own) => {
    const names = namesFor(own, options);
    const multiLabel = own.some(({ timeline }) => timeline.multiLabel);
    const [named, known] = [distinct(names.values()), options.labels?.tasks[own[0]!.timeline.task]?.classes ?? []];
    const shared = distinct([...known.filter((name) => named.includes(name)), ...named]);
    return own.map((one) => {
      const { timeline, truth } = one;
      const next = renamed(timeline, names);
      return {
        ...one,
        timeline: {
          ...next,
          multiLabel,
          classes: next.steps.length > 0 ? next.classes : distinct([...shared, ...next.classes]),
        },
        truth: truth?.map(({ span, labels }) => ({ span, labels: labels.map((name) => names.get(name) ?? name) })),
      };
    });
  });
}

/** Undefined where `path` holds none in a form of Surgkit's own. */
export async function findOwn(path: string, options: PredictedTimelineOptions): Promise<Predicted[] | undefined> {
  const timelines = await findTimelines(path, { ...options, predictions: true });
  return timelines?.flatMap((timeline) => {
    const [task, truth] = [
      taskOf(timeline.task === NO_TASK ? undefined : timeline.task, timeline.classes, options),
      truthOf(timeline.steps),
    ];
    return task === undefined
      ? []
      : {
          timeline: { ...timeline, task: options.labels ? task : timeline.task },
          truth: truth.length > 0 ? truth : undefined,
        };
  });
}

/** Their classes are still as the files have them. */
export async function readPredicted(path: string, options: ReadingOptions): Promise<Predicted[]> {
  const { fps, task } = options;
  if (fps !== undefined && !(fps > 0 && fps < Infinity)) throw invalidArgument(`fps must be above 0, not ${fps}.`);
  const all = (await findOwn(path, options)) ?? fromSeries(await seriesIn(path, options), options);
  if (all.length === 0) throw invalidArgument(`${path} has no predictions of ${task!}. Check --task.`);
  return all;
}

/**
 * Reads any model's predictions as timelines, with `steps` where there are probabilities. `path` is a file or a folder
 * of Surgkit's timelines, of tables of spans, or of a class for each frame or second, as papers' code writes them.
 */
export async function readPredictedTimelines(
  path: string,
  options: PredictedTimelineOptions = {},
): Promise<Timeline[]> {
  const all = withNames(await readPredicted(path, options), options);
  if (all.some(({ counts }) => counts))
    throw badData({ file: path }, "It does not say how many of its frames make a second.", "Give the rate with --fps.");
  return all.map(({ timeline }) => timeline);
}
