import { memoize } from "./memoize.js";
import { porterStem } from "./porter.js";
import type { Thesaurus } from "./wordnet.js";

const RECALL_WEIGHT = 0.9;
const UNMATCHED = -1;

/** What a word is compared by, in one stage: its `key`, or for the prediction's words any of a key's `alternatives`. */
interface Stage {
  key: (word: string) => string;
  alternatives?: (key: string) => string[];
}

/** For each word of the prediction, its position in the reference. Each stage is greedy from the end of both texts. */
function align(prediction: readonly string[], reference: readonly string[], stages: readonly Stage[]): number[] {
  const partners = prediction.map(() => UNMATCHED);
  const taken = reference.map(() => false);
  for (const { key, alternatives } of stages) {
    const free = new Map<string, number[]>();
    reference.forEach((word, position) => {
      if (taken[position]) return;
      const positions = free.get(key(word));
      if (positions) positions.push(position);
      else free.set(key(word), [position]);
    });
    for (let i = prediction.length - 1; i >= 0; i--) {
      if (partners[i] !== UNMATCHED) continue;
      const own = key(prediction[i]!);
      let latest = free.get(own);
      for (const alternative of alternatives?.(own) ?? []) {
        const positions = free.get(alternative);
        if (positions && (positions.at(-1) ?? UNMATCHED) > (latest?.at(-1) ?? UNMATCHED)) latest = positions;
      }
      const position = latest?.pop();
      if (position !== undefined) taken[(partners[i] = position)] = true;
    }
  }
  return partners;
}

function scoreAlignment(partners: readonly number[], referenceLength: number): number {
  let matches = 0;
  let chunks = 0;
  partners.forEach((partner, i) => {
    if (partner === UNMATCHED) return;
    matches++;
    if (partner === 0 || partners[i - 1] !== partner - 1) chunks++;
  });
  if (matches === 0) return 0;
  const fMean = matches / (RECALL_WEIGHT * referenceLength + (1 - RECALL_WEIGHT) * partners.length);
  return 100 * fMean * (1 - 0.5 * (chunks / matches) ** 3);
}

/** Returns NLTK's METEOR, times 100, for tokens in lower case. The best reference counts. */
export function createMeteor(
  synonyms: Thesaurus,
): (prediction: readonly string[], references: readonly (readonly string[])[]) => number {
  const stem = memoize(porterStem);
  // NLTK looks up the stem, not the word, so "remove" (remov) finds no synonym.
  const stages: Stage[] = [{ key: (word) => word }, { key: stem }, { key: stem, alternatives: memoize(synonyms) }];
  return (prediction, references) =>
    references.reduce(
      (best, reference) => Math.max(best, scoreAlignment(align(prediction, reference, stages), reference.length)),
      0,
    );
}
