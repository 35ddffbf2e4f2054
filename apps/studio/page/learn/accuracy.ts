// A model's validation in plain sentences. Every figure is from operations that the scored model had not learnt from.
import type { Model } from "../../src/learning/schemas.js";
import { counted, listed } from "../../src/learning/words.js";

type Validation = Model["validation"];
type Scores = Validation["classes"][string];

/** Smaller differences, in points, are within what chance gives. */
const MARGIN = 2;

/** Only a perfect score is 100%. */
export const percent = (value: number): string => `${value < 100 ? Math.min(99, Math.round(value)) : 100}%`;

/** A timeline's `validation` fits too. */
export function accuracyInWords({ accuracy, operations }: Validation, multiLabel = false): string {
  const claim = multiLabel ? "Right about whether a class is there" : "Right";
  return `${claim} ${percent(accuracy)} of the time, in ${counted(operations)} that it was tested on without having learnt from them.`;
}

export function trustInWords({ operations }: Validation): string {
  if (operations < 5)
    return `A figure from only ${counted(operations)} is a first hint. A new operation may go much worse, so check every prediction.`;
  if (operations < 10)
    return `A figure from ${counted(operations)} is rough. A new operation may go much worse, so check its prediction.`;
  return "This is an average. Single operations go better or worse, and another theatre or camera may go much worse.";
}

export function partsInWords({ partial }: Model): string | undefined {
  if (partial === 0) return undefined;
  return `Only a part of ${counted(partial)} is labelled. If you corrected just the least certain stretches, the test there is of the hardest moments, which lowers the figure.`;
}

export function guessInWords({ guess, validation, multiLabel }: Model): string {
  const kind = multiLabel ? " and nothing else" : "";
  const answer = guess.labels.length > 0 ? listed(guess.labels) + kind : "that nothing is there";
  const opening = `Always guessing ${answer} would be right ${percent(guess.accuracy)} of the time`;
  return validation.accuracy > guess.accuracy + MARGIN ? `${opening}.` : `${opening}, so this model is no better yet.`;
}

export function changeInWords({ previous, validation }: Model): string | undefined {
  if (!previous) return undefined;
  const gain = validation.accuracy - previous.accuracy;
  const verdict = Math.abs(gain) < MARGIN ? "About the same as" : gain > 0 ? "Higher than" : "Lower than";
  const sentence = `${verdict} the last model's ${percent(previous.accuracy)}`;
  return previous.operations === validation.operations
    ? `${sentence}.`
    : `${sentence}, but that was tested on ${counted(previous.operations)}, so the two compare only roughly.`;
}

export function verdictOn({ precision, recall }: Scores): string {
  if (!recall) return "Never found";
  if (recall < 50) return "Mostly missed";
  if ((precision ?? 0) < 50) return "Often wrong";
  return Math.min(recall, precision ?? 0) < 80 ? "Fair" : "Good";
}
