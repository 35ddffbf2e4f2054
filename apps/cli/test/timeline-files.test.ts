import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { confirmTimelines, convertTimelines } from "../src/library/convert-timelines.js";
import { json, scratch } from "./support.js";

const folder = scratch();
const at = (...names) => join(folder, ...names);

test("predictions are corrected in a spreadsheet, confirmed, and then scored against", async () => {
  const rows = ["operation,start,end,phase", "../case1,0,6,access", "../case1,6,10,closure", "case2,0,5,access"];
  writeFileSync(at("model.csv"), rows.join("\n"));
  const { timelines } = await json(["timeline", "convert", at("model.csv"), "--to", "csv", "--out", at("sheets")]);
  const [sheet] = timelines.map(({ path }) => path);
  expect([sheet, timelines[0].segments[0]]).toEqual([
    at("sheets", "_._case1.csv"),
    { task: "phase", label: "access", from: 0, to: 6, source: "predicted", confidence: 1 },
  ]);

  const again = { to: "csv", out: at("sheets") };
  await convertTimelines(at("model.csv"), again);
  writeFileSync(sheet, readFileSync(sheet, "utf8").replace(",0,6,", ",0,4,").replace(",6,10,", ",4,10,"));
  await expect(convertTimelines(at("model.csv"), again)).rejects.toThrow("--replace");

  await expect(confirmTimelines(at("sheets"), { out: at("labels") })).rejects.toThrow("--operation");
  expect(existsSync(at("labels"))).toBe(false);
  await json(["timeline", "confirm", sheet, "--out", at("labels")]);
  await expect(confirmTimelines(sheet, { out: at("labels"), to: 5 })).rejects.toThrow("would be lost");
  const { runs } = await json(["eval", at("model.csv"), "--labels", at("labels")]);
  expect(runs[0].tasks[0].timeline.accuracy.mean).toBe(80);
});
