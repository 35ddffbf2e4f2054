import { idKey, shuffled } from "@surgkit/base/internal";
import type { LabelledTrack } from "../model/model.js";

const MOST_FOLDS = 5;

/** What must not lie on both sides of a fold or a split: an operation, a patient or any footage. */
export const tiesOf = ({ operation, patient, track }: LabelledTrack): string[] => [
  `operation ${idKey(operation)}`,
  ...(patient === undefined ? [] : [`patient ${idKey(patient)}`]),
  ...(track.sourceIds ?? []),
];

/** Each recording's fold, from 0. */
export function assignFolds(recordings: readonly LabelledTrack[], seed: number): { folds: number; foldOf: number[] } {
  const parents = recordings.map((_, i) => i);
  const rootOf = (i: number): number => (parents[i] === i ? i : (parents[i] = rootOf(parents[i]!)));
  const owners = new Map<string, number>();
  for (const [i, recording] of recordings.entries()) {
    for (const tie of tiesOf(recording)) {
      parents[rootOf(i)] = rootOf(owners.get(tie) ?? i);
      owners.set(tie, i);
    }
  }
  const roots = shuffled(new Set(parents.map((_, i) => rootOf(i))), { seed, purpose: "folds" });
  const folds = Math.min(MOST_FOLDS, roots.length);
  const places = new Map(roots.map((root, place) => [root, place % folds]));
  return { folds, foldOf: parents.map((_, i) => places.get(rootOf(i))!) };
}
