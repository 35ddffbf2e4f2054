import { join } from "node:path";
import { loadSurgTemp } from "@surgkit/surgtemp";
import { openRecording } from "@surgkit/video";
import { expect, test, vi } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { readConfig } from "../src/checkpoint/read-config.js";
import { buildPrompt } from "../src/prompt/prompt.js";
import { readyEngine, tinyModel, writeFrames } from "./support.js";

const engine = await readyEngine();
const model = await loadSurgTemp({ engine, model: tinyModel("smolvlm"), cache: false });
const recording = await openRecording(writeFrames(scratchFolders()(), [0, 1, 2, 3]));

test.each([
  ["smolvlm", /User: Why\?<end_of_utterance>\nAssistant:$/],
  ["llava-original", /user\nWhy\?<\|im_end\|>\n<\|im_start\|>assistant\n$/],
])("with no video, the prompt of %s is its plain chat turn", async (name, turn) => {
  const { format, tokenizer } = await readConfig(tinyModel(name), {});
  const { beforeVideo, afterQuestion } = format.conversation;
  const text = `${beforeVideo}Why?${afterQuestion}`;
  expect(text).toMatch(turn);
  const ids = tokenizer
    .splitSpecial(text)
    .flatMap((piece) => (typeof piece === "string" ? tokenizer.encode(piece) : piece));
  expect(buildPrompt(format, tokenizer, undefined, "Why?").flat()).toEqual(ids);
});

test("a model answers with no video, says so, and leaks nothing", async () => {
  const before = engine.memory().tensors;
  const answer = await model.ask(null, "What?", { maxTokens: 3 });
  expect(answer).toMatchObject({ frames: [], tokens: { memory: 0, answer: 3 } });
  expect(answer.notices).toContain("The model was shown no video.");
  expect(engine.memory().tensors).toBe(before);
});

test("the answerer encodes a span once, and shuffling moves the pictures but not the times", async () => {
  const answerer = model.answerer({ frames: 4, topK: 2, maxTokens: 2 });
  expect(answerer.weightFiles).toEqual([join(tinyModel("smolvlm"), "model.safetensors")]);
  const encode = vi.spyOn(model, "encode");
  const ask = async (order) =>
    (await answerer.answer({ question: "What?", video: { recording, frames: recording.sample(4), order } }, {})).frames;
  const [plain, shuffled] = [await ask([0, 1, 2, 3]), await ask([2, 0, 3, 1])];
  expect(encode).toHaveBeenCalledTimes(1);
  expect(shuffled.map(({ time }) => time)).toEqual([0, 1, 2, 3]);
  expect(new Set(plain.map(({ score }) => score)).size).toBe(4);
  expect(shuffled.map(({ score }) => score)).toEqual([2, 0, 3, 1].map((frame) => plain[frame].score));
});

test("a context reaches the language model, and leaves the frames' scores alone", async () => {
  const [video, context] = [await model.encode(recording, { frames: 4 }), "Timeline: instrument: hook."];
  const ask = (question, options) => model.ask(video, question, { topK: 4, maxTokens: 2, ...options });
  const [plain, told, joined] = [await ask("What?"), await ask("What?", { context }), await ask(`${context}\nWhat?`)];
  expect(told.frames).toEqual(plain.frames);
  expect(told.frames).not.toEqual(joined.frames);
  expect(told.tokens.prompt).toBe(joined.tokens.prompt);
  expect(told).toMatchObject({ context, stopReason: "maxTokens", confidence: 0 });
});
