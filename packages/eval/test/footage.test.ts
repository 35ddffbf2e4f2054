// Answers and replies answer to the footage and the model that gave them.
import { cpSync, readdirSync, readFileSync, renameSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PseudonymKey } from "@surgkit/base/internal";
import { createChat } from "@surgkit/chat";
import { endpointAnswerer, evaluateAnswers, predict, readPredictions, writeEvaluation } from "@surgkit/eval";
import { changeExclusions, openRecording } from "@surgkit/video";
import { PNG } from "pngjs";
import { expect, test, vi } from "vitest";
import { startMockChat } from "../../../tools/testing/mock-chat.js";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { questionSet, writeFrames, writeRows } from "./support.js";

const scratch = scratchFolders();
const answersIn = async (out) => (await readPredictions(out)).rows.map(({ prediction }) => prediction);
const about = (video, id, span) => ({ id, video, span, question: `What is in ${id}?`, reference: "A hook." });
const reds = async ({ video }) => (await video.images()).map(({ data }) => data[0]).join();
const exclude = async (video, span) =>
  changeExclusions(await openRecording(video), (own) => ({ ...own, exclude: [span] }));
const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());

/** Every file has the same size and time, whatever its colour. */
function paint(folder, red, frames) {
  for (const frame of frames) {
    const file = join(folder, `${frame}.png`);
    const data = Buffer.alloc(8 * 8 * 4).map((_, at) => [red, frame, 0, 255][at % 4]);
    writeFileSync(file, PNG.sync.write({ width: 8, height: 8, data }, { deflateLevel: 0 }));
    utimesSync(file, 1e9, 1e9);
  }
}

test("a video that is replaced, even one frame of it at equal size and time, is answered anew, and one that is renamed is not", async () => {
  const [video, out] = [scratch(), join(scratch(), "answers.jsonl")];
  paint(video, 10, Array(200).keys());
  const run = (path) =>
    predict([about(path, "a", { from: 37, to: 39 }), about(path, "b", { from: 0, to: 2 })], reds, { out });
  await run(video);
  paint(video, 20, [38]);
  const { notices } = await run(video);
  expect([await answersIn(out), notices]).toEqual([["10,20", "10,10"], [expect.stringMatching(/^Replaced .*"a"/)]]);
  const moved = join(scratch(), "moved");
  renameSync(video, moved);
  expect(await run(moved)).toMatchObject({ asked: 0, resumed: 2, notices: [] });
  expect((await readPredictions(out)).rows[0].footage.origins).toMatchObject([
    { id: (await openRecording(moved)).sourceIds[0], pictures: [{ start: 37, end: 39 }] },
  ]);
});

test("a video that changes while the run is under way stops it, and is not answered under its old frames", async () => {
  const [video, out] = [scratch(), join(scratch(), "answers.jsonl")];
  paint(video, 10, [0, 1]);
  const questions = [about(video, "a", { from: 0, to: 1 }), about(video, "b", { from: 1, to: 2 })];
  const answer = (request) => reds(request).finally(() => paint(video, 20, [1]));
  await expect(predict(questions, { name: "reds", answer }, { out })).rejects.toThrow(
    "has changed since this run began",
  );
  await predict(questions, reds, { out });
  expect(await answersIn(out)).toEqual(["10", "20"]);
});

test("a restart asks the endpoint again, and so does the run that resumes it", async () => {
  let [served, left] = ["old", Infinity];
  await using server = await startMockChat(() => (left-- > 0 ? served : { status: 401 }));
  const [questions, cache] = [questionSet(scratch(), 2), scratch()];
  const [out, other] = ["a", "b"].map((name) => join(scratch(), `${name}.jsonl`));
  const run = (options) => {
    const chat = createChat({ baseUrl: server.baseUrl, model: "mock", cache, concurrency: 1 });
    return predict(questions, endpointAnswerer(chat), { out, controls: ["noVideo"], ...options });
  };
  expect(await run()).toMatchObject({ asked: 7 });
  expect(await run({ out: other })).toMatchObject({ asked: 0, resumed: 7 });
  [served, left] = ["new", 1];
  await expect(run({ restart: true })).rejects.toThrow("mock");
  left = Infinity;
  expect(await run()).toMatchObject({ asked: 6, resumed: 1 });
  expect(readFileSync(out, "utf8")).not.toContain('"old"');
  expect(await answersIn(out)).toEqual(["new", "new", "new", "new"]);
});

test.each(["default", "chosen"])(
  "an exclusion purges the replies about its frames from the %s cache",
  async (which) => {
    const root = scratch();
    if (which === "default") vi.stubEnv("SURGKIT_CACHE", root);
    await using server = await startMockChat(({ text }) => (text.includes("in a?") ? "A face." : "A liver."));
    const video = writeFrames(scratch(), 30);
    const chat = createChat({ baseUrl: server.baseUrl, model: "mock", cache: which === "chosen" ? root : undefined });
    const questions = [about(video, "a", { from: 0, to: 2 }), about(video, "b", { from: 2, to: 4 })];
    await predict(questions, endpointAnswerer(chat), { out: join(scratch(), "answers.jsonl") });
    const holding = (text) => filesIn(root).filter((file) => readFileSync(file, "latin1").includes(text));
    expect(holding("A face.").map((file) => statSync(file).mode & 0o777)).toEqual([0o600]);
    await exclude(video, { from: 1, to: 2 });
    expect([holding("A face.").length, holding("A liver.").length]).toEqual([0, 1]);
    vi.unstubAllEnvs();
  },
);

test("scores say which rows rest on footage that was excluded afterwards, wherever it is now, and do not quote them", async () => {
  const [video, folder] = [writeFrames(scratch(), 40), scratch()];
  const [out, report, moved] = ["answers.jsonl", "report.md", "moved"].map((name) => join(folder, name));
  const questions = [about(video, "a", { from: 0, to: 2 }), about(video, "b", { from: 2, to: 4 })];
  await predict(questions, ({ question }) => (question.includes("in a?") ? "A face." : "A liver."), { out });
  const before = await evaluateAnswers(out);
  renameSync(video, moved);
  await exclude(moved, { from: 1, to: 2 });
  const after = await evaluateAnswers(out);
  expect(after.warnings.filter((warning) => !before.warnings.includes(warning))).toEqual([
    expect.stringContaining('1 row made from footage that has been excluded or masked since: "a".'),
  ]);
  await writeEvaluation(report, after);
  expect(readFileSync(report, "utf8").match(/A face|A liver/g)).toEqual(["A liver"]);
});

test("a run of version 1 is checked through its videos' paths", async () => {
  const folder = scratch();
  cpSync(join(import.meta.dirname, "fixtures/run-v1"), folder, { recursive: true });
  await exclude(questionSet(folder, 2)[2].video, { from: 1, to: 2 });
  expect((await evaluateAnswers(join(folder, "answers.jsonl"))).warnings).toContainEqual(
    expect.stringContaining('2 rows that may have been made from footage that is now excluded: "1a", "1b".'),
  );
});

test("reasoning that was saved with an answer is not scored", async () => {
  const row = { id: "a", reference: "the hook cuts", prediction: "Perhaps a clip.\n</think>\n\nthe hook cuts" };
  const { metrics, warnings } = await evaluateAnswers(writeRows(join(scratch(), "answers.jsonl"), [row]));
  expect([metrics.rougeL, warnings.join()]).toEqual([100, expect.stringContaining("reasoning in 1 row")]);
});

test("predictions give patients and surgeons pseudonyms, once", async () => {
  const [question] = questionSet(scratch(), 1);
  const rowFor = async (own) => {
    const out = join(scratch(), "answers.jsonl");
    await predict([{ ...question, ...own }], () => "x", { out });
    return JSON.parse(readFileSync(out, "utf8"));
  };
  const { patient, surgeon, peoplePseudonyms } = await rowFor({ patient: "AB-1043", surgeon: "Dr Okafor" });
  const key = await PseudonymKey.open();
  expect([key.reveal(patient), key.reveal(surgeon)]).toEqual(["AB-1043", "Dr Okafor"]);
  expect(await rowFor({ patient, surgeon, peoplePseudonyms })).toMatchObject({ patient, surgeon });
});
