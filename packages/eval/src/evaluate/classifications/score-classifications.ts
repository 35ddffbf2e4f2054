import { SurgkitError } from "@surgkit/base";
import { groupBy } from "@surgkit/base/internal";
import type { Dataset, LabelSet } from "@surgkit/datasets";
import { OVERLAPS } from "../../metrics/segments.js";
import type { ClassificationRow } from "../../predictions/row.js";
import type { PredictedTimelineOptions } from "../../predictions/timelines/read.js";
import type { ResampleOptions } from "../../statistics/bootstrap.js";
import type { Scores } from "../../statistics/statistic.js";
import { collectNames, reconcile, summaryOf, unionOf, type IdentifyingName, type LoadedRun } from "../runs.js";
import { scorerFor, type Scorer } from "../scorecard.js";
import type { WithdrawalOptions } from "../withdrawn.js";
import { scoreOperations, withTimeline, type TimelineRun } from "./as-timeline.js";
import { scoreClips } from "./score-clips.js";
import { clipsOf, isSurgBench, tasksOf, type Clip, type Task } from "./tasks.js";
import type { ClassificationEvaluation, ClassificationRun, TaskScores } from "./types.js";

export interface ClassificationOptions
  extends ResampleOptions, WithdrawalOptions, Pick<PredictedTimelineOptions, "fps" | "classes" | "task"> {
  /**
   * In a timeline, a phase also counts as right within this many seconds of where it is true. The default is 0, and the
   * relaxed scores beside the strict ones then take 10.
   */
  relax?: number;
  /** The truth, for predictions over time that are kept apart from it. `readPredictedTimelines` says which are read. */
  labels?: Dataset | readonly Dataset[] | LabelSet;
  /** Scores against `labels` even an operation that the model was trained on. */
  allowSeen?: boolean;
}

/** The operation of rows that name none. */
export const UNNAMED = "the recording";

const SEGMENT_F1 = `F1 of all operations' segments, where each true one is found once, by a predicted one of its phase that shares ${OVERLAPS.join(", ")}% of their union`;
const STRICT =
  "Mean over operations, weighted by time within each. Jaccard is first averaged over an operation's own phases";

function variantsOf(tasks: readonly TaskScores[]): Record<string, string> {
  const seconds = tasks.find(({ timeline }) => timeline?.relaxed)?.timeline!.relaxed!.seconds;
  const relaxed = `The same, where a phase also counts as right within ${seconds} s of where it is true`;
  const byTime = "Mean over the classes that are true or predicted, from the segments, with all labelled time pooled";
  const all = {
    timelineAccuracy: STRICT,
    timelineJaccard: STRICT,
    relaxedAccuracy: relaxed,
    relaxedJaccard: relaxed,
    editScore:
      "Mean over operations of 100 less the edit distance between the orders of phases, as a share of the longer",
    ...Object.fromEntries(OVERLAPS.map((overlap) => [`segmentF1At${overlap}`, SEGMENT_F1])),
    top1: tasks.some(({ unit }) => unit)
      ? "Share of all labelled time whose class is right"
      : "Share of rows whose class has the highest score, or in a timeline is its segment's",
    top3: "Share of rows whose class is among the three highest scores",
    balancedAccuracy: "Mean recall of the classes that occur, which is also macro top-1",
    macroPrecision: byTime,
    macroRecall: byTime,
    macroF1: "Mean F1 of the classes that are true or predicted at least once",
    meanAveragePrecision:
      "Mean over the classes that occur of average precision, not interpolated, with all rows pooled",
    meanAuc: "Mean over the classes that occur of the area under the ROC curve, with all rows pooled",
  };
  return Object.fromEntries(Object.entries(all).filter(([name]) => tasks.some(({ metrics }) => name in metrics)));
}

function timelineOf(
  clips: readonly Clip[],
  { name, classes }: Task,
  relax: number | undefined,
  warnings: Set<string>,
): TimelineRun | null {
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
    return scoreOperations(timelines, { relax, phases: classes });
  } catch (error) {
    if (!(error instanceof SurgkitError && error.message.includes("overlap"))) throw error;
    warnings.add(`${name} is scored by row, and not as a timeline. ${error.message}`);
    return null;
  }
}

function flatten(tasks: readonly TaskScores[]): Scores {
  if (tasks.length === 1) return tasks[0]!.metrics;
  return Object.fromEntries(
    tasks.flatMap(({ name, metrics }) => Object.entries(metrics).map(([key, value]) => [`${name}.${key}`, value])),
  );
}

export function evaluationOf(
  runs: Omit<ClassificationRun, "metrics">[],
  scorer: Scorer,
  names: IdentifyingName[],
): ClassificationEvaluation {
  const scored = runs.map(({ tasks, ...run }) => ({ ...run, metrics: flatten(tasks), tasks }));
  for (const { name, tasks } of scored) {
    if (!tasks.some(({ lookedAhead }) => lookedAhead)) continue;
    scorer.warnings.add(
      `${name} was smoothed with later footage. Do not compare it with methods that run during an operation.`,
    );
  }
  const { metrics, tasks } = scored[0]!;
  return {
    kind: "classifications",
    count: tasks.reduce((sum, { count }) => sum + count, 0),
    metrics,
    variants: variantsOf(tasks),
    method: scorer.method,
    runs: scored,
    warnings: [...scorer.warnings],
    names,
  };
}

export function scoreClassificationRuns(
  runs: readonly LoadedRun<ClassificationRow>[],
  options: ClassificationOptions,
  warnings: Set<string>,
): ClassificationEvaluation {
  const expected = unionOf(runs, ({ labels }) => labels.toSorted());
  for (const run of runs) reconcile(run, expected, warnings);
  const scorer = scorerFor([...expected.values()], options, warnings);
  const scores = tasksOf(expected, warnings).map((task) => {
    const sideOf = (run: LoadedRun<ClassificationRow>): { clips: Clip[]; timeline: TimelineRun | null } => {
      const clips = clipsOf(task, run);
      return {
        clips,
        timeline: task.single && !isSurgBench(task) ? timelineOf(clips, task, options.relax, warnings) : null,
      };
    };
    const first = sideOf(runs[0]!);
    return runs.map((run, place) => {
      const [{ clips, timeline }, other] = place === 0 ? [first] : [sideOf(run), first];
      const own = scoreClips(task, clips, other?.clips, scorer);
      return timeline ? withTimeline(own, timeline, other?.timeline ?? undefined, scorer) : own;
    });
  });
  for (const { name, rows } of runs)
    for (const { caveats = [] } of rows.values()) for (const caveat of caveats) warnings.add(`${name}: ${caveat}`);
  const scored = runs.map((run, place) => ({ ...summaryOf(run), tasks: scores.map((own) => own[place]!) }));
  return evaluationOf(scored, scorer, collectNames(runs));
}
