import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { json, run, scratch } from "./support.js";

test("cohort sums labels and predictions, marks the predicted, and writes each report", async () => {
  const folder = scratch();
  const [labels, predictions, page, table] = ["a.csv", "b.csv", "out.html", "out.csv"].map((name) =>
    join(folder, name),
  );
  writeFileSync(labels, "case,start,end,phase,surgeon\nc1,0,10,A,Ng\nc1,10,25,B,Ng\n");
  writeFileSync(predictions, "operation,start,end,phase\nc1,0,25,A\nc2,0,8,A\nc2,8,20,B\n");
  const args = ["cohort", "--labels", `table=${labels}`, "--predictions", predictions, "--by", "surgeon"];
  const [{ operations }, { stdout, stderr }] = await Promise.all([
    json([...args, "--report", page, "--report", table]),
    run(args),
  ]);
  expect(operations).toMatchObject([
    { name: "c1", seconds: { phase: { A: 10, B: 15 } }, outliers: [], predicted: false, group: "Ng" },
    { name: "c2", seconds: { phase: { A: 8, B: 12 } }, outliers: [], predicted: true },
  ]);
  expect([page, table].map((path) => existsSync(path))).toEqual([true, true]);
  expect(stdout).toContain("(partly predicted)");
  expect(stderr).toContain("has not been validated");
  const again = await run([...args, "--labels", table, "--report", table]);
  expect(again).toMatchObject({ code: 1, stderr: expect.stringContaining("is one of the inputs") });
});
