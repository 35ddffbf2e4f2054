import { readFileSync } from "node:fs";
import { join } from "node:path";
import { formatInspection, inspectDataset, openDataset, writeInspectionReport } from "@surgkit/datasets";
import { expect, test } from "vitest";
import { labelsAt, labelsOfTables, show } from "../labels/support.js";
import { layout, lines } from "../loaders/support.js";

const { tasks } = JSON.parse(readFileSync(join(import.meta.dirname, "fixtures/agreement.json"), "utf8"));

test.each(["phase", "instrument"])("the agreement on %s is scikit-learn's and statsmodels's", async (task) => {
  const { operations, expected } = tasks[task];
  const rows = operations.flatMap((byAnnotator, i) =>
    Object.entries(byAnnotator).flatMap(([name, spans]) => spans.map((span) => [`case${i}`, name, ...span].join())),
  );
  const folder = layout({ "t.csv": lines(`video,annotator,start,end,${task}`, ...rows) });
  const inspection = await inspectDataset(await openDataset("table", join(folder, "t.csv")));
  const close = (value) => expect.closeTo(value, 10);
  expect(inspection.tasks[task].agreement).toMatchObject({
    annotators: ["A", "B", "C"],
    operations: 2,
    seconds: expected.seconds,
    share: close(expected.pairs.reduce((sum, { share }) => sum + share, 0) / 3),
    kappa: close(expected.kappa),
    pairs: expected.pairs.map(({ annotators, share, kappa }) => ({
      annotators,
      share: close(share),
      kappa: close(kappa),
    })),
  });
  await writeInspectionReport(join(folder, "page.html"), inspection);
  for (const text of [formatInspection(inspection), readFileSync(join(folder, "page.html"), "utf8")])
    expect(text).toMatch(new RegExp(`Fleiss[^]*${expected.kappa.toFixed(3)}`));
});

test("each moment takes the majority, a gap is a vote, and a tie is unlabelled", async () => {
  const rows = ["A,0,10,a", "A,10,30,b", "B,0,12,a", "B,16,20,b", "C,0,14,c", "C,16,20,b"];
  const set = await labelsOfTables(["video,annotator,start,end,phase", ...rows.map((row) => `v,${row}`)]);
  expect(show(set.operations[0].labels.phase)).toEqual(["0-10 a", "16-30 b"]);
  expect(set.warnings.join()).toContain("The annotators of phase tie, as in v from 0:00:10 to 0:00:12");
});

test("where several classes may hold, each has its own majority", async () => {
  const table = (...rows) => ["video,annotator,start,end,tool", ...rows.map((row) => `v,${row}`)];
  const spans = async (...rows) => show((await labelsOfTables(table(...rows))).operations[0].labels.instrument);
  expect(await spans("A,2,6,x", "B,4,6,x")).toEqual(["0-2", "4-6 x", "6-Infinity"]);
  expect(await spans("A,2,6,x", "B,4,6,x", "C,0,9,y")).toEqual(["0-4", "4-6 x", "6-Infinity"]);
  expect(await spans("A,0,6,x", "B,0,6,y", "C,0,6,z")).toEqual(["0-Infinity"]);
});

const data = process.env.SURGKIT_TEST_DATA;

test.skipIf(!data)("three people's steps of a myotomy, as Anvil wrote them", async () => {
  const { operations } = await labelsAt("anvil", data, "anvil");
  expect(show(operations[0].labels.step)).toEqual([
    "725-744 submuc_inject",
    "812-896 muc_incis",
    "906-3127 tunnel",
    "3211-3810 myotomy",
    "3973-4333 mucos_close",
  ]);
  const { pairs } = (await inspectDataset(await openDataset("anvil", join(data, "anvil")))).tasks.step.agreement;
  // As make_agreement.py prints them.
  expect(pairs.map(({ kappa }) => kappa.toFixed(6)).sort()).toEqual(["0.859859", "0.900478", "0.950881"]);
});
