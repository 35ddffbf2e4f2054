import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { poolOverlap, scoreOverlap, type AnswerPair } from "../../src/index.js";
import { porterStem } from "../../src/metrics/overlap/porter.js";
import { commonLength } from "../../src/metrics/overlap/rouge.js";
import { loadWordNet } from "../../src/metrics/overlap/wordnet.js";
import { nearly, readFixture } from "./fixture.js";
import { TOKENIZERS } from "./tokenizers.js";

const { tokens, lexicon, sets } = readFixture(import.meta.dirname, "overlap") as {
  tokens: Record<string, string>[];
  lexicon: [string, string, string][];
  sets: Record<string, { items: number[][]; metrics: object; answers: Record<string, number[]> }>;
};

function pairsOf(name: string): AnswerPair[] {
  return sets[name]!.items.map((item) => {
    const [prediction, ...references] = item.map((i) => tokens[i]!.text!);
    return { prediction: prediction!, references };
  });
}

describe("beside pycocoevalcap, NLTK and sacreBLEU", () => {
  test.each(Object.entries(TOKENIZERS))("%s tokens are the same", (name, tokenize) => {
    expect(tokens.map((row) => tokenize(row.text!).join(" "))).toEqual(tokens.map((row) => row[name]));
  });

  test("stems and synonyms are the same", async () => {
    const synonyms = await loadWordNet();
    expect(lexicon.map(([word]) => [word, porterStem(word), synonyms(word).sort().join(" ")])).toEqual(lexicon);
  });

  test.each(Object.entries(sets))("scores from raw text are the same: %s", async (name, expected) => {
    const { metrics, answers } = await scoreOverlap(pairsOf(name));
    expect(metrics).toEqual(nearly(expected.metrics));
    for (const metric of ["meteor", "rougeL", "cider", "answerBleu"] as const)
      expect(answers.map((answer) => answer[metric])).toEqual(nearly(expected.answers[metric]));
  });
});

test("the longest common subsequence is that of the full table, across blocks", () => {
  const text = fc.array(fc.nat(3), { maxLength: 130, size: "max" });
  fc.assert(
    fc.property(text, text, (a, b) => {
      let above = Array<number>(b.length + 1).fill(0);
      for (const token of a) {
        const row = [0];
        b.forEach((other, j) => row.push(token === other ? above[j]! + 1 : Math.max(row[j]!, above[j + 1]!)));
        above = row;
      }
      expect(commonLength(a, b)).toBe(above.at(-1));
    }),
  );
});

test("any text gives finite scores in range", async () => {
  const text = fc.oneof(fc.string(), fc.string({ unit: "binary" }), fc.constantFrom("constructor __proto__ toString"));
  const pairs = fc.sample(
    fc.record({ prediction: text, references: fc.array(text, { minLength: 1, maxLength: 3 }) }),
    500,
  );
  for (const { meteor, rougeL, answerBleu, cider } of (await scoreOverlap(pairs)).answers)
    for (const score of [meteor, rougeL, answerBleu, cider / 10]) expect(score >= 0 && score < 100.001).toBe(true);
});

test("a subset pools to its own scores, but keeps the whole set's CIDEr weights", async () => {
  const pairs = pairsOf("two references");
  const { answers, metrics } = await scoreOverlap(pairs);
  const [first, second] = [poolOverlap(answers.slice(0, 21)), poolOverlap(answers.slice(21))];
  const { cider, ...alone } = (await scoreOverlap(pairs.slice(0, 21))).metrics;
  expect(first).toMatchObject(nearly(alone));
  expect(first.cider).not.toBeCloseTo(cider);
  expect((first.cider + second.cider) / 2).toBeCloseTo(metrics.cider, 9);
});

test("every metric names its variant, and scores that mislead come with a warning", async () => {
  const one = await scoreOverlap(pairsOf("one item"));
  expect(Object.keys(one.variants)).toEqual(Object.keys(one.metrics));
  expect(one.warnings).toEqual([expect.stringMatching(/CIDEr is always 0 on one answer/)]);
  const same = await scoreOverlap(["Yes.", "No."].map((prediction) => ({ prediction, references: ["yes"] })));
  expect(same.warnings).toEqual([expect.stringMatching(/CIDEr is 0.*same/)]);
  expect((await scoreOverlap(pairsOf("awkward texts"))).warnings).toEqual([expect.stringMatching(/without words/)]);
  expect((await scoreOverlap(pairsOf("one reference"))).warnings).toEqual([]);
});

// Quadratic work on any of these would outlast the test's time limit.
test.each(["the duct. ", "a,", "a", ".", " ", "<a b", "'", "\xa0", "1 "])(
  "an answer of endless %j ends",
  async (piece) => {
    const prediction = `<x ${piece.repeat(200_000 / piece.length)} hook`;
    const { metrics } = await scoreOverlap([{ prediction, references: ["hook", `${piece.repeat(5000)} hook`] }]);
    expect(metrics.rougeL).toBeGreaterThan(0);
  },
);

test.each([
  [[], /no answers/],
  [[{ prediction: null, references: ["a"] }], /prediction of answer 1 is not text/],
  [[{ prediction: "a", references: [] }], /one or more texts/],
  [[{ prediction: "a", references: "a" }], /one or more texts/],
  [[{ prediction: "a", references: ["a".repeat(1_000_001)] }], /over 1000000 characters/],
])("bad input is refused: %#", async (pairs, message) => {
  await expect(scoreOverlap(pairs as AnswerPair[])).rejects.toThrow(message);
});

test("it reports progress, and stops when aborted", async () => {
  const controller = new AbortController();
  const seen: number[] = [];
  const job = scoreOverlap(Array(2000).fill({ prediction: "a", references: ["a"] }), {
    signal: controller.signal,
    onProgress: ({ done }) => seen.push(done) === 2 && controller.abort(new Error("stopped")),
  });
  await expect(job).rejects.toThrow("stopped");
  expect(seen).toEqual([500, 1000]);
});
