import { mtevalTokens } from "../../src/metrics/overlap/tokens/mteval.js";
import { ptbTokens } from "../../src/metrics/overlap/tokens/ptb.js";
import { loadSentenceWords } from "../../src/metrics/overlap/tokens/sentences.js";
import { treebankTokens } from "../../src/metrics/overlap/tokens/treebank.js";

const words = await loadSentenceWords();

/** Under the names that make_tokens.py gives the references' tokens. */
export const TOKENIZERS = {
  ptb: ptbTokens,
  treebank: (text: string) => treebankTokens(text, words),
  mteval: mtevalTokens,
};
