import { distinct } from "@surgkit/base/internal";
import { mean } from "../statistics/summary.js";
import { classIndex, percent } from "./classes.js";

/** From 0 to 100. All are null if nothing was true or predicted; otherwise a share of nothing is 0. */
export interface PrecisionRecall {
  precision: number | null;
  recall: number | null;
  f1: number | null;
}

/** One class against the rest. For a yes-or-no task, the positive class's `f1` is the binary F1. */
export interface ClassScore extends PrecisionRecall {
  name: string;
  /** The rows in which it is true. */
  support: number;
}

/** From 0 to 100, and null without rows. A row that has no prediction counts as wrong. */
export interface LabelSetScores {
  count: number;
  /** The share of rows that have a prediction. */
  answerRate: number | null;
  /** The share of rows that are exactly right. */
  accuracy: number | null;
  /** The mean over the classes that are true or predicted at least once. */
  macro: PrecisionRecall;
  /** From the counts of all classes together. */
  micro: PrecisionRecall;
  classes: ClassScore[];
}

export interface ClassificationScores extends LabelSetScores {
  /** The mean recall of the classes that are true at least once. */
  balancedAccuracy: number | null;
  /** `confusion[true][predicted]`, in the order of `classes`. One more column counts rows with no prediction. */
  confusion: number[][];
}

interface Counts {
  right: number;
  support: number;
  predicted: number;
}

export function precisionRecall({ right, support, predicted }: Counts): PrecisionRecall {
  const f1 = percent(2 * right, support + predicted);
  if (f1 === null) return { precision: null, recall: null, f1 };
  return { precision: percent(right, predicted) ?? 0, recall: percent(right, support) ?? 0, f1 };
}

/**
 * Scores a task in which any number of classes hold at once, such as the instruments in view. Accuracy needs the whole
 * set to be right.
 *
 * @param classes - By default, those that occur, sorted. If given, any other class is refused.
 */
export function scoreLabelSets(
  rows: readonly { reference: readonly string[]; prediction: readonly string[] | null }[],
  classes: readonly string[] = distinct(rows.flatMap((row) => row.reference.concat(row.prediction ?? []))).sort(),
): LabelSetScores {
  const indexOf = classIndex(classes);
  const counts = classes.map(() => ({ right: 0, support: 0, predicted: 0 }));
  let exact = 0;
  for (const row of rows) {
    const [reference, prediction] = [new Set(row.reference), new Set(row.prediction)];
    let right = 0;
    for (const name of reference) counts[indexOf(name)]!.support++;
    for (const name of prediction) {
      const count = counts[indexOf(name)]!;
      count.predicted++;
      if (!reference.has(name)) continue;
      count.right++;
      right++;
    }
    if (row.prediction !== null && right === reference.size && right === prediction.size) exact++;
  }
  const scores = counts.map((count, i) => ({ name: classes[i]!, support: count.support, ...precisionRecall(count) }));
  const macro = (key: keyof PrecisionRecall): number | null => mean(scores.map((score) => score[key]));
  const total = (key: keyof Counts): number => counts.reduce((sum, count) => sum + count[key], 0);
  return {
    count: rows.length,
    answerRate: percent(rows.filter((row) => row.prediction !== null).length, rows.length),
    accuracy: percent(exact, rows.length),
    macro: { precision: macro("precision"), recall: macro("recall"), f1: macro("f1") },
    micro: precisionRecall({ right: total("right"), support: total("support"), predicted: total("predicted") }),
    classes: scores,
  };
}

/**
 * Scores a task with one class for each row, as scikit-learn does. Balanced accuracy averages the classes that are true
 * at least once, and macro scores those that are true or predicted.
 *
 * @param classes - By default, those that occur, sorted. If given, any other class is refused.
 */
export function scoreClassification(
  rows: readonly { reference: string; prediction: string | null }[],
  classes?: readonly string[],
): ClassificationScores {
  const scores = scoreLabelSets(
    rows.map(({ reference, prediction }) => ({
      reference: [reference],
      prediction: prediction === null ? null : [prediction],
    })),
    classes,
  );
  const names = scores.classes.map(({ name }) => name);
  const indexOf = classIndex(names);
  const confusion = names.map(() => Array<number>(names.length + 1).fill(0));
  for (const { reference, prediction } of rows)
    confusion[indexOf(reference)]![prediction === null ? names.length : indexOf(prediction)]!++;
  const balancedAccuracy = mean(scores.classes.map(({ support, recall }) => (support > 0 ? recall : null)));
  return { ...scores, balancedAccuracy, confusion };
}
