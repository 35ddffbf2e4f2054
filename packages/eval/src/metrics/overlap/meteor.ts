import { memoize } from "./memoize.js";
import { porterStem } from "./porter.js";
import type { Thesaurus } from "./wordnet.js";

const RECALL_WEIGHT = 0.9;
const UNMATCHED = -1;

/** One object for each distinct word, so that aligning needs no lookups. */
interface Word {
  text: string;
  stem?: Word;
  synonyms?: Word[];
  /** During a stage, the word's last free position in the reference. */
  last: number;
}

/** A stage compares words by their `key`. The prediction's words may also match by a key's `alternatives`. */
interface MatchStage {
  key: (word: Word) => Word;
  alternatives?: (key: Word) => Word[];
}

/** For each word of the prediction, its position in the reference. Each stage is greedy from the end of both texts. */
function align(prediction: readonly Word[], reference: readonly Word[], stages: readonly MatchStage[]): number[] {
  const partners = prediction.map(() => UNMATCHED);
  const taken = reference.map(() => false);
  // Chains each free position to the one before it that has the same key.
  const earlier = reference.map(() => UNMATCHED);
  for (const { key, alternatives } of stages) {
    const keys = reference.map(key);
    keys.forEach((word, position) => {
      if (taken[position]) return;
      earlier[position] = word.last;
      word.last = position;
    });
    for (let i = prediction.length - 1; i >= 0; i--) {
      if (partners[i] !== UNMATCHED) continue;
      let best = key(prediction[i]!);
      if (alternatives) for (const other of alternatives(best)) if (other.last > best.last) best = other;
      if (best.last === UNMATCHED) continue;
      partners[i] = best.last;
      taken[best.last] = true;
      best.last = earlier[best.last]!;
    }
    for (const word of keys) word.last = UNMATCHED;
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
  const wordOf = memoize((text): Word => ({ text, stem: undefined, synonyms: undefined, last: UNMATCHED }));
  const stem = (word: Word): Word => (word.stem ??= wordOf(porterStem(word.text)));
  const stages: MatchStage[] = [
    { key: (word) => word },
    { key: stem },
    // NLTK looks up the stem, not the word, so "remove" (remov) finds no synonym.
    { key: stem, alternatives: (word) => (word.synonyms ??= synonyms(word.text).map(wordOf)) },
  ];
  return (prediction, references) => {
    const words = prediction.map(wordOf);
    const score = (reference: readonly string[]): number =>
      scoreAlignment(align(words, reference.map(wordOf), stages), reference.length);
    return references.reduce((best, reference) => Math.max(best, score(reference)), 0);
  };
}
