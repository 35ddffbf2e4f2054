import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createChat } from "@surgkit/chat";
import { endpointAnswerer, evaluateAnswers, predict, readPredictions } from "@surgkit/eval";
import { expect, test } from "vitest";
import { startMockChat } from "../../../tools/testing/mock-chat.js";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { bleeding, questionSet } from "./support.js";

const scratch = scratchFolders();
const questions = questionSet(scratch(), 3);
const newOut = () => join(scratch(), "answers.jsonl");

/** Says what it was shown. */
async function witness({ video }) {
  if (!video) return "nothing";
  const images = await video.images();
  return `${video.recording.path.at(-1)} at ${images.map(({ time }) => time)} shows ${images.map(({ data }) => data[1] / 60)}`;
}

test("each control changes what is shown, and each span is opened once", async () => {
  const [out, recordings] = [newOut(), []];
  const result = await predict(questions, (request) => (recordings.push(request.video?.recording), witness(request)), {
    out,
    controls: true,
  });
  expect(recordings.filter((recording, i) => recording && recording !== recordings[i - 1])).toHaveLength(3);
  expect(result).toMatchObject({ count: 6, asked: recordings.length, resumed: 0 });
  for (const { operation, prediction, controls } of (await readPredictions(out)).rows) {
    const own = operation.at(-1);
    expect(prediction).toBe(`${own} at 0,1,2,3 shows 0,1,2,3`);
    expect(controls.noVideo).toBe("nothing");
    expect(controls.otherVideo).toMatch(new RegExp(`^[^${own}] at 0,1,2,3 shows 0,1,2,3$`));
    expect(controls.shuffled).toMatch(new RegExp(`^${own} at 0,1,2,3 shows (?!0,1,2,3)`));
  }
});

test("code that reads the recording in its own order gets no shuffled control, which would shuffle nothing", async () => {
  const out = newOut();
  const { record } = await predict(questions, ({ video }) => `${video?.recording.frameCount}`, { out, controls: true });
  expect(Object.keys((await readPredictions(out)).rows[0].controls)).toEqual(["noVideo", "otherVideo"]);
  expect(record.notices).toEqual([{ text: expect.stringContaining("shuffled control was left out"), count: 6 }]);
});

test("a run that fails resumes to the same file, asking nothing twice", async () => {
  const [out, unbroken] = [newOut(), newOut()];
  const { asked } = await predict(questions, witness, { out: unbroken, controls: true });
  let calls = 0;
  const flaky = {
    name: "witness",
    answer: (request) => (++calls === 5 ? Promise.reject(new Error("Gone.")) : witness(request)),
  };
  await expect(predict(questions, flaky, { out, controls: true })).rejects.toThrow(
    /question ".*answers before it are saved. Gone./,
  );
  expect(existsSync(out)).toBe(false);
  appendFileSync(out.replace(".jsonl", ".journal"), '{"format":"surgkit-pre');
  expect(await predict(questions, flaky, { out, controls: true })).toMatchObject({ asked: asked - 4, resumed: 4 });
  expect(readFileSync(out, "utf8")).toBe(readFileSync(unbroken, "utf8"));
});

test("shards each answer a share, ask nothing twice, and write what one process would", async () => {
  const [out, alone] = [newOut(), newOut()];
  const { asked } = await predict(questions, witness, { out: alone, controls: true });
  // No reply is given until both have begun.
  const begun = new Set();
  let release;
  const together = new Promise((resolve) => (release = resolve));
  const run = (index) => {
    const answer = (request) => (begun.add(index).size === 2 && release(), together.then(() => witness(request)));
    return predict(questions, { name: "witness", answer }, { out, controls: true, shard: { index, count: 2 } });
  };
  const results = await Promise.all([0, 1].map(run));
  expect(results.map((result) => result.asked)).toEqual([Math.floor(asked / 2), Math.ceil(asked / 2)]);
  expect(readFileSync(out, "utf8")).toBe(readFileSync(alone, "utf8"));
  expect(readdirSync(dirname(out)).sort()).toEqual(["answers.journal", "answers.jsonl", "answers.run.json"]);
});

test("a shard's saved replies outlast it, and another does what it left", async () => {
  const out = newOut();
  let calls = 0;
  const dying = {
    name: "witness",
    answer: (request) => (++calls === 2 ? Promise.reject(new Error("Gone.")) : witness(request)),
  };
  await expect(predict(questions, dying, { out, shard: { index: 1, count: 2 } })).rejects.toThrow("Gone.");
  expect(await predict(questions, witness, { out, shard: { index: 0, count: 2 } })).toMatchObject({
    count: 6,
    resumed: 1,
  });
});

test("another number of shards asks nothing that was answered", async () => {
  const out = newOut();
  let calls = 0;
  const answer = (request) => (++calls === 3 ? Promise.reject(new Error("Gone.")) : witness(request));
  const run = (index, count) => predict(questions, { name: "witness", answer }, { out, shard: { index, count } });
  await expect(run(1, 2)).rejects.toThrow("Gone.");
  await run(0, 1);
  expect(calls).toBe(questions.length + 1);
});

test("a changed question or a newly excluded span is asked again, and nothing else", async () => {
  const folder = scratch();
  const [own, out] = [questionSet(folder, 2), join(folder, "answers.jsonl")];
  await predict(own, witness, { out });
  own[0].question = "Is it red?";
  writeFileSync(
    `${own[2].video}.surgkit.json`,
    JSON.stringify({ format: "surgkit-recording", version: 1, exclude: [{ from: 1, to: 2 }] }),
  );
  expect(await predict(own, witness, { out })).toMatchObject({ asked: 3, resumed: 1 });
  expect((await readPredictions(out)).rows[2].prediction).toBe("1 at 0,2,3 shows 0,2,3");
});

test("a run records its weights, and is not mixed with another model's", async () => {
  const [out, weights] = [newOut(), join(scratch(), "model.bin")];
  writeFileSync(weights, "abc");
  const model = { name: "m", answer: () => "x", weightFiles: [weights], settings: { topK: 2 } };
  const { record } = await predict(questions, model, { out });
  const sha256 = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
  expect(record).toMatchObject({
    weights: [{ file: "model.bin", sha256 }],
    settings: { topK: 2, frames: 64 },
    data: { count: 6 },
  });
  await expect(predict(questions, { ...model, settings: { topK: 3 } }, { out })).rejects.toThrow(
    "topK was 2 and is now 3",
  );
  writeFileSync(weights, "abd");
  await expect(predict(questions, model, { out })).rejects.toThrow("the weights have changed");
  expect(await predict(questions, model, { out, restart: true })).toMatchObject({ asked: 6 });
  await expect(predict(questions, model, { out: weights.replace(".bin", ".csv") })).rejects.toThrow(".jsonl");
  const foreign = newOut();
  writeFileSync(foreign, "mine");
  await expect(predict(questions, model, { out: foreign })).rejects.toThrow("not a run that can be resumed");
});

test("operations that the model has seen are refused, unless the user insists, and then the scores say so", async () => {
  const [out, model] = [newOut(), { name: "m", answer: () => "x", trainedOn: ["case1", "case9"] }];
  await expect(predict(questions, model, { out })).rejects.toMatchObject({
    code: "DATA_LEAK",
    message: expect.stringContaining('("case1")'),
  });
  await predict(questions, model, { out, allowSeen: true });
  expect((await evaluateAnswers(out)).warnings).toContain(
    'answers was trained on test operations, so its scores are too high: "case1".',
  );
});

test("a video is also known as seen by its path or its files, and a validation's gets a notice", async () => {
  const [model, { video }] = [{ name: "m", answer: () => "x" }, questions[0]];
  const unnamed = questions.map((question) => ({ ...question, operation: undefined }));
  const recognise = (side) => async (recording) => (recording.path === video ? side : undefined);
  for (const set of [questions, unnamed]) {
    for (const seen of [{ trainedOn: [video] }, { recognise: recognise("trained") }]) {
      await expect(predict(set, { ...model, ...seen }, { out: newOut() })).rejects.toThrow("trained on 1 operation");
    }
  }
  const validated = { ...model, validatedOn: ["case1"], recognise: recognise("validated") };
  const { record } = await predict(questions, validated, { out: newOut() });
  expect(record.notices).toEqual([{ text: expect.stringContaining("validated on this operation"), count: 4 }]);
});

test("a missing video or a reply that is not text stops the run by name", async () => {
  const gone = [...questions, { ...questions[0], id: "z", video: "/nowhere.mp4" }];
  await expect(predict(gone, () => expect.unreachable(), { out: newOut() })).rejects.toThrow("nowhere.mp4");
  await expect(predict(questions, () => undefined, { out: newOut() })).rejects.toThrow(/"0a".*must return text/);
});

test("an endpoint gets the frames and their times, and a cut-off reply is kept with a notice", async () => {
  await using server = await startMockChat(({ index, text, images }) => {
    if (index === 0) return { status: 429, headers: { "retry-after": "0" } };
    return text.includes("case 1") ? { content: "It is", finishReason: "length" } : `${images.length} frames`;
  });
  const chat = createChat({ baseUrl: server.baseUrl, model: "mock", apiKey: "sk-secret", cache: false });
  const out = newOut();
  const { record } = await predict(questions, endpointAnswerer(chat, { frames: 2 }), { out, controls: ["noVideo"] });
  const { rows } = await readPredictions(out);
  expect(rows[0]).toMatchObject({ prediction: "2 frames", controls: { noVideo: "0 frames" } });
  expect(rows[3].prediction).toBe("It is");
  expect(record.notices).toEqual([{ text: expect.stringContaining("cut off"), count: 1 }]);
  expect(server.requests[0].text).toMatch(/^Frame at 0\.0 s:\nFrame at 3\.0 s:\n/);
  expect(JSON.stringify(record)).not.toContain("sk-secret");
});

test("the scores tell a model that looks from one that guesses", async () => {
  const set = questionSet(scratch(), 24);
  const score = async (answer) => {
    const out = newOut();
    await predict(
      set.filter(({ label }) => label),
      { name: "m", frames: 1, answer },
      { out, controls: true, codebook: { findings: [bleeding] } },
    );
    return (await evaluateAnswers(out, { resamples: 200 })).runs[0];
  };
  const looking = await score(async ({ video }) => (video && (await video.images())[0].data[0] > 100 ? "Yes." : "No."));
  expect(looking.metrics).toMatchObject({ balancedAccuracy: 100, assessmentF1: 100 });
  expect(looking.video).toMatchObject({ effect: "helped", metric: "balancedAccuracy" });
  const guessing = await score(() => "Yes.");
  expect(guessing.video.summary).toMatch(/^The video made no difference/);
  expect(
    guessing.controls.map(({ name, metrics, sameAnswers }) => [name, metrics.balancedAccuracy, sameAnswers]),
  ).toEqual([
    ["noVideo", 50, 100],
    ["otherVideo", 50, 100],
    ["shuffled", 50, 100],
    ["majority", 50, 0],
  ]);
});

test("version 1 of a run still opens and resumes, and a later one is refused", async () => {
  const folder = scratch();
  cpSync(join(import.meta.dirname, "fixtures/run-v1"), folder, { recursive: true });
  const out = join(folder, "answers.jsonl");
  expect((await evaluateAnswers(out)).runs[0]).toMatchObject({
    count: 4,
    metrics: { assessmentAnswerRate: 0 },
    records: [{ model: "witness" }],
  });
  // It does not say which frames it saw, so only the replies without one are still good.
  const [before, scores] = [readFileSync(out, "utf8"), (await evaluateAnswers(out)).metrics];
  const kept = join(folder, "answers.earlier.jsonl");
  expect(await predict(questionSet(folder, 2), witness, { out, controls: true })).toMatchObject({
    resumed: 3,
    notices: [expect.stringContaining(`kept in ${kept}`)],
  });
  expect([readFileSync(kept, "utf8"), (await evaluateAnswers(kept)).metrics]).toEqual([before, scores]);
  const record = join(folder, "answers.run.json");
  writeFileSync(record, readFileSync(record, "utf8").replace('"version": 1', '"version": 2'));
  await expect(evaluateAnswers(out)).rejects.toThrow("Upgrade Surgkit");
});
