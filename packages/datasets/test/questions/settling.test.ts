import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";
import * as qa from "../../src/index.js";
import { build, cvsSet } from "./support.js";

const scratch = scratchFolders();
const edit = (reference) => ({ verdict: "edit", edit: { reference } });
const standingIn = async (out) => qa.standingsOf(await qa.readStoredSet(out), await qa.readReviews(out))[0];

async function settle(out, reviewer, judgement) {
  const { original, verdicts } = await standingIn(out);
  await qa.saveReviews(out, reviewer, [{ pair: original, ...judgement, settles: verdicts.map(({ key }) => key) }]);
}

test("a settlement overrules the verdicts that its maker saw, and no later one, in every build", async () => {
  const { dataset, out, questions } = await cvsSet(scratch());
  const [pair] = questions;
  const outcome = async () => {
    const { state } = await standingIn(out);
    await qa.applyReviews(out);
    const after = await standingIn(out);
    expect([after.built.id, after.storedState, after.applied]).toEqual([pair.id, state, true]);
    return [state, after.stored.reference];
  };
  await qa.saveReviews(out, "A", [{ pair, ...edit("One.") }]);
  await qa.saveReviews(out, "B", [{ pair, ...edit("Two.") }]);
  expect(await outcome()).toEqual(["disputed", pair.reference]);
  await settle(out, "C", { verdict: "accept" });
  expect(await outcome()).toEqual(["verified", pair.reference]);
  await settle(out, "A", { verdict: "reject" });
  expect(await outcome()).toEqual(["rejected", pair.reference]);
  await settle(out, "C", edit("Three."));
  await qa.saveReviews(out, "B", [{ pair, ...edit("Two."), comment: "The same verdict" }]);
  expect(await outcome()).toEqual(["verified", "Three."]);
  expect((await build(dataset, out, { seed: 5 })).questions[0]).toMatchObject({
    reference: "Three.",
    provenance: { reviewers: ["C"] },
  });
  await qa.saveReviews(out, "D", [{ pair, verdict: "reject" }]);
  expect((await outcome())[0]).toBe("disputed");
  expect((await qa.readReviewProgress(out)).reviewers.map(({ name }) => name)).toEqual(["A", "B", "D"]);
});

test("a stored settlement still names the verdicts that it replaced", async () => {
  const out = scratch();
  cpSync(join(import.meta.dirname, "fixtures/settled-v1"), out, { recursive: true });
  expect((await standingIn(out)).verdicts.map(({ overruled }) => overruled)).toEqual([true, true, false]);
  expect(await qa.applyReviews(out)).toMatchObject({ verified: 1, disputed: 0 });
  expect([[...(await qa.readSeen(out, "C", { verdicts: true }))], [...(await qa.readSeen(out, "C"))]]).toEqual([
    ["q"],
    [],
  ]);
});

test("an answer is known from an equal one, in words or in label, for footage that overlaps", () => {
  const label = { finding: "instrument", values: ["hook"] };
  const shown = { video: "a", sourceIds: ["1"], span: { from: 2, to: 4 }, reference: "The hook.", label };
  const changes = [
    { label: undefined, reference: "the  Hook" },
    { reference: "A hook is seen." },
    { video: "copy", span: { from: 3, to: 9 } },
    { span: { from: 4, to: 6 } },
    { video: "b", sourceIds: ["2"] },
    { label: undefined, reference: "The grasper." },
  ];
  const isKnown = qa.answersKnownFrom([shown]);
  expect(changes.map((change) => isKnown({ ...shown, ...change }))).toEqual([true, true, true, false, false, false]);
});
