import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeEditableCsv } from "@surgkit/report/internal";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";
import * as qa from "../../src/index.js";
import { openTable } from "../../src/internal.js";
import { build, cvsSet, datasetOf, from, operationOf, range } from "./support.js";

const scratch = scratchFolders();

/** Writes a sheet, and saves it again as CSV with `entries` typed into its first rows. */
async function filled(questions, entries, { extension = "csv", golden = false } = {}) {
  const folder = scratch();
  await qa.writeReviewSheet(join(folder, `sheet.${extension}`), questions, { golden });
  const { columns, rows } = await openTable(join(folder, `sheet.${extension}`));
  const cells = [];
  for await (const row of rows) cells.push(columns.map((name, i) => entries[cells.length]?.[name] ?? row.cells[i]));
  await writeEditableCsv(join(folder, "filled.csv"), columns, cells);
  return join(folder, "filled.csv");
}

test("the sample has 1% of each task, and at least one", () => {
  const questions = range(1030).map((i) => ({ id: `q${i}`, task: i < 700 ? "TP" : i < 1000 ? "AP" : "IP" }));
  const sample = qa.sampleQuestions(questions);
  expect(["TP", "AP", "IP"].map((name) => sample.filter(({ task }) => task === name).length)).toEqual([7, 3, 1]);
  expect(qa.sampleQuestions(questions.toReversed()).toReversed()).toEqual(sample);
  expect(qa.sampleQuestions(questions, { seed: 1 })).not.toEqual(sample);
});

test.each(["csv", "xlsx"])(
  "a %s sheet verifies, corrects and rejects, and that outlasts a new build",
  async (extension) => {
    const { dataset, out, questions } = await cvsSet(scratch());
    const entries = [
      { Verdict: "Accepted", "Clinical accuracy (1-5)": "5" },
      { "Corrected answer": "Yes, it is clear." },
      { Verdict: "reject", Comment: "=1+1" },
    ];
    const sheet = await filled(questions, entries, { extension });
    for (let time = 0; time < 2; time++) {
      expect(await qa.importReviewSheet(out, sheet, { reviewer: "Dr A" })).toEqual({ saved: 3, blank: 3 });
      expect(await qa.applyReviews(out)).toEqual({ verified: 2, rejected: 1, disputed: 0, golden: 0, warnings: [] });
    }
    const applied = await qa.readQuestionSet(out);
    expect(applied[0]).toMatchObject({
      verified: true,
      label: questions[0].label,
      provenance: { reviewers: ["Dr A"] },
    });
    expect(applied[1]).toMatchObject({
      reference: "Yes, it is clear.",
      provenance: { writer: "template", edited: true },
    });
    expect(applied[1].label).toBeUndefined();
    expect((await qa.readReviews(out)).map(({ comment }) => comment)).toContain("=1+1");
    const again = (await build(dataset, out, { seed: 5 })).questions;
    expect(again.slice(0, 2)).toEqual(applied.slice(0, 2));
    expect(again).toHaveLength(5);
  },
);

test.each([
  [{ Verdict: "maybe" }, /line 2.*is not accept, edit or reject/],
  [{ Verdict: "edit" }, /has no correction/],
  [{ Verdict: "accept", "Corrected answer": "No." }, /does not go with a correction/],
  [{ "Question clarity (1-5)": "7" }, /is not from 1 to 5/],
  [{ Verdict: "accept", Answer: "Typed over." }, /Put changes under/],
  [{ Verdict: "accept", ID: "nobody" }, /is not in this set/],
])("a sheet with %j is refused whole", async (entry, message) => {
  const { out, questions } = await cvsSet(scratch());
  const sheet = await filled(questions, [entry, { Verdict: "accept" }]);
  await expect(qa.importReviewSheet(out, sheet, { reviewer: "A" })).rejects.toThrow(message);
  expect(await qa.readReviews(out)).toEqual([]);
});

test("experts answer without seeing ours, and the test file stays as it was", async () => {
  const { out, questions } = await cvsSet(scratch());
  const sheet = await filled(questions, [{ "Your answer": "No, fat still hides the duct." }], { golden: true });
  expect(readFileSync(sheet, "utf8")).not.toContain("not achieved");
  await qa.importReviewSheet(out, sheet, { reviewer: "A" });
  await qa.applyReviews(out);
  expect(await qa.readQuestions(join(out, "golden.jsonl"))).toMatchObject([
    {
      golden: true,
      reference: "No, fat still hides the duct.",
      label: questions[0].label,
      provenance: { writer: "expert" },
    },
  ]);
  expect(await qa.readQuestionSet(out)).toEqual(questions);
});

test("reviewers keep their own files; a rejection wins until it is withdrawn; rival edits verify nothing", async () => {
  const { out, questions } = await cvsSet(scratch());
  const says = (reviewer, verdicts) =>
    qa.saveReviews(
      out,
      reviewer,
      verdicts.map((verdict, i) => ({ pair: questions[i], verdict })),
    );
  await Promise.all([
    says("李", ["accept", "accept", "accept", "reject"]),
    says("王", ["accept", "accept", "reject", "reject"]),
  ]);
  expect(readdirSync(join(out, "reviews"))).toHaveLength(2);
  expect(await qa.applyReviews(out)).toMatchObject({ verified: 2, rejected: 2 });
  // Observed agreement is 3/4, and chance is 3/4 * 1/2 + 1/4 * 1/2.
  expect(qa.reviewProgress(questions, await qa.readReviews(out)).agreement).toMatchObject([
    { pairs: 4, agreed: 3, kappa: 0.5 },
  ]);

  for (const name of ["李", "王"]) {
    await says(name, ["accept", "accept", "accept", "accept"]);
    await qa.saveReviews(out, name, [{ pair: questions[0], verdict: "edit", edit: { reference: `No. ${name}` } }]);
  }
  const { warnings, ...counts } = await qa.applyReviews(out);
  expect(counts).toMatchObject({ verified: 3, rejected: 0, disputed: 1 });
  expect(warnings.join()).toContain(`agree: ${questions[0].id}.`);
  expect(existsSync(join(out, "rejected.jsonl"))).toBe(false);
});

test.each([
  [{ verdict: "accept" }, "No. First"],
  [{ verdict: "edit", edit: { reference: "No. First" } }, "No. First"],
  [{ verdict: "edit", edit: { reference: "No. Second" } }, "No. Second"],
  [{ verdict: "reject" }, undefined],
])("a correction that was applied outlasts its reviewer's next word on the pair (%#)", async (next, reference) => {
  const { out, questions } = await cvsSet(scratch());
  const [pair, edit] = [questions[0], { reference: "No. First" }];
  const applied = async () => {
    expect((await qa.applyReviews(out)).warnings).toEqual([]);
    return (await qa.readQuestionSet(out)).find(({ id }) => id === pair.id);
  };
  await qa.saveReviews(out, "A", [{ pair, verdict: "edit", edit }]);
  await qa.saveReviews(out, "B", [{ pair, verdict: "accept" }]);
  await qa.saveReviews(out, "A", [{ pair: await applied(), ...next }]);
  const settled = await applied();
  expect(settled && [settled.reference, settled.provenance.reviewers]).toEqual(reference && [reference, ["A"]]);
  expect((await qa.readReviews(out))[0]).toMatchObject({ pair: { reference: pair.reference }, edit });
});

test("opens version 1 of what a reviewer has seen, which is no review", async () => {
  const out = scratch();
  await qa.saveSeen(out, "A", ["first"]);
  const file = join(out, "reviews", readdirSync(join(out, "reviews"))[0]);
  appendFileSync(file, '{"format":"surgkit-seen","version":1,"id":"second"}\n{"form');
  expect([[...(await qa.readSeen(out, "A"))], await qa.readReviews(out)]).toEqual([["first", "second"], []]);
});

test("with templates, refinement retires a wording that was found unclear", async () => {
  const { dataset, out, questions } = await cvsSet(scratch());
  await qa.saveReviews(out, "A", [{ pair: questions[0], ratings: { clarity: 1 }, comment: "A word on a test pair." }]);
  const refined = (await build(dataset, out, { refine: true })).questions;
  expect(refined.map(({ provenance }) => provenance.wording)).not.toContain(questions[0].provenance.wording);
  expect(refined).toHaveLength(6);
  expect(readFileSync(join(out, "guidance.json"), "utf8")).not.toContain("a test pair");
});

test("opens version 1 of reviews, guidance and replies, passes over half a line, and refuses a newer version", async () => {
  const folder = scratch();
  const out = join(folder, "set");
  cpSync(join(import.meta.dirname, "fixtures/set-v1"), out, { recursive: true });
  const file = join(out, "reviews", readdirSync(join(out, "reviews"))[0]);
  appendFileSync(file, '{"format":"surgkit-rev');
  const { questions } = await build(await datasetOf(folder, operationOf(folder, "a", "h")), out);
  expect(from(questions, "action")[0]).toMatchObject({
    reference: "The hook is dissecting the cystic duct bluntly.",
    verified: true,
  });
  expect(from(questions, "phase")[0].provenance.wording).toBe("phase/3");
  writeFileSync(file, readFileSync(file, "utf8").replace('"version":1', '"version":2'));
  await expect(qa.readReviews(out)).rejects.toThrow(/Upgrade Surgkit/);
});

test("a file in the place of the reviews' folder is not taken for no reviews", async () => {
  const out = scratch();
  expect(await qa.readReviews(out)).toEqual([]);
  writeFileSync(join(out, "reviews"), "");
  await expect(qa.readReviews(out)).rejects.toThrow("is a file, not a folder");
});
