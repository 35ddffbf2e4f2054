import { setImmediate } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { TaskOptions } from "@surgkit/base";
import { invalidArgument } from "@surgkit/base/internal";
import { bleuCounts, cocoBleu } from "./bleu.js";
import { Cider } from "./cider.js";
import { memoize } from "./memoize.js";
import { createMeteor } from "./meteor.js";
import { countNgrams } from "./ngrams.js";
import { poolOverlap, type AnswerOverlap, type OverlapMetric } from "./pool.js";
import { rougeL } from "./rouge.js";
import { mtevalTokens } from "./tokens/mteval.js";
import { ptbTokens } from "./tokens/ptb.js";
import { loadSentenceWords } from "./tokens/sentences.js";
import { treebankTokens } from "./tokens/treebank.js";
import { splitWords } from "./tokens/whitespace.js";
import { loadWordNet } from "./wordnet.js";

/** A model's answer and the right ones. An empty prediction scores 0. */
export interface AnswerPair {
  prediction: string;
  /** At least one. */
  references: readonly string[];
}

export interface OverlapResult {
  count: number;
  /** Times 100, so `cider` can reach 1,000. */
  metrics: Record<OverlapMetric, number>;
  /** Which definition each name stands for. */
  variants: Record<OverlapMetric, string>;
  /** In the order given. `poolOverlap` scores any subset of them. */
  answers: AnswerOverlap[];
  warnings: string[];
}

export const OVERLAP_VARIANTS: Record<OverlapMetric, string> = {
  bleu: "Corpus BLEU-4 of the COCO caption scorer, on PTB tokens",
  meteor: "Mean METEOR of NLTK with WordNet 3.0, on the tokens of word_tokenize",
  rougeL: "Mean ROUGE-L F-score (beta 1.2) of the COCO caption scorer, on PTB tokens",
  cider: "Mean CIDEr-D of the COCO caption scorer, on PTB tokens, with the whole set's document frequencies",
  answerBleu: "Mean of each answer's BLEU-4 from the COCO caption scorer, on PTB tokens",
  sacreBleu: "Corpus BLEU of sacreBLEU (case:mixed|eff:no|tok:13a|smooth:exp)",
};

/** In characters. ROUGE-L takes time in proportion to both texts' lengths, so one of them needs a bound. */
const LONGEST_REFERENCE = 1_000_000;

function checkPairs(pairs: readonly AnswerPair[]): void {
  if (pairs.length === 0) throw invalidArgument("There are no answers to score.");
  pairs.forEach(({ prediction, references }: Record<keyof AnswerPair, unknown>, i) => {
    if (typeof prediction !== "string")
      throw invalidArgument(`The prediction of answer ${i + 1} is not text. Give "" for a missing answer.`);
    if (!Array.isArray(references) || references.length === 0 || !references.every((text) => typeof text === "string"))
      throw invalidArgument(`The references of answer ${i + 1} must be a list of one or more texts.`);
    if (references.some(({ length }) => length > LONGEST_REFERENCE))
      throw invalidArgument(`Answer ${i + 1} has a reference of over ${LONGEST_REFERENCE} characters. Shorten it.`);
  });
}

/** Lets signals and progress bars have their turn. */
async function mapYielding<Result>(
  pairs: readonly AnswerPair[],
  stage: string,
  { signal, onProgress }: TaskOptions,
  work: (pair: AnswerPair, index: number) => Result,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const pair of pairs) {
    const done = results.push(work(pair, results.length));
    if (done % 500 !== 0 && done < pairs.length) continue;
    onProgress?.({ stage, done, total: pairs.length, unit: "questions" });
    await setImmediate();
    signal?.throwIfAborted();
  }
  return results;
}

function warningsOf(references: readonly (readonly (readonly number[])[])[]): string[] {
  const warnings: string[] = [];
  if (references.length === 1)
    warnings.push("CIDEr is always 0 on one answer, since it weighs words by their rarity among the references.");
  else if (references.every((texts) => isDeepStrictEqual(texts, references[0])))
    warnings.push("CIDEr is 0 whatever the answers say, since they all have the same references.");
  const wordless = references.filter((texts) => texts.some(({ length }) => length === 0)).length;
  if (wordless > 0)
    warnings.push(
      `${wordless} answer(s) have a reference without words. ROUGE-L gives an empty answer 100 against it.`,
    );
  return warnings;
}

/**
 * BLEU, METEOR, ROUGE-L and CIDEr from raw text. A reference may have 1,000,000 characters, and PTB tokens are cut
 * after 300. ROUGE-L's time follows the product of the two lengths. Like the COCO scorer's, it gives an empty answer
 * 100 against a reference without words.
 */
export async function scoreOverlap(pairs: readonly AnswerPair[], task: TaskOptions = {}): Promise<OverlapResult> {
  checkPairs(pairs);
  const [wordNet, sentenceWords] = await Promise.all([loadWordNet(), loadSentenceWords()]);
  const meteor = createMeteor(wordNet);
  const cider = new Cider();
  const words: string[] = [];
  const idOf = memoize((word) => words.push(word) - 1);
  const ptb = (text: string): number[] => ptbTokens(text).map(idOf);
  const mteval = (text: string): number[] => mtevalTokens(text).map(idOf);
  const treebank = (text: string): string[] => treebankTokens(text, sentenceWords);
  // The COCO scorer's BLEU and CIDEr split a token at its no-break spaces. Its ROUGE-L does not.
  const split = (ids: number[]): number[] =>
    ids.some((id) => words[id]!.includes("\xa0")) ? ids.flatMap((id) => splitWords(words[id]!).map(idOf)) : ids;

  const tokenized = await mapYielding(pairs, "Reading references", task, ({ references }) => {
    const texts = references.map(ptb);
    cider.addReferences(texts.map(split));
    return texts;
  });
  const answers = await mapYielding(pairs, "Scoring answers", task, ({ prediction, references }, i): AnswerOverlap => {
    const tokens = ptb(prediction);
    const coco = countNgrams(split(tokens), tokenized[i]!.map(split));
    const sacre = countNgrams(mteval(prediction), references.map(mteval));
    const cocoCounts = bleuCounts(coco.prediction, coco.references);
    return {
      meteor: meteor(treebank(prediction), references.map(treebank)),
      rougeL: rougeL(tokens, tokenized[i]!),
      cider: cider.score(coco.prediction, coco.references),
      answerBleu: cocoBleu(cocoCounts),
      counts: cocoCounts.concat(bleuCounts(sacre.prediction, sacre.references)),
    };
  });
  const warnings = warningsOf(tokenized);
  return { count: pairs.length, metrics: poolOverlap(answers), variants: { ...OVERLAP_VARIANTS }, answers, warnings };
}
