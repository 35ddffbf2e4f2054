import { DisjointSets, distinct, idKey, shuffled } from "@surgkit/base/internal";
import type { LabelledTrack } from "../model/model.js";

const MOST_FOLDS = 5;

/** What must not lie on both sides of a fold or a split: an operation, a patient or any footage. */
export const tiesOf = ({ operation, patient, track }: LabelledTrack): string[] => [
  `operation ${idKey(operation)}`,
  ...(patient === undefined ? [] : [`patient ${idKey(patient)}`]),
  ...(track.sourceIds ?? []),
];

/** Each recording's fold, from 0. Those that are `rare` are dealt first, so that they fall into different folds. */
export function assignFolds<Own extends LabelledTrack>(
  recordings: readonly Own[],
  seed: number,
  rare: (recording: Own) => boolean = () => false,
): { folds: number; foldOf: number[] } {
  const [sets, ties] = [new DisjointSets(), recordings.map(tiesOf)];
  for (const own of ties) for (const tie of own) sets.join(tie, own[0]!);
  const roots = ties.map((own) => sets.root(own[0]!));
  const first = new Set(roots.filter((_, i) => rare(recordings[i]!)));
  const dealt = shuffled(distinct(roots), { seed, purpose: "folds" }).toSorted(
    (a, b) => Number(first.has(b)) - Number(first.has(a)),
  );
  const folds = Math.min(MOST_FOLDS, dealt.length);
  const places = new Map(dealt.map((root, place) => [root, place % folds]));
  return { folds, foldOf: roots.map((root) => places.get(root)!) };
}
