import { cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";
import * as qa from "../../src/index.js";
import { resolveReviews } from "../../src/questions/review/apply.js";
import { build, cvsSet, datasetOf, from, operationOf } from "./support.js";

const scratch = scratchFolders();

const REJECT = { verdict: "reject" };
const ACCEPT = { verdict: "accept" };
const edit = (reference) => ({ verdict: "edit", edit: { reference } });
const find = async (out, { id }, options) => (await qa.readQuestionSet(out, options)).find((pair) => pair.id === id);

/** Gives each review of the pair as the set then shows it, and applies it. */
async function play(out, pair, steps) {
  let applied;
  for (const [reviewer, word] of steps) {
    await qa.saveReviews(out, reviewer, [{ pair: await find(out, pair, { rejected: true }), ...word }]);
    applied = await qa.applyReviews(out);
  }
  return applied;
}

test.each([
  [ACCEPT, "No. Better"],
  [edit("No. Better"), "No. Better"],
  [REJECT, undefined],
])("a pair that one corrects and another rejects stays out until the second says %j", async (word, reference) => {
  const { dataset, out, questions } = await cvsSet(scratch());
  const [pair] = questions;
  await qa.saveReviews(out, "A", [{ pair, ...edit("No. Better") }]);
  await qa.saveReviews(out, "B", [{ pair, ...REJECT }]);
  const applied = await qa.applyReviews(out);
  expect(applied).toMatchObject({
    verified: 0,
    rejected: 0,
    disputed: 1,
    warnings: [expect.stringContaining(pair.id)],
  });
  expect((await build(dataset, out, { seed: 5 })).questions).toHaveLength(5);
  const progress = qa.reviewProgress(await qa.readQuestionSet(out, { rejected: true }), await qa.readReviews(out));
  expect(progress.disputed).toEqual([pair.id]);

  await play(out, pair, [["B", word]]);
  expect((await find(out, pair))?.reference).toBe(reference);
  expect(existsSync(join(out, "disputed.jsonl"))).toBe(!reference);
});

test("a third word does not bring back a rejected pair, and two who undo each other are in dispute", async () => {
  const { dataset, out, questions } = await cvsSet(scratch());
  const [first, second, third] = questions;
  await play(out, first, [
    ["B", REJECT],
    ["C", edit(`${first.reference} Sadly.`)],
  ]);
  await play(out, second, [
    ["A", edit("Yes.")],
    ["B", edit(second.reference)],
  ]);
  await play(out, third, [["B", REJECT]]);
  await build(dataset, out, { seed: 5 });
  expect(await play(out, third, [["C", ACCEPT]])).toMatchObject({ verified: 0, rejected: 1, disputed: 2 });
});

test("a correction that is taken back gives the pair its label and support again", async () => {
  const folder = scratch();
  const out = join(folder, "set");
  const dataset = await datasetOf(folder, operationOf(folder, "a", "h h g g g g h h"));
  const pair = from((await build(dataset, out, { window: 4 })).questions, "presence").find(({ support }) => support);
  await play(out, pair, [["A", edit("It is hard to say.")]]);
  expect(await find(out, pair)).not.toHaveProperty("label");
  await play(out, pair, [["A", edit(pair.reference)]]);
  expect(await find(out, pair)).toEqual({
    ...pair,
    verified: true,
    provenance: { ...pair.provenance, reviewers: ["A"] },
  });
});

test("a golden answer counts only while its pair is in the set", async () => {
  const { out, questions } = await cvsSet(scratch());
  const withheld = await play(out, questions[0], [
    ["B", REJECT],
    ["A", { golden: "No." }],
  ]);
  expect(withheld).toMatchObject({ golden: 0, warnings: [expect.stringContaining("Golden answers to rejected")] });
  expect(await play(out, questions[0], [["B", ACCEPT]])).toMatchObject({ golden: 1, warnings: [] });
});

test("an LLM's new try escapes a rejection, but not a dispute, and gets no answer to the rejected question", () => {
  const tried = (question) => ({ id: "a", part: "test", question, reference: "A", provenance: { writer: "llm" } });
  const [before, now] = [tried("Old?"), tried("New?")];
  const reviews = [
    { reviewer: "B", pair: before, ...REJECT },
    { reviewer: "C", pair: before, golden: "Mine." },
  ];
  expect(resolveReviews([now], reviews, [])).toMatchObject({ kept: [now], golden: [] });
  expect(resolveReviews([now], [...reviews, { reviewer: "A", pair: now, ...ACCEPT }], []).kept[0].verified).toBe(true);
  expect(resolveReviews([now], [...reviews, { reviewer: "A", pair: before, ...edit("B") }], []).disputed).toHaveLength(
    1,
  );
});

test("a set depends on its reviews alone, and not on when it was built or they were applied", async () => {
  const { dataset, out: fresh, questions } = await cvsSet(scratch());
  const pairs = questions.slice(0, 2);
  const words = [ACCEPT, REJECT, edit("Yes."), edit("No. Other"), "undo", { golden: "No." }];
  const review = fc.record({
    reviewer: fc.constantFrom("A", "a ", "B", "C"),
    pair: fc.constantFrom(...pairs),
    word: fc.constantFrom(...words),
    fromOldSheet: fc.boolean(),
    then: fc.constantFrom("nothing", "apply", "apply", "apply", "build"),
  });
  const filesOf = (out) =>
    ["test", "rejected", "disputed", "golden"]
      .map((name) => join(out, `${name}.jsonl`))
      .map((file) => existsSync(file) && readFileSync(file, "utf8"));
  await fc.assert(
    fc.asyncProperty(fc.array(review, { minLength: 3, maxLength: 8 }), async (history) => {
      const [out, other] = [`${fresh}-played`, `${fresh}-other`];
      for (const folder of [out, other]) rmSync(folder, { recursive: true, force: true });
      for (const folder of [out, other]) cpSync(fresh, folder, { recursive: true });
      for (const { reviewer, pair, word, fromOldSheet, then } of history) {
        const shown = fromOldSheet ? pair : await find(out, pair, { rejected: true });
        await qa.saveReviews(out, reviewer, [{ pair: shown, ...(word === "undo" ? edit(pair.reference) : word) }]);
        if (then !== "nothing") await (then === "apply" ? qa.applyReviews(out) : build(dataset, out));
      }
      await qa.applyReviews(out);
      cpSync(join(out, "reviews"), join(other, "reviews"), { recursive: true });
      await build(dataset, other);
      expect(filesOf(out)).toEqual(filesOf(other));

      const rejections = (await qa.readReviews(out)).filter(({ verdict }) => verdict === "reject");
      const shown = [...(await qa.readQuestionSet(out)).map(({ id }) => id), filesOf(out)[3]].join();
      for (const { pair } of rejections) expect(shown).not.toContain(pair.id);
    }),
    { seed: 1, numRuns: 15 },
  );
}, 60_000);

test("a reviewer is one person in any letter case, spacing or Unicode form, and a doubt is named", async () => {
  const { out, questions } = await cvsSet(scratch());
  const steps = ["Dr. Müller", "dr  mu\u0308ller", "ＤＲ MÜLLER"].map((name, i) => [name, i < 2 ? REJECT : ACCEPT]);
  expect(await play(out, questions[0], steps)).toMatchObject({ verified: 1, warnings: [] });
  expect(await qa.readReviews(out, { reviewer: "DR MÜLLER" })).toMatchObject([{ reviewer: "Dr. Müller" }]);
  await qa.saveSeen(out, "李 Ming", ["first"]);
  expect([...(await qa.readSeen(out, "李  ming"))]).toEqual(["first"]);
  const { warnings } = await play(out, questions[0], [["DrMüller", ACCEPT]]);
  expect(warnings).toEqual([expect.stringContaining('may be one: "DrMüller" and "Dr. Müller"')]);
});

test("version 1 of a set with applied reviews opens, and applying them again mends it", async () => {
  const out = scratch();
  cpSync(join(import.meta.dirname, "fixtures/applied-v1"), out, { recursive: true });
  const [disputed, undone, corrected, accepted, , torn] = await qa.readQuestionSet(out, { rejected: true });
  expect(await qa.applyReviews(out)).toMatchObject({ verified: 3, rejected: 2, disputed: 1, golden: 0 });
  expect(await find(out, disputed)).toBeUndefined();
  expect(await find(out, undone)).toMatchObject({ reference: undone.reference, label: { values: ["not achieved"] } });
  expect(await find(out, corrected)).toEqual(corrected);
  expect((await find(out, accepted)).provenance.reviewers).toEqual(["Dr A"]);
  expect([...(await qa.readSeen(out, "Dr. a"))]).toEqual([accepted.id]);

  // One person rejected and accepted this under two spellings. Their next word replaces both.
  expect(await play(out, torn, [["DR A", ACCEPT]])).toMatchObject({ verified: 4, rejected: 1 });
  expect(await play(out, corrected, [["Dr A", edit("No, not achieved.")]])).toMatchObject({ verified: 4 });
  expect(await find(out, corrected)).toHaveProperty("label");
});
