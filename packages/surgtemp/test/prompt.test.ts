import { ModelFiles } from "@surgkit/core/weights";
import fc from "fast-check";
import { expect, test } from "vitest";
import { LLAVA_CONVERSATION } from "../src/prompt/conversation.js";
import { buildPrompt } from "../src/prompt/prompt.js";
import { hoursMinutesAndSeconds, inWords, minutesAndSeconds, twoDecimals } from "../src/prompt/python-format.js";
import { TextStream } from "../src/prompt/text-stream.js";
import { Tokenizer } from "../src/prompt/tokenizer.js";
import { fixture, readJson, tinyModel } from "./support.js";

const tokenizer = await Tokenizer.load(await ModelFiles.open(tinyModel("llava-hf")), "<|im_end|>");
const special = readJson(tinyModel("llava-hf/tokenizer.json")).added_tokens;
const tricky = [
  ...special.map(({ content }) => content),
  "{{ 7 * 7 }}",
  "<question>",
  "$&",
  "<|im_",
  "end|>",
  "\n",
  " ",
];
const texts = fc
  .array(fc.oneof(fc.constantFrom(...tricky), fc.string({ unit: "grapheme" })))
  .map((parts) => parts.join(""));

test("a question stays text, whatever it spells", () => {
  const layout = { duration: 1, sampledTimes: [0], shownTimes: [0], rowsPerFrame: 4, rows: 5 };
  const idsFor = (question) =>
    buildPrompt({ media: "llava", conversation: LLAVA_CONVERSATION }, tokenizer, layout, question).flat();
  const structure = (ids) => ids.filter((id) => id.rows || special.some((token) => token.id === id));
  fc.assert(
    fc.property(texts, (question) => {
      const ids = idsFor(question);
      expect(structure(ids)).toEqual(structure(idsFor("Why?")));
      expect(tokenizer.decode(ids.filter((id) => !id.rows))).toContain(`this video.\n${question}\nassistant`);
    }),
  );
});

test("streamed pieces add up to the answer, and split no character", () => {
  fc.assert(
    fc.property(texts, (text) => {
      const pieces = [];
      const stream = new TextStream(
        (ids) => tokenizer.decode(ids),
        (piece) => pieces.push(piece),
      );
      for (const id of tokenizer.encode(text)) stream.push(id);
      stream.flush();
      expect([pieces.join(""), stream.text]).toEqual([text.trim(), text.trim()]);
    }),
  );
});

test("both end tokens stop an answer", () => {
  expect(special.filter(({ id }) => tokenizer.endsAnswer(id)).map(({ content }) => content)).toEqual([
    "<|endoftext|>",
    "<|im_end|>",
  ]);
});

test("counts are spelt as num2words spells them", () => {
  for (const [count, words] of Object.entries(readJson(fixture("numbers.json"))))
    expect(inWords(Number(count))).toBe(words);
});

test("times are written as Python writes them", () => {
  expect([0.125, 0.375, 0.625, 0.875, 2.675, 100.125].map(twoDecimals)).toEqual([
    "0.12",
    "0.38",
    "0.62",
    "0.88",
    "2.67",
    "100.12",
  ]);
  expect([minutesAndSeconds(6005.9), hoursMinutesAndSeconds(6005.9)]).toEqual(["100:05", "1:40:05"]);
});
