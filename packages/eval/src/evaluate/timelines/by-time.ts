// Scores from segments alone, in which every second counts once.
import { groupBy, sum } from "@surgkit/base/internal";
import { intersect, secondsIn, spansOf, unite } from "@surgkit/timeline/format/internal";
import { percent } from "../../metrics/classes.js";
import { precisionRecall, type ClassScore } from "../../metrics/classification.js";
import { sumTallies, type AdditiveStatistic } from "../../statistics/statistic.js";
import { mean } from "../../statistics/summary.js";
import { partOf, type Part } from "../classifications/part.js";
import type { Scorer } from "../scorecard.js";
import type { TimelineTask } from "./pair.js";

/** For each class, the labelled seconds in which it is true, predicted, and both. */
interface Operation {
  operation: string;
  seconds: number[];
}

function operationsOf({ cases, classes }: TimelineTask, place: number): Operation[] {
  return cases.map(({ operation, reference, said }) => {
    const [labelled, byClass] = [
      unite(spansOf(reference)),
      groupBy(said[place]?.timeline.segments ?? [], ({ label }) => label),
    ];
    const seconds = classes.flatMap((name) => {
      const truly = spansOf(reference.filter(({ labels }) => labels.includes(name)));
      const predicted = intersect(spansOf(byClass.get(name) ?? []), labelled);
      return [truly, predicted, intersect(truly, predicted)].map(secondsIn);
    });
    return { operation, seconds };
  });
}

const classScores = (classes: readonly string[], sums: Float64Array): ClassScore[] =>
  classes.map((name, i) => {
    const [support, predicted, right] = [sums[3 * i]!, sums[3 * i + 1]!, sums[3 * i + 2]!];
    return { name, support, ...precisionRecall({ support, predicted, right }) };
  });

function statisticOf({ classes, single }: TimelineTask): AdditiveStatistic<Operation, string> {
  return {
    tally: ({ seconds }) => seconds,
    score(sums): Part["metrics"] {
      const scores = classScores(classes, sums);
      const over = (key: "precision" | "recall" | "f1"): number | null => mean(scores.map((own) => own[key]));
      if (!single) return { macroPrecision: over("precision"), macroRecall: over("recall"), macroF1: over("f1") };
      return {
        top1: percent(sum(classes.map((_, i) => sums[3 * i + 2]!)), sum(scores.map(({ support }) => support))),
        balancedAccuracy: mean(scores.map(({ support, recall }) => (support > 0 ? recall : null))),
        macroF1: over("f1"),
      };
    },
  };
}

export function scoreByTime(task: TimelineTask, place: number, scorer: Scorer): Part & { classes: ClassScore[] } {
  const [own, first] = [operationsOf(task, place), place > 0 ? operationsOf(task, 0) : undefined];
  const classes = classScores(task.classes, sumTallies(own.map(({ seconds }) => seconds)));
  return { ...partOf(scorer, own, first, statisticOf(task)), classes };
}
