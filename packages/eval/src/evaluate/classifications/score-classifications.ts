import { SurgkitError } from "@surgkit/base";
import { groupBy } from "@surgkit/base/internal";
import type { SurgBenchTask } from "@surgkit/datasets";
import { scoreClassification } from "../../metrics/classification.js";
import { scoreRankings } from "../../metrics/ranking.js";
import { scoreTimelines, type TimelineScores } from "../../metrics/timeline.js";
import { scoreTopK, type TopKScore } from "../../metrics/top-k.js";
import { scoreTriplets } from "../../metrics/triplets.js";
import { UNSTATED } from "../../phrases.js";
import type { ClassificationRow } from "../../predictions/row.js";
import type { ResampleOptions } from "../../statistics/bootstrap.js";
import type { Scores, Statistic } from "../../statistics/statistic.js";
import { labelStatistic } from "../label-statistic.js";
import { collectNames, reconcile, summaryOf, unionOf, type LoadedRun } from "../runs.js";
import { Scorer, scorerFor } from "../scorecard.js";
import { clipsOf, isSurgBench, surgBenchTask, tasksOf, type Clip, type Task } from "./tasks.js";
import type { ClassificationEvaluation, TaskScores } from "./types.js";

export interface ClassificationOptions extends ResampleOptions {
  /** In a timeline, a phase also counts as right within this many seconds of where it is true. The default is 0. */
  relax?: number;
}

/** Rankings are sorted afresh in each resample, so larger tasks get no interval for them. */
const MOST_RESAMPLED_SCORES = 50_000;

/** The operation of rows that name none. */
export const UNNAMED = "the recording";

const VARIANTS = {
  top1: "Share of rows whose class has the highest score",
  top3: "Share of rows whose class is among the three highest scores",
  balancedAccuracy: "Mean recall of the classes that occur, which is also macro top-1",
  macroF1: "Mean F1 of the classes that are true or predicted at least once",
  meanAveragePrecision: "Mean over the classes that occur of average precision, not interpolated, with all rows pooled",
  meanAuc: "Mean over the classes that occur of the area under the ROC curve, with all rows pooled",
};

function choiceStatistic({ classes }: Task): Statistic<Clip, string> {
  const labels = labelStatistic(classes, "single");
  return {
    tally(clip) {
      const own = labels.tally({
        reference: clip.labels,
        prediction: clip.predicted === null ? null : [clip.predicted],
      });
      const top3 = clip.predicted === null ? 0 : scoreTopK([clip], classes, { k: 3 }).perClip!;
      return [...Array.from(own), top3];
    },
    score(sums) {
      const { accuracy, balancedAccuracy, f1 } = labels.score(sums);
      return { top1: accuracy, top3: sums.at(-1)! / sums[0]!, balancedAccuracy, macroF1: f1 };
    },
  };
}

function topKGroups(clips: readonly Clip[], task: Task): TaskScores["breakdowns"] {
  const groupers: Record<string, (clip: Clip) => string | undefined> = {};
  if (isSurgBench(task)) {
    const of = ({ labels }: Clip): SurgBenchTask => surgBenchTask(labels[0]!)!;
    groupers.category = (clip) => of(clip).category;
    groupers.subCategory = (clip) => `${of(clip).code} ${of(clip).subCategory}`;
    groupers.task = (clip) => `${of(clip).id} ${of(clip).label} (${of(clip).source})`;
  } else groupers.subset = ({ subset }) => subset;
  groupers.fold = ({ fold }) => fold;
  const topK = (own: readonly Clip[], k: number): TopKScore => {
    const { count, perClip, macro } = scoreTopK(own, task.classes, { k });
    return { count, perClip, macro };
  };
  const { compare } = new Intl.Collator("en", { numeric: true });
  const used = Object.entries(groupers).filter(([, nameOf]) => clips.some(nameOf));
  return Object.fromEntries(
    used.map(([dimension, nameOf]) => {
      const groups = [...groupBy(clips, (clip) => nameOf(clip) ?? UNSTATED)].sort(([a], [b]) => compare(a, b));
      return [dimension, groups.map(([name, own]) => ({ name, top1: topK(own, 1), top3: topK(own, 3) }))];
    }),
  );
}

function timelineOf(
  clips: readonly Clip[],
  { name, classes }: Task,
  relax: number | undefined,
  warnings: Set<string>,
): TimelineScores | null {
  if (!clips.every(({ span }) => span)) return null;
  const truthOf = ({ span, labels, trueSpans }: Clip): NonNullable<Clip["trueSpans"]> =>
    trueSpans ?? [{ span: span!, labels }];
  if (clips.flatMap(truthOf).some(({ labels }) => labels.length > 1))
    warnings.add(`The timeline of ${name} leaves out the time in which several classes are true at once.`);
  const timelines = [...groupBy(clips, ({ operation }) => operation)].map(([operation, own]) => ({
    operation: operation || UNNAMED,
    reference: own
      .flatMap(truthOf)
      .flatMap(({ span, labels }) => (labels.length === 1 ? { ...span, phase: labels[0]! } : [])),
    prediction: own.flatMap(({ span, predicted }) => (predicted === null ? [] : { ...span!, phase: predicted })),
  }));
  try {
    return scoreTimelines(timelines, { relax, phases: classes });
  } catch (error) {
    if (!(error instanceof SurgkitError && error.message.includes("overlap"))) throw error;
    warnings.add(`${name} is scored by row, and not as a timeline. ${error.message}`);
    return null;
  }
}

function scoreTask(
  task: Task,
  clips: readonly Clip[],
  first: readonly Clip[],
  scorer: Scorer,
  { relax }: ClassificationOptions,
): TaskScores {
  const { name, classes, single } = task;
  const ranking = (rows: readonly Clip[]): Scores => {
    const { meanAveragePrecision, meanAuc } = scoreRankings(rows, classes);
    return { meanAveragePrecision, meanAuc };
  };
  const affordable = clips.length * classes.length <= MOST_RESAMPLED_SCORES;
  const parts: [Scorer, Statistic<Clip, string>][] = [
    [affordable ? scorer : new Scorer(undefined, scorer.warnings), ranking],
  ];
  if (single) parts.unshift([scorer, choiceStatistic(task)]);
  const cards = parts.map(([own, statistic]) => own.score(clips, statistic, "whole"));
  const merged = <T extends object>(objects: T[]): T => Object.assign({}, ...objects) as T;

  const choices = single
    ? scoreClassification(
        clips.map(({ labels, predicted }) => ({ reference: labels[0]!, prediction: predicted })),
        classes,
      )
    : null;
  return {
    name,
    count: clips.length,
    operations: scorer.resampling ? new Set(clips.map(({ operation }) => operation)).size : null,
    metrics: merged(cards.map(({ metrics }) => metrics)),
    intervals: merged(cards.map(({ intervals }) => intervals)),
    classes: scoreRankings(clips, classes).classes.map((ranked, i) => ({ ...choices?.classes[i], ...ranked })),
    confusion: choices?.confusion ?? null,
    breakdowns: single ? topKGroups(clips, task) : {},
    triplets: classes.every((label) => label.split(",").length === 3) ? scoreTriplets(clips, classes) : null,
    timeline: single && !isSurgBench(task) ? timelineOf(clips, task, relax, scorer.warnings) : null,
    ...(clips.some(({ lookedAhead }) => lookedAhead !== undefined) && {
      lookedAhead: clips.some(({ lookedAhead }) => lookedAhead),
    }),
    differences: clips === first ? null : merged(parts.map(([own, statistic]) => own.compare(clips, first, statistic))),
  };
}

function flatten(tasks: readonly TaskScores[]): Scores {
  if (tasks.length === 1) return tasks[0]!.metrics;
  return Object.fromEntries(
    tasks.flatMap(({ name, metrics }) => Object.entries(metrics).map(([key, value]) => [`${name}.${key}`, value])),
  );
}

export function scoreClassificationRuns(
  runs: readonly LoadedRun<ClassificationRow>[],
  options: ClassificationOptions,
  warnings: Set<string>,
): ClassificationEvaluation {
  const expected = unionOf(runs, ({ labels }) => labels.toSorted());
  for (const run of runs) reconcile(run, expected, warnings);
  const scorer = scorerFor([...expected.values()], options, warnings);
  const tasks = tasksOf(expected, warnings);
  const firsts = tasks.map((task) => clipsOf(task, runs[0]!));
  const scored = runs.map((run, place) => {
    const own = tasks.map((task, i) =>
      scoreTask(task, place === 0 ? firsts[i]! : clipsOf(task, run), firsts[i]!, scorer, options),
    );
    for (const { caveats = [] } of run.rows.values())
      for (const caveat of caveats) warnings.add(`${run.name}: ${caveat}`);
    if (own.some(({ lookedAhead }) => lookedAhead)) {
      warnings.add(
        `${run.name} was smoothed with later footage. Do not compare it with methods that run during an operation.`,
      );
    }
    return { ...summaryOf(run), metrics: flatten(own), tasks: own };
  });
  const used = Object.entries(VARIANTS).filter(([name]) => scored[0]!.tasks.some(({ metrics }) => name in metrics));
  return {
    kind: "classifications",
    count: tasks.reduce((sum, { rows }) => sum + rows.length, 0),
    metrics: scored[0]!.metrics,
    variants: Object.fromEntries(used),
    method: scorer.method,
    runs: scored,
    warnings: [...warnings],
    names: collectNames(runs),
  };
}
