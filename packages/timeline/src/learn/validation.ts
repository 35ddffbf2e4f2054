import { mean, scoreRanking } from "@surgkit/base/internal";
import { likeliest } from "../decode/decode.js";
import type { TaskClasses } from "../format/labels.js";
import { THRESHOLD } from "../format/segments.js";
import type { ClassValidation, Validation } from "../format/timeline.js";
import type { Example } from "./examples.js";

const percent = (part: number, whole: number): number | null => (whole > 0 ? (100 * part) / whole : null);
const meanOfKnown = (values: readonly (number | null | undefined)[]): number =>
  mean(values.filter((value) => typeof value === "number")) || 0;

/** Scores each example's probabilities, [steps, classes], on its labelled steps. A step of zeros has no class. */
export function validate(
  examples: readonly Example[],
  probabilities: readonly Float32Array[],
  { classes, multiLabel }: TaskClasses,
): Validation {
  const count = classes.length;
  const tallies = classes.map(() => ({
    seconds: 0,
    right: 0,
    predicted: 0,
    positives: [] as number[],
    negatives: [] as number[],
  }));
  const accuracies = examples.map(({ track, labelled, targets }, i) => {
    const scores = probabilities[i]!;
    let right = 0;
    for (const step of labelled) {
      const best = likeliest(scores, step, count);
      for (let own = 0; own < count; own++) {
        const [tally, score, isTrue] = [tallies[own]!, scores[step * count + own]!, targets[step * count + own] === 1];
        const isPredicted = multiLabel ? score >= THRESHOLD : own === best && score > 0;
        (isTrue ? tally.positives : tally.negatives).push(score);
        if (isTrue) tally.seconds += track.ends[step]! - track.times[step]!;
        if (isPredicted) tally.predicted++;
        if (isPredicted && isTrue) tally.right++;
        if (multiLabel ? isPredicted === isTrue : isPredicted && isTrue) right++;
      }
    }
    return percent(right, labelled.length * (multiLabel ? count : 1));
  });
  const scored = tallies.map((tally): ClassValidation => ({
    seconds: tally.seconds,
    precision: percent(tally.right, tally.predicted),
    recall: percent(tally.right, tally.positives.length),
    ...(multiLabel && { averagePrecision: scoreRanking(tally).averagePrecision }),
  }));
  const balanced = tallies.map(({ right, predicted, negatives }, own) => {
    const [{ recall }, specificity] = [scored[own]!, percent(negatives.length - predicted + right, negatives.length)];
    return multiLabel && recall !== null ? meanOfKnown([recall, specificity]) : recall;
  });
  return {
    operations: examples.length,
    accuracy: meanOfKnown(accuracies),
    balancedAccuracy: meanOfKnown(balanced),
    ...(multiLabel && { meanAveragePrecision: meanOfKnown(scored.map((own) => own.averagePrecision)) }),
    classes: Object.fromEntries(classes.map((name, own) => [name, scored[own]!])),
  };
}
