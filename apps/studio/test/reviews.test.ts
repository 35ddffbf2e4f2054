// The routes of Review and Compare.
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { applyReviews, readQuestionSet, readReviews, writeQuestions } from "@surgkit/datasets";
import { evaluateAnswers } from "@surgkit/eval";
import { afterAll, expect, test } from "vitest";
import { count, makeFolder, writeManifest } from "../../../packages/video/test/numbered.js";
import { ROOT } from "../../../tools/workspace.js";
import { MARKUP, ok, scratch, send, start } from "./support.js";

const folder = scratch();
const at = (name) => join(folder, name);
let made = 0;

/** Four pairs, each about one second of a recording of its own. */
async function writeSet(set, change = () => ({})) {
  const frames = await makeFolder(at(`${set}-frames`), count(4), 4 * made++);
  mkdirSync(at(`${set}/recordings`), { recursive: true });
  const video = await writeManifest(at(`${set}/recordings/case.json`), { files: [{ path: frames }] });
  const questions = count(4).map((i) => ({
    ...{ id: `${set}${i}`, video, span: { from: i, to: i + 1 }, task: i < 2 ? "TP" : "AP" },
    ...{ question: `What is in second ${i}?`, reference: `It shows ${i}.`, ...change(i) },
  }));
  await writeQuestions(at(`${set}/test.jsonl`), questions);
  return { frames, questions };
}

function writeRun(name, questions) {
  mkdirSync(join(at(name), ".."), { recursive: true });
  writeFileSync(
    at(name),
    questions.map((row) => `${JSON.stringify({ ...row, prediction: "It shows 1." })}\n`).join(""),
  );
}

const twin = { span: { from: 0, to: 1 }, reference: "it shows 0" };
const sets = {
  dispute: await writeSet("dispute"),
  late: await writeSet("late"),
  apart: await writeSet("apart"),
  blind: await writeSet("blind", (i) => [{}, twin, { reference: "It shows 0." }, {}][i]),
  scored: await writeSet("scored"),
  hidden: await writeSet("hidden"),
};
await writeQuestions(at("copy/test.jsonl"), [{ ...sets.blind.questions[0], id: "copy0" }]);
cpSync(join(ROOT, "packages/datasets/test/questions/fixtures/applied-v1"), at("old"), { recursive: true });
const studio = await start(folder, { classifier: undefined });
afterAll(() => studio.close());

const refusal = async (route, body) => (await send(studio, `api/reviews/${route}`, { body })).body.error?.message;

async function clientOf(set) {
  const queue = async () => (await ok(studio, "api/reviews/queue", { query: { set } })).pairs;
  const pairs = await queue();
  let clock = 1000;
  const body = (reviewer, i, more) => ({
    set,
    reviewer,
    id: pairs[i].id,
    version: pairs[i].version,
    at: clock++,
    ...more,
  });
  const marks = async (reviewer, mode = "rate") =>
    (await ok(studio, "api/reviews/marks", { query: { set, reviewer, mode } })).marks;
  return {
    ...{ queue, body, marks },
    change: (...given) => ok(studio, "api/reviews/changes", { body: body(...given) }),
    settle: (...given) => ok(studio, "api/reviews/settlements", { body: body(...given) }),
    show: (reviewer, i, verdicts = false) =>
      ok(studio, "api/reviews/shown", { query: { set, reviewer, id: pairs[i].id, verdicts } }),
    states: async (reviewer) => (await marks(reviewer)).map(({ state, applied }) => `${state} ${applied}`),
    apply: () => ok(studio, "api/reviews/apply", { body: { set } }),
  };
}

test("pairs keep their numbers and say where they stand, and a settlement is honoured and named", async () => {
  const { queue, body, change, settle, show, states, apply } = await clientOf("dispute");
  const numbers = async () => (await queue()).map(({ number, id }) => `${number} ${id}`);
  const before = await numbers();
  await change("A", 0, { verdict: "reject" });
  await change("A", 1, { verdict: "edit", edit: { reference: MARKUP } });
  await change("B", 1, { verdict: "reject", comment: "Wrong" });
  await change("A", 2, { verdict: "accept" });
  expect(await states("A")).toEqual(["rejected false", "disputed false", "verified false"]);
  expect(await apply()).toEqual({ verified: 1, rejected: 1, disputed: 1, golden: 0, warnings: [] });
  expect(await states("A")).toEqual(["rejected true", "disputed true", "verified true"]);
  expect(await numbers()).toEqual(before);

  const { verdicts } = (await show("C", 1, true)).others;
  expect(verdicts).toMatchObject([
    { reviewer: "A", verdict: "edit", wording: { reference: MARKUP } },
    { reviewer: "B", verdict: "reject", comment: "Wrong" },
  ]);
  const settlement = { wording: verdicts[0].wording, settles: verdicts.map(({ key }) => key), at: 5000 };
  await settle("C", 1, settlement);
  await applyReviews(at("dispute"));
  await settle("C", 1, settlement);
  for (const [reviewer, at] of [
    ["C", 4000],
    ["D", 9000],
  ])
    expect(await refusal("settlements", body(reviewer, 1, { ...settlement, wording: null, at }))).toMatch(
      /^C has settled pair 2/,
    );
  expect((await states("A"))[1]).toBe("verified true");
  expect((await readQuestionSet(at("dispute")))[0]).toMatchObject({
    reference: MARKUP,
    provenance: { reviewers: ["C"] },
  });
  expect((await show("A", 1)).others.verdicts.at(-1)).toMatchObject({ reviewer: "C", settles: true, at: 5000 });
  expect(await numbers()).toEqual(before);

  // On a device whose clock is behind, and which has seen the first settlement.
  const seen = (await show("C", 1)).others;
  await settle("C", 1, { wording: seen.original, settles: seen.verdicts.map(({ key }) => key), at: 10 });
  await settle("C", 1, settlement);
  expect(await applyReviews(at("dispute"))).toMatchObject({ verified: 2, disputed: 0 });
  expect((await readQuestionSet(at("dispute")))[0].reference).toBe("It shows 1.");
});

test("a change touches only its own parts, undoes nothing when it comes twice, and gives way to no other clock in silence", async () => {
  const { body, change, marks, apply } = await clientOf("late");
  await change("A", 0, { verdict: "edit", edit: { reference: "Nought." }, at: 30 });
  await Promise.all([change("A", 0, { ratings: { clarity: 2 }, at: 40 }), change("a", 0, { comment: "Hm", at: 20 })]);
  await apply();
  for (const late of [
    { verdict: "reject", ratings: { clarity: 5, accuracy: 4 }, at: 10 },
    { verdict: "accept", at: 30 },
  ])
    expect(await refusal("changes", body("A", 0, late))).toContain("on another device");
  await change("A", 0, { comment: "", at: 50 });
  await change("A", 0, { comment: "Hm", at: 20 });
  const [{ own, state, applied }] = await marks("A");
  expect([own.verdict, own.ratings, own.comment, state, applied]).toEqual([
    ...["edit", { accuracy: 4, clarity: 2 }, undefined],
    ...["verified", true],
  ]);

  const first = body("A", 1, { verdict: "reject" });
  await ok(studio, "api/reviews", {
    body: { set: "late", reviewer: "A", pair: sets.late.questions[1], verdict: "accept" },
  });
  expect([await refusal("changes", first), (await marks("A"))[1].state]).toEqual([expect.any(String), "verified"]);
});

test("others' verdicts are kept from a reviewer until they give theirs, and agreement counts only unaided ones", async () => {
  const { change, show, states, marks, apply } = await clientOf("apart");
  for (const i of [0, 1, 2]) await change("A", i, { verdict: "accept" });
  await apply();
  expect([await states("B"), (await show("B", 0)).others]).toEqual([Array(3).fill("hidden true"), undefined]);
  await change("B", 0, { verdict: "reject" });
  expect((await show("B", 0)).others.verdicts).toHaveLength(2);
  await change("B", 0, { verdict: "accept" });
  expect((await marks("B", "verdicts")).map(({ state }) => state)).toEqual(Array(3).fill("verified"));
  await change("B", 1, { verdict: "accept" });
  const { agreement } = await ok(studio, "api/reviews/progress", { query: { set: "apart" } });
  expect(agreement).toMatchObject([{ pairs: 1, agreed: 0 }]);
});

test("a golden answer is refused once its reference, or an equal one for that clip, has been shown anywhere", async () => {
  const { queue, body, change, show, marks } = await clientOf("blind");
  const closed = async (reviewer) => (await marks(reviewer, "golden")).flatMap(({ id, closed }) => (closed ? id : []));
  expect(JSON.stringify(await queue())).not.toContain("shows");
  await change("A", 0, { golden: "Zero.", at: 7 });
  await show("A", 0);
  await change("A", 0, { golden: "Zero.", at: 7 });
  expect(await closed("A")).toEqual(["blind0", "blind1"]);
  expect((await send(studio, "api/reviews/changes", { body: body("A", 1, { golden: "0" }) })).status).toBe(409);
  await change("A", 2, { golden: "Two." });

  await (await clientOf("copy")).show("B", 0);
  expect(await closed("B")).toEqual(["blind0", "blind1"]);

  const { id, question, reference } = sets.blind.questions[3];
  writeRun("seen.jsonl", [
    { ...sets.blind.questions[1], id: "unknown", question: "Other?" },
    { id, question, reference },
  ]);
  await ok(studio, "api/comparison", { query: { run: "seen.jsonl", reviewer: "C" } });
  expect([await closed("C"), await closed("D")]).toEqual([["blind0", "blind1", "blind3"], []]);
});

test("runs are scored by task as eval scores the reviewed set, told apart, and said to be unequal", async () => {
  const { change, apply } = await clientOf("scored");
  writeRun("big/predictions.jsonl", sets.scored.questions);
  writeRun("small/predictions.jsonl", sets.scored.questions.slice(0, 3));
  const compare = () =>
    ok(studio, "api/comparison", { query: { run: "big/predictions.jsonl", other: "small/predictions.jsonl" } });
  await change("A", 0, { verdict: "reject" });
  await change("A", 2, { verdict: "edit", edit: { reference: "It shows 1." } });
  expect((await compare()).warnings.join()).toContain("have not been applied");
  await apply();
  const { runs, rows, taskTitles, warnings } = await compare();
  const scored = await evaluateAnswers(at("big/predictions.jsonl"), { questions: at("scored/test.jsonl") });
  expect(runs[0]).toMatchObject({ label: "big", count: 3, metrics: scored.metrics });
  expect(runs[0].byTask).toEqual(
    scored.runs[0].breakdowns.task.map(({ name, count, metrics }) => ({ task: name, count, metrics })),
  );
  expect([runs[1].label, rows.map(({ id }) => id)]).toEqual(["small", ["scored1", "scored2", "scored3"]]);
  expect(taskTitles).toContainEqual(["TP", "Tool perception"]);
  expect(warnings.join()).toMatch(/big has 3, small has 2.*rejected or disputed their questions: 1/);
  expect(warnings.join()).not.toMatch(/extra id|unlike the question set/);

  const { video } = sets.late.questions[0];
  writeRun(
    "other.jsonl",
    sets.scored.questions.map((row) => ({ ...row, video })),
  );
  expect((await ok(studio, "api/comparison", { query: { run: "other.jsonl" } })).total).toBe(4);
});

test("a pair whose footage is excluded keeps its number, and its words are not sent", async () => {
  const { queue } = await clientOf("hidden");
  await writeManifest(`${sets.hidden.frames}.surgkit.json`, { exclude: [{ from: 1, to: 2 }] });
  expect((await queue())[1]).toMatchObject({ number: 2, withdrawn: true, question: "" });
  const query = { set: "hidden", reviewer: "A", id: "hidden1" };
  expect((await send(studio, "api/reviews/shown", { query })).status).toBe(410);
});

test("an earlier release's reviews open whole", async () => {
  const { marks } = await clientOf("old");
  const reviews = (await readReviews(at("old"))).filter(({ verdict }) => verdict);
  expect(reviews.length).toBeGreaterThan(0);
  for (const { reviewer, pair } of reviews)
    expect((await marks(reviewer)).find(({ id }) => id === pair.id).state).not.toMatch(/hidden|open/);
});
