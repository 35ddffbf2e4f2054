import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loaderNames } from "@surgkit/datasets";
import { expect, test } from "vitest";
import { json, run, scratch } from "./support.js";

test("data inspect prints the counts and writes the report", async () => {
  const folder = scratch();
  writeFileSync(
    join(folder, "video01-phase.txt"),
    "Frame\tPhase\n0\tPreparation\n1\tPreparation\n2\tClippingCutting\n",
  );
  const report = join(folder, "report.html");
  expect(await json(["data", "inspect", "cholec80", folder, "--report", report], {})).toMatchObject({
    videos: 1,
    labels: { phase: { Preparation: 2, ClippingCutting: 1 } },
    warnings: expect.arrayContaining([expect.stringContaining("video01.mp4 is missing")]),
  });
  expect(readFileSync(report, "utf8")).toContain("ClippingCutting");
});

test("its help names every loader", async () => {
  const { stdout } = await run(["data", "inspect", "--help"], {});
  expect(stdout.split(/[\s,]+/)).toEqual(expect.arrayContaining(loaderNames()));
});
