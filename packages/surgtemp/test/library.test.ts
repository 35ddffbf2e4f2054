import { readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { loadSurgTemp, writeAnswerReport } from "@surgkit/surgtemp";
import { openRecording } from "@surgkit/video";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { editedModel, readyEngine, tinyModel, writeFrames } from "./support.js";

const engine = await readyEngine();
const scratch = scratchFolders();
const folder = writeFrames(scratch(), [...Array(24).keys()]);
const model = await loadSurgTemp({ engine, model: tinyModel("smolvlm"), cache: false });
const video = await model.encode(folder, { frames: 12 });
const short = { maxTokens: 6 };
const content = ({ answer, frames, tokens }) => ({ answer, frames, tokens });
const aborted = { name: "AbortError" };

test("an answer streams, names its frames, and warns that the model is untuned", async () => {
  const pieces = [];
  const result = await model.ask(video, "What?", { ...short, topK: 3, onText: (text) => pieces.push(text) });
  expect(pieces.join("")).toBe(result.answer);
  expect(result.frames.map(({ index }) => index)).toEqual([0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 23]);
  // By default, one from each third.
  expect(result.frames.flatMap(({ rank }, i) => (rank === null ? [] : Math.floor(i / 4)))).toEqual([0, 1, 2]);
  expect(result.tokens).toMatchObject({ memory: 3 * 4 * 5 + 2 * 12 - 1, answer: 6 });
  expect(result.stopReason).toBe("maxTokens");
  expect(result.notices.join("\n")).toMatch(/no surgical training[^]*cut off at the limit of 6 tokens/);
  expect(structuredClone(result)).toEqual(result);
});

test("a span and its exclusions decide which frames are sampled", async () => {
  const part = await model.encode(folder, { from: 4, to: 10, exclude: [{ from: 6, to: 8 }] });
  expect(part.frames.map(({ time }) => time)).toEqual([4, 5, 8, 9]);
  await expect(model.encode(await openRecording(folder), { from: 4 })).rejects.toThrow("to openRecording instead");
});

test("calls at once give what they give one after the other", async () => {
  const calls = [
    async () => content(await model.ask(video, "First?", short)),
    async () => (await model.encode(folder, { frames: 3 })).tokens,
    async () => content(await model.ask(structuredClone(video), "Second?", { ...short, memory: "full" })),
  ];
  const inTurn = [];
  for (const call of calls) inTurn.push(await call());
  expect(await Promise.all(calls.map((call) => call()))).toEqual(inTurn);
});

test("two models on one engine do not disturb each other", async () => {
  using other = await loadSurgTemp({ engine, model: tinyModel("smolvlm"), cache: false });
  const alone = content(await model.ask(video, "Which?", short));
  expect((await Promise.all([model, other].map((each) => each.ask(video, "Which?", short)))).map(content)).toEqual([
    alone,
    alone,
  ]);
});

test("sampling follows its seed", async () => {
  const sample = async (seed) => (await model.ask(video, "What?", { maxTokens: 12, temperature: 1, seed })).answer;
  expect(await sample(1)).toBe(await sample(1));
  expect(await sample(1)).not.toBe(await sample(2));
});

test("an abort at any stage stops the work and leaks nothing", async () => {
  const before = engine.memory().tensors;
  for (const hook of ["onProgress", "onText"]) {
    const controller = new AbortController();
    let calls = 0;
    const task = { signal: controller.signal, [hook]: () => ++calls && controller.abort() };
    await expect(model.ask(video, "What?", task)).rejects.toMatchObject(aborted);
    expect(calls).toBe(1);
  }
  const controller = new AbortController();
  const seen = [];
  const onProgress = ({ stage, done }) => stage === "Encoding frames" && seen.push(done) === 3 && controller.abort();
  await expect(model.encode(folder, { signal: controller.signal, onProgress })).rejects.toMatchObject(aborted);
  expect(seen).toEqual([0, 1, 2]);
  await expect(loadSurgTemp({ engine, model: tinyModel("smolvlm"), signal: controller.signal })).rejects.toMatchObject(
    aborted,
  );
  expect(engine.memory().tensors).toBe(before);
});

test("a call that is aborted in the queue ends at once, and those around it keep their order", async () => {
  const ended = [];
  const controller = new AbortController();
  const ask = (name, signal) =>
    model
      .ask(video, name, { ...short, signal })
      .catch(() => undefined)
      .then(() => ended.push(name));
  const calls = [ask("first"), ask("second", controller.signal), ask("third")];
  controller.abort();
  await Promise.all(calls);
  expect(ended).toEqual(["second", "first", "third"]);
});

test("200 questions, and a callback that throws, leave no tensor behind", async () => {
  const before = engine.memory().tensors;
  for (let i = 0; i < 200; i++) await model.ask(video, `Question ${i}?`, { maxTokens: 2, topK: 1 + (i % 5) });
  const onText = () => {
    throw new Error("from the callback");
  };
  await expect(model.ask(video, "What?", { onText })).rejects.toThrow("from the callback");
  expect(engine.memory().tensors).toBe(before);
});

test("disposal frees everything, and rejects what was running or comes later", async () => {
  const before = engine.memory().tensors;
  const other = await loadSurgTemp({ engine, model: tinyModel("smolvlm"), cache: false });
  await expect(other.ask(video, "What?", { onText: () => other.dispose() })).rejects.toMatchObject({
    code: "DISPOSED",
  });
  await expect(other.encode(folder)).rejects.toThrow("has been disposed");
  expect(engine.memory().tensors).toBe(before);
});

test.each([
  ["", {}, "question is empty"],
  [" \n\u200B", {}, "question is empty"],
  ["x".repeat(100_001), {}, "the limit is 100000"],
  ["What?", { topK: 0 }, "topK must be"],
  ["What?", { maxTokens: 1.5 }, "maxTokens must be"],
  ["What?", { memory: "all" }, "temp, full"],
  ["What?", { temperature: NaN }, "temperature must be"],
])("bad question or setting %# is refused", async (question, options, message) => {
  await expect(model.ask(video, question, options)).rejects.toMatchObject({
    code: "INVALID_ARGUMENT",
    message: expect.stringContaining(message),
  });
});

test("a video from another model, or a path, is refused", async () => {
  using other = await loadSurgTemp({ engine, model: tinyModel("llava-hf"), cache: false });
  await expect(other.ask(video, "What?")).rejects.toThrow("Encode it with this model");
  await expect(model.encode(undefined)).rejects.toThrow("must be a path");
  await expect(model.ask(video, ["One?", "Two?"])).rejects.toThrow("must be one string");
  await expect(model.ask(folder, "What?")).rejects.toThrow("what encode() returned");
});

test("a prompt past the context is refused with a count that fits, and an answer that reaches it says so", async () => {
  const small = editedModel(scratch(), "smolvlm", (config) => (config.text_config.max_position_embeddings = 300));
  using cramped = await loadSurgTemp({ engine, model: small, cache: false });
  const ask = async (frames, question = "What?") =>
    cramped.ask(await cramped.encode(folder, { frames }), question, { memory: "full" });
  const error = await ask(24).catch((error) => error);
  expect(error.code).toBe("CONTEXT_EXCEEDED");
  const fitting = Number(/At most (\d+) frames/.exec(error.message)[1]);
  await expect(ask(fitting + 1)).rejects.toMatchObject({ code: "CONTEXT_EXCEEDED" });
  const answer = await ask(fitting);
  expect([answer.stopReason, answer.tokens.prompt + answer.tokens.answer]).toEqual(["context", 300]);
  expect(answer.notices.at(-1)).toContain("end of the model's context");
  await expect(ask(1, "why ".repeat(400))).rejects.toThrow("Shorten the question");
});

test("bfloat16 stays close to float32", async () => {
  using rounded = await loadSurgTemp({
    engine: await readyEngine("bfloat16"),
    model: tinyModel("smolvlm"),
    cache: false,
  });
  const { frames } = await rounded.ask(await rounded.encode(folder, { frames: 12 }), "What?", short);
  const exact = await model.ask(video, "What?", short);
  expect(frames.map(({ score }) => score)).toEqual(exact.frames.map(({ score }) => expect.closeTo(score, 2)));
});

test("a report shows every frame and rank, loads nothing, and keeps a question as text", async () => {
  const path = join(scratch(), "report.html");
  const answers = [await model.ask(video, "<script>alert(1)</script>", { ...short, topK: 3 })];
  await writeAnswerReport(path, { recording: await openRecording(folder), answers });
  const page = readFileSync(path, "utf8");
  expect(page).toContain("&lt;script&gt;alert(1)");
  expect(page).not.toMatch(/<script|https?:/);
  expect(page).not.toContain(folder);
  expect(page.match(/src="data:image\/jpeg/g)).toHaveLength(12 + 3);
  expect([...page.matchAll(/class="rank">(\d)/g)].slice(0, 3).map(([, rank]) => rank)).toEqual(["1", "2", "3"]);
  for (const { score } of answers[0].frames) expect(page).toContain(score.toFixed(4));
});

test("a report states the span asked about, counts frames that it withholds, and signs no zero", async () => {
  const [path, answer] = [join(scratch(), "report.html"), await model.ask(video, "What?", { ...short, topK: 3 })];
  const answers = [{ ...answer, frames: answer.frames.map((frame) => ({ ...frame, score: -1e-6 })) }];
  const withheld = [answer.frames.find(({ rank }) => rank === 1).index];
  await writeAnswerReport(path, {
    recording: await openRecording(folder),
    answers,
    span: { from: 1, to: 5 },
    withheld,
  });
  const page = readFileSync(path, "utf8");
  expect(page).toMatch(/0:01\.0 to 0?0:05\.0 of[^]*saw 3 of 12 frames/);
  expect(page.match(/src="data:image\/jpeg/g)).toHaveLength(11 + 2);
  expect(page).not.toContain(">-0.0000<");
});

test("a report names no folder of a part or of the model, and refuses another recording", async () => {
  const manifest = join(scratch(), "operation.json");
  writeFileSync(manifest, JSON.stringify({ format: "surgkit-recording", version: 1, files: [folder] }));
  const [path, recording] = [join(scratch(), "report.html"), await openRecording(manifest)];
  const answers = [await model.ask(await model.encode(recording, { frames: 2 }), "What?", short)];
  await writeAnswerReport(path, { recording, answers });
  const page = readFileSync(path, "utf8");
  expect(page).toContain(`${basename(folder)} is a folder`);
  for (const hidden of [folder, model.name]) expect(page).not.toContain(dirname(hidden));
  const other = await openRecording(folder, { fps: 2 });
  await expect(writeAnswerReport(path, { recording: other, answers })).rejects.toThrow("are not those of");
});
