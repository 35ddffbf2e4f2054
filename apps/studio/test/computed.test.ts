// Answers that are computed from labels, through the API and the chat endpoint.
import { cpSync } from "node:fs";
import { join } from "node:path";
import OpenAI from "openai";
import { afterAll, expect, onTestFinished, test, vi } from "vitest";
import { writeFrames } from "../../../packages/videomae/test/support.js";
import { ask, childIn, drawVideo, ok, scratch, send, start, writeLabels } from "./support.js";

const [folder, names] = [scratch(), ["case", "other", "hidden", "seen"]];
for (const name of [...names, "predicted"]) await drawVideo(join(folder, `${name}.mp4`));
const labels = writeLabels(join(folder, "phases.csv"), { names });
const predictions = writeLabels(join(scratch(), "predicted.csv"), { names: ["predicted"] });
const studio = await start(folder, { labels, predictions });
afterAll(() => studio.close());

const LENGTH = "How long did dissection take?";
const MASK = { masks: [{ x: 0, y: 0, width: 4, height: 4 }] };
const about = (recording, question, more) => ask(studio, { recording, question, ...more });
const historyOf = async (recording) => (await ok(studio, "api/answers", { query: { recording } })).answers;
const onLinux = test.runIf(process.platform === "linux");

onLinux("a computed answer starts no model's process, and does not wait for a model whose queue is full", async () => {
  expect(await about("other.mp4", LENGTH)).toMatchObject({ source: "labels", value: 8 });
  expect(childIn("model")).toBeUndefined();
  const open = { recording: "other.mp4", question: "Is the duct clear during dissection?" };
  const { source, view, frames, guess } = await ask(studio, open);
  expect([source, view.spans, typeof guess]).toEqual(["none", [{ from: 8, to: 16 }], "string"]);
  expect(frames.map(({ time }) => time >= 8 && time < 16)).toEqual(Array(6).fill(true));

  const [model, leave] = [childIn("model"), new AbortController()];
  process.kill(model, "SIGSTOP");
  const waiting = Array.from({ length: 9 }, () => send(studio, "api/answers", { body: open, signal: leave.signal }));
  const left = Promise.allSettled(waiting);
  try {
    await expect.poll(async () => (await ok(studio, "api/status")).questions, { timeout: 120_000 }).toBe(9);
    expect((await about("other.mp4", "When did closure start?")).value).toBe(16);
  } finally {
    leave.abort();
    process.kill(model, "SIGKILL");
    await left;
  }
});

test("a follow-up refers to the last answer about its own recording, and labels are read as they are now", async () => {
  const first = await about("case.mp4", LENGTH);
  expect(first).toMatchObject({ value: 8, evidence: [{ from: 8, to: 16, label: "Dissection" }], frames: [] });
  await about("other.mp4", "When did preparation start?");
  expect((await about("case.mp4", "What came after that?")).value).toBe("Closure");
  writeLabels(labels, { names, greenEnds: 19 });
  expect((await about("case.mp4", LENGTH)).value).toBe(11);
  writeLabels(labels, { names });
  expect((await historyOf("case.mp4")).at(-1)).toEqual(first);
});

test("an exclusion withdraws a computed answer even outside its evidence, and a mask does not", async () => {
  const recording = "hidden.mp4";
  const whole = await about(recording, LENGTH);
  const early = await about(recording, LENGTH, { span: { from: 0, to: 12 } });
  expect(early.value).toBe(4);
  await ok(studio, "api/exclusions", { body: { recording, add: MASK } });
  expect(await historyOf(recording)).toEqual([early, whole]);
  const change = { exclude: [{ from: 20, to: 22 }] };
  await ok(studio, "api/exclusions", { body: { recording, add: change } });
  const withdrawn = await historyOf(recording);
  expect(withdrawn).toMatchObject(Array(2).fill({ withdrawn: true, source: "none", value: null, evidence: [] }));
  const report = await ok(studio, `api/answers/${whole.id}/report`, { query: { recording } });
  for (const shown of [report, JSON.stringify(withdrawn)])
    expect(shown).toMatch(/^(?![^]*Dissection)[^]*since been excluded/);

  const later = await about(recording, LENGTH);
  expect((await historyOf(recording))[0]).toEqual(later);
  await ok(studio, "api/exclusions", { body: { recording, remove: change } });
  expect(await historyOf(recording)).toEqual([later, early, whole]);
});

test("an answer from a predicted timeline is withdrawn by a mask too, even one that was declined", async () => {
  const recording = "predicted.mp4";
  expect(await about(recording, "How long was the stapler used?")).toMatchObject({ source: "none", frames: [] });
  expect(await about(recording, LENGTH)).toMatchObject({ source: "timeline", accuracy: [{ label: "Dissection" }] });
  await ok(studio, "api/exclusions", { body: { recording, add: MASK } });
  expect(await historyOf(recording)).toMatchObject(
    Array(2).fill({ withdrawn: true, answer: expect.stringContaining("masked") }),
  );
});

test("a model's words are withdrawn by an exclusion or a mask in the span that it saw", async () => {
  const recording = "seen.mp4";
  const given = await about(recording, "Is the duct clear during dissection?");
  const under = async (change) => {
    await ok(studio, "api/exclusions", { body: { recording, add: change } });
    const [{ withdrawn, guess, view, frames }] = await historyOf(recording);
    await ok(studio, "api/exclusions", { body: { recording, remove: change } });
    return [withdrawn, guess, view, frames];
  };
  const withdrawn = [true, undefined, undefined, given.frames];
  expect(await under({ exclude: [{ from: 0, to: 8 }] })).toEqual([undefined, given.guess, given.view, given.frames]);
  expect([await under({ exclude: [{ from: 8, to: 9 }] }), await under(MASK)]).toEqual([withdrawn, withdrawn]);
  expect(await historyOf(recording)).toEqual([given]);
});

test("a span without an end is said so, and a default model that cannot be had costs only its guess", async () => {
  vi.stubEnv("HF_HUB_OFFLINE", "1").stubEnv("HF_HOME", scratch()).stubEnv("HF_HUB_CACHE", scratch());
  onTestFinished(() => vi.unstubAllEnvs());
  await using bare = await start(folder, { labels, model: undefined, state: scratch() });
  const chat = async (text, url) => {
    const content = [
      { type: "text", text },
      { type: "video_url", video_url: { url } },
    ];
    return (await ok(bare, "v1/chat/completions", { body: { messages: [{ role: "user", content }] } })).surgkit;
  };
  expect(await chat(LENGTH, "case.mp4#t=10")).toMatchObject({
    value: 6,
    reading: { text: expect.stringMatching(/after 0:10\.$/) },
  });
  expect(await chat("Was a stapler used?", "case.mp4")).toMatchObject({
    source: "none",
    notices: [expect.stringContaining("could not be loaded")],
  });
});

test("the chat endpoint follows the user's earlier messages about the same recording, whole and streamed", async () => {
  const client = new OpenAI({ baseURL: `${studio.url}v1`, apiKey: "none", maxRetries: 0 });
  const user = (text, url) => ({
    role: "user",
    content: [{ type: "text", text }, ...(url ? [{ type: "video_url", video_url: { url } }] : [])],
  });
  const messages = [
    user("When did preparation start?", "case.mp4"),
    { role: "assistant", content: "How long did closure take?" },
    user(LENGTH, "other.mp4"),
    user("What came after that?", "case.mp4"),
  ];
  const { choices, surgkit, usage } = await client.chat.completions.create({ model: "surgtemp", messages });
  expect(surgkit).toMatchObject({ source: "labels", value: "Dissection" });
  expect([choices[0].message.content, choices[0].finish_reason, usage.total_tokens]).toEqual([
    surgkit.answer,
    "stop",
    0,
  ]);
  const streamed = await client.chat.completions.stream({ model: "surgtemp", messages }).finalChatCompletion();
  expect(streamed).toMatchObject({ choices: [{ message: { content: surgkit.answer } }], surgkit });
});

test("history of version 3 opens", async () => {
  const [own, fixtures] = [scratch(), join(import.meta.dirname, "fixtures")];
  cpSync(join(fixtures, "history-v3"), join(own, ".surgkit/history"), { recursive: true });
  cpSync(join(fixtures, "history-v2-frames"), join(own, "renamed"), { recursive: true });
  await using older = await start(own);
  const [answer] = (await ok(older, "api/answers", { query: { recording: "renamed" } })).answers;
  expect([answer.source, answer.value, answer.unvouched]).toEqual(["labels", 2, undefined]);
});

test("a source that is missing is said at the start, and the new fields are described", async () => {
  for (const option of ["labels", "predictions", "codebook"])
    await expect(start(folder, { [option]: join(folder, "absent.csv") })).rejects.toThrow("absent.csv");
  const { paths } = await ok(studio, "openapi.json");
  for (const route of ["/api/answers", "/v1/chat/completions"])
    expect(JSON.stringify(paths[route].post.responses)).toMatch(/"source".*"value".*"evidence".*"guess".*unverified/);
});

test("a question sees each edit that is made in the studio, and a quick job is not left on the board", async () => {
  const recording = "edited.mp4";
  await drawVideo(join(folder, recording));
  const suggested = async () => (await ok(studio, "api/questions/suggested", { query: { recording } })).questions;
  expect(await suggested()).toEqual([]);
  for (const [from, to, total] of [
    [2, 7, 5],
    [7, 24, 22],
  ]) {
    const changes = [{ task: "phase", before: [], after: [{ from, to, label: "Dissection", source: "labelled" }] }];
    await ok(studio, "api/labels", { body: { id: `an edit to ${to}`, recording, author: "Ana", changes } });
    expect(await about(recording, LENGTH, { span: { from: 2, to } })).toMatchObject({ source: "labels", value: total });
  }
  expect(await suggested()).toContain("How long did Dissection take?");
  const { id, state } = await ok(studio, "api/questions", { body: { recording, question: LENGTH } });
  const isListed = (await ok(studio, "api/jobs")).jobs.some((job) => job.id === id);
  expect(isListed).toBe(state !== "done");
  await expect.poll(async () => (await historyOf(recording))[0].id, { timeout: 120_000 }).toBe(id);
});

test("the classifier shows a sparse folder's phase as one stretch, up to an exclusion", async () => {
  const colours = Array.from({ length: 55 }, (_, i) => i % 9 === 0 && "green");
  writeFrames(join(folder, "sparse"), colours, 5000);
  await ok(studio, "api/exclusions", { body: { recording: "sparse", add: { exclude: [{ from: 36, to: 37 }] } } });
  const { result } = (await ok(studio, "api/timeline", { body: { recording: "sparse" } })).at(-1);
  expect(result.segments.map(({ label, span }) => [label, span.from])).toEqual([
    ["green", 0],
    ["green", 45],
  ]);
});
