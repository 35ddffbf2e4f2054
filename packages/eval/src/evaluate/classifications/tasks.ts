// Sorts classification rows into tasks, each with one list of classes.
import { groupBy, invalidArgument } from "@surgkit/base/internal";
import { SURGBENCH_TASKS, type SurgBenchTask } from "@surgkit/datasets";
import { plural, quoteList } from "../../phrases.js";
import type { ClassificationRow } from "../../predictions/row.js";
import type { LoadedRow, LoadedRun } from "../runs.js";

type Row = LoadedRow<ClassificationRow>;

export interface Task {
  name: string;
  classes: string[];
  /** Whether each row has one label. */
  single: boolean;
  /** By each run's key for them. */
  rows: [key: string, row: Row][];
}

export type Clip = Omit<Row, "scores" | "operation"> & {
  operation: string;
  scores: number[];
  predicted: string | null;
};

const SURGBENCH = "SurgBench";
const BY_NAME = new Map(SURGBENCH_TASKS.map((task) => [`${task.source}/${task.task}/${task.label}`, task]));

/** By `source/task/label`, or by the paper's number. */
export const surgBenchTask = (name: string): SurgBenchTask | undefined =>
  BY_NAME.get(name) ?? (/^\d+$/.test(name) ? SURGBENCH_TASKS[Number(name)] : undefined);

export const isSurgBench = ({ name }: Pick<Task, "name">): boolean => name === SURGBENCH;

/** SurgBench's classes all compete in one head, whatever task a clip came from. */
function taskOf({ task = "classes", scores }: Row): string {
  const names = Object.keys(scores);
  const numbered = names.length === SURGBENCH_TASKS.length && names.every((name) => surgBenchTask(name));
  return numbered || names.every((name) => BY_NAME.has(name)) ? SURGBENCH : task;
}

export function tasksOf(expected: ReadonlyMap<string, Row>, warnings: Set<string>): Task[] {
  return [...groupBy(expected, ([, row]) => taskOf(row))].map(([name, all]) => {
    const classes = Object.keys(all[0]![1].scores);
    if (classes.length === 0)
      throw invalidArgument(`The row ${quoteList([all[0]![1].id])} has no scores. Give one for each class.`);
    if (name === SURGBENCH && !BY_NAME.has(classes[0]!)) {
      warnings.add(
        "The 72 classes are taken to have the numbers of SurgBench's paper, which its released lists do not use.",
      );
    }
    // One phase always holds, so a row with none is unlabelled. In other tasks, it says that none is present.
    const labelled = all.filter(([, { labels }]) => labels.length > 0);
    const rows = /phase|step/i.test(name) && labelled.length > 0 ? labelled : all;
    if (rows.length < all.length)
      warnings.add(`${name} leaves out ${plural(all.length - rows.length, "row")} with no label.`);
    const several = /cvs|triplet/i.test(name) || classes.length === 1;
    return { name, classes, single: !several && rows.every(([, { labels }]) => labels.length === 1), rows };
  });
}

function scoresIn(row: Row, { name, classes }: Task, run: string): number[] {
  const absent = [...classes, ...row.labels].filter((label) => !Object.hasOwn(row.scores, label));
  const surplus = Object.keys(row.scores).length > classes.length;
  if (absent.length === 0 && !surplus) return classes.map((label) => row.scores[label]!);
  const problem = absent.length > 0 ? `has no score for ${quoteList(absent)}` : "has more classes than the first";
  throw invalidArgument(
    `In ${run}, the row ${quoteList([row.id])} ${problem}. Every row of ${name} must score the same classes, its labels among them.`,
  );
}

/** The scores of a row that a run lacks. It ranks below every other, with its true classes last. */
export const lastInRank = (classes: readonly string[], labels: readonly string[]): number[] =>
  classes.map((label) => (labels.includes(label) ? -2e300 : -1e300));

export function clipsOf(task: Task, { name, rows }: LoadedRun<ClassificationRow>): Clip[] {
  return task.rows.map(([key, expected]) => {
    const { labels, operation = "" } = expected;
    const row = rows.get(key);
    const scores = row ? scoresIn(row, task, name) : lastInRank(task.classes, labels);
    // The later of equal scores wins, as in `scoreTopK`.
    const best = scores.reduce((leader, score, i) => (score >= scores[leader]! ? i : leader), 0);
    return {
      ...expected,
      operation,
      scores,
      lookedAhead: row?.lookedAhead,
      predicted: row ? task.classes[best]! : null,
    };
  });
}
