// The scores of one class at a time over whole operations: strict, relaxed, and by segment.
import { sum } from "@surgkit/base/internal";
import { percent } from "../../metrics/classes.js";
import { countSegments, OVERLAPS, type SegmentCounts } from "../../metrics/segments.js";
import { scoreTimelines, type Timeline, type TimelineScores } from "../../metrics/timeline.js";
import type { Scores } from "../../statistics/statistic.js";
import { mean } from "../../statistics/summary.js";
import type { Scorer } from "../scorecard.js";
import { joinParts, partOf, type Part } from "./part.js";
import type { TaskScores, TimelineSummary } from "./types.js";

/** As is usual for Cholec80. */
const RELAX_SECONDS = 10;

interface Operation {
  operation: string;
  strict: TimelineScores["operations"][number];
  relaxed: TimelineScores["operations"][number] | undefined;
  segments: SegmentCounts;
}

export interface TimelineRun {
  strict: TimelineScores;
  relaxed: (TimelineScores & { seconds: number }) | undefined;
  /** Whether the relaxed scores are the main ones. */
  isRelaxed: boolean;
  operations: Operation[];
}

/** Without `inSeconds` the times count frames, and nothing can be relaxed by seconds. */
export function scoreOperations(
  timelines: readonly Timeline[],
  { phases, relax, inSeconds = true }: { phases: readonly string[]; relax: number | undefined; inSeconds?: boolean },
): TimelineRun {
  const [strict, seconds] = [scoreTimelines(timelines, { phases }), relax || RELAX_SECONDS];
  const relaxed = inSeconds ? { ...scoreTimelines(timelines, { phases, relax: seconds }), seconds } : undefined;
  const operations = timelines.map((timeline, i) => ({
    operation: timeline.operation,
    strict: strict.operations[i]!,
    relaxed: relaxed?.operations[i],
    segments: countSegments(timeline),
  }));
  return { strict, relaxed, isRelaxed: !!relax, operations };
}

function statistic(operations: readonly Operation[]): Scores {
  const over = (of: (own: Operation) => number | null): number | null => mean(operations.map(of));
  const segments = sum(operations.map(({ segments }) => segments.predicted + segments.true));
  const f1 = (i: number): number | null =>
    percent(2 * sum(operations.map(({ segments }) => segments.found[i]!)), segments);
  return {
    timelineAccuracy: over(({ strict }) => strict.accuracy),
    timelineJaccard: over(({ strict }) => strict.jaccard),
    ...(operations[0]!.relaxed && {
      relaxedAccuracy: over(({ relaxed }) => relaxed!.accuracy),
      relaxedJaccard: over(({ relaxed }) => relaxed!.jaccard),
    }),
    editScore: over(({ segments }) => segments.edit),
    ...Object.fromEntries(OVERLAPS.map((overlap, i) => [`segmentF1At${overlap}`, f1(i)])),
  };
}

const summaryOf = ({ accuracy, precision, recall, jaccard }: TimelineScores): TimelineSummary => ({
  accuracy,
  precision,
  recall,
  jaccard,
});

export function withTimeline(
  task: TaskScores,
  run: TimelineRun,
  first: TimelineRun | undefined,
  scorer: Scorer,
): TaskScores {
  const { strict, relaxed, operations } = run;
  const main = run.isRelaxed ? relaxed! : strict;
  const part: Part = partOf(scorer, operations, first?.operations, statistic);
  const count = (side: "predicted" | "true"): number => sum(operations.map(({ segments }) => segments[side]));
  const timeline = {
    ...summaryOf(main),
    variant: main.variant,
    operations: main.operations.map((own, i) => {
      const { predicted, true: truly, edit } = operations[i]!.segments;
      return { ...own, segments: { predicted, true: truly }, editScore: edit };
    }),
    phases: main.phases,
    confusion: main.confusion,
    strict: summaryOf(strict),
    relaxed: relaxed ? { seconds: relaxed.seconds, ...summaryOf(relaxed) } : null,
    segments: { predicted: count("predicted"), true: count("true") },
  };
  return { ...task, ...joinParts([task, part]), timeline };
}
