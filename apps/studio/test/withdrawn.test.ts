// Review and Compare, once pairs have left their set, or answers rest on footage that is now excluded.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { applyReviews, writeQuestions } from "@surgkit/datasets";
import { openRecording, provenanceOf } from "@surgkit/video";
import { afterAll, expect, test } from "vitest";
import { count, makeFolder, writeManifest } from "../../../packages/video/test/numbered.js";
import { ok, scratch, start } from "./support.js";

const folder = scratch();
const studio = await start(folder, { classifier: undefined });
afterAll(() => studio.close());
const at = (name) => join(folder, name);
let made = 0;

/** Four pairs, each about one second of a recording of its own. */
async function makeSet(set) {
  const frames = await makeFolder(at(`${set}-frames`), count(4), 4 * made++);
  mkdirSync(at(`${set}/recordings`), { recursive: true });
  const video = await writeManifest(at(`${set}/recordings/case.json`), { files: [{ path: frames }] });
  const questions = count(4).map((i) => ({
    ...{ id: `q${i}`, video, span: { from: i, to: i + 1 } },
    ...{ question: `What is in second ${i}?`, reference: `It shows ${i}.` },
  }));
  await writeQuestions(at(`${set}/test.jsonl`), questions);
  const exclude = (...seconds) =>
    writeManifest(`${frames}.surgkit.json`, { exclude: seconds.map((from) => ({ from, to: from + 1 })) });
  const pairAt = (more) => ok(studio, "api/reviews/pair", { query: { set, reviewer: "A", mode: "rate", ...more } });
  const review = (i, more) => ok(studio, "api/reviews", { body: { set, reviewer: "A", pair: questions[i], ...more } });
  return { frames, questions, exclude, pairAt, review };
}

test("a review passes over withdrawn pairs in either direction, and can be finished", async () => {
  const { exclude, pairAt, review } = await makeSet("stepped");
  await exclude(0, 2);
  const idAt = async (more) => (await pairAt(more)).pair.id;
  expect([await idAt({ position: 2 }), await idAt({ position: 2, towards: "start" })]).toEqual(["q3", "q1"]);
  expect(await idAt({ position: 0, towards: "start" })).toBe("q1");
  await review(1, { verdict: "accept" });
  expect(await idAt()).toBe("q3");
  await review(3, { verdict: "accept" });
  expect(await pairAt()).toMatchObject({ pair: null, total: 4, done: 2, withdrawn: 2 });
  await exclude(0);
  expect(await idAt()).toBe("q2");
});

test("no golden answer is asked for a pair that is rejected or disputed", async () => {
  const { pairAt, review } = await makeSet("settled");
  for (const i of [0, 1]) await review(i, { verdict: "reject" });
  await review(1, { reviewer: "B", verdict: "edit", edit: { reference: "It shows one." } });
  expect(await applyReviews(at("settled"))).toMatchObject({ rejected: 1, disputed: 1 });
  expect(await pairAt({ reviewer: "C", mode: "golden" })).toMatchObject({ total: 2 });
  expect(await pairAt({ reviewer: "B" })).toMatchObject({ total: 4 });
});

test("an answer is not quoted in a comparison for as long as its footage is excluded", async () => {
  const { frames, questions, exclude } = await makeSet("compared");
  const recording = await openRecording(frames);
  const rows = [];
  for (const [i, question] of questions.entries())
    rows.push({ ...question, prediction: "It shows.", footage: await provenanceOf(recording, recording.at([i])) });
  writeFileSync(at("run.jsonl"), rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
  writeFileSync(at("bare.jsonl"), rows.map((row) => `${JSON.stringify({ ...row, footage: undefined })}\n`).join(""));
  const shown = async (query = { run: "run.jsonl" }) => {
    const { rows, warnings } = await ok(studio, "api/comparison", { query: { ...query, order: "file" } });
    return [rows.map(({ id }) => id).join(), warnings.join().includes("excluded or masked")];
  };
  writeFileSync(at("numbered.jsonl"), rows.map((row, id) => `${JSON.stringify({ ...row, id })}\n`).join(""));
  expect(await shown()).toEqual(["q0,q1,q2,q3", false]);
  expect(await shown({ run: "numbered.jsonl" })).toEqual(["0,1,2,3", false]);
  await exclude(1, 2);
  expect(await shown({ run: "numbered.jsonl" })).toEqual(["0,3", true]);
  expect(await shown()).toEqual(["q0,q3", true]);
  expect(await shown({ run: "bare.jsonl", other: "run.jsonl" })).toEqual(["q0,q3", true]);
  await exclude(2);
  expect(await shown()).toEqual(["q0,q1,q3", true]);
});
