import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { confirmTimeline, readTimelines, writeTimeline } from "@surgkit/timeline/format";
import { describe, expect, test } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";
import { instruments, phases, said } from "./support.js";

const scratch = scratchFolders();
const confirming = (timeline, label) => ({
  ...timeline,
  segments: timeline.segments.map((one) => (one.label === label ? { ...one, source: "confirmed" } : one)),
});

async function folderWith(files) {
  const folder = scratch();
  for (const [name, timelines] of Object.entries(files)) await writeTimeline(join(folder, name), timelines);
  return folder;
}

describe("labels", () => {
  test("hold nothing that is only predicted", () => {
    expect([said(phases), said(instruments), said({ ...instruments, segments: [] })]).toEqual([[], [], []]);
    expect(said(confirmTimeline(phases, { from: 2, to: 5 }))).toEqual([
      [2, 4, "access"],
      [4, 5, "dissection"],
    ]);
  });

  test("say that nothing holds only where a person watched, and no prediction is open", () => {
    expect(said(confirming(instruments, "grasper"))).toEqual([[1, 3, "grasper"]]);
    const watched = [{ from: 0, to: Infinity }];
    expect(said({ ...confirming(instruments, "grasper"), watched })).toEqual([
      [0, 1],
      [1, 3, "grasper"],
      [6, Infinity],
    ]);
    expect(said(confirmTimeline(instruments, { from: 0, to: 2 }))).toEqual([
      [0, 1],
      [1, 2, "grasper"],
    ]);
  });

  test("cover all that the model saw, once every segment is confirmed", () => {
    const expected = [
      [0, 1],
      [1, 3, "grasper"],
      [3, 4, "grasper", "hook"],
      [4, 6, "hook"],
      [6, 8],
    ];
    expect(said(confirmTimeline(instruments))).toEqual(expected);
    expect(said(confirming(confirming(instruments, "grasper"), "hook"))).toEqual(expected);
  });
});

describe("a folder", () => {
  const both = [phases, instruments];

  test("gives each task once, with its steps, and says which files are no timelines", async () => {
    const folder = await folderWith({
      "a.csv": both,
      "a.vtt": both,
      "a.html": both,
      "a.label-studio.json": both,
      "z.json": both,
    });
    writeFileSync(join(folder, "a.surgkit.json"), "{");
    writeFileSync(join(folder, "notes.csv"), "a,b\n1,2\n");
    const warnings = [];
    expect(await readTimelines(folder, { onWarning: (text) => warnings.push(text) })).toEqual(both);
    expect(warnings).toEqual([`These files are not timelines, and are not read: ${join(folder, "notes.csv")}.`]);
  });

  test("gives the copy that a person has got furthest with, or the model's own if that is asked for", async () => {
    const folder = await folderWith({
      "a.json": phases,
      "a.csv": confirming(phases, "access"),
      "a.vtt": confirmTimeline(phases),
    });
    expect((await readTimelines(folder)).map(said)).toEqual([said(confirmTimeline(phases))]);
    expect(await readTimelines(folder, { predictions: true })).toEqual([phases]);
  });

  test("names copies that disagree", async () => {
    const shorter = { ...instruments, segments: instruments.segments.slice(0, 1) };
    for (const as of [confirmTimeline, (timeline) => timeline]) {
      const folder = await folderWith({ "a.json": as(instruments), "a.csv": as(shorter) });
      await expect(readTimelines(folder)).rejects.toThrow(
        /a\.json and .*a\.csv disagree on the instrument of "case1", at 0:03/,
      );
    }
  });
});

test.each(["a.json", "a.csv", "a.vtt", "a.label-studio.json"])(
  "a person's work in %s is not written over",
  async (name) => {
    const file = join(await folderWith({ [name]: confirming(phases, "access") }), name);
    const before = readFileSync(file, "utf8");
    await expect(writeTimeline(file, phases)).rejects.toThrow("would be lost");
    expect(readFileSync(file, "utf8")).toBe(before);
    await writeTimeline(file, confirmTimeline(phases));
    await writeTimeline(file, phases, { replace: true });
    expect((await readTimelines(file)).map(said)).toEqual([[]]);
  },
);

describe("a class that a person types under truth, in a CSV of steps", () => {
  /** Says that the first second, predicted as access, was closure. */
  async function corrected(source = "predicted") {
    const folder = await folderWith({ "a.json": phases });
    const path = join(folder, "b.csv");
    await writeTimeline(path, phases, { rows: "steps" });
    const rows = readFileSync(path, "utf8").trim().replaceAll(",predicted,,", `,${source},,`).split(/\r?\n/);
    writeFileSync(path, rows.map((row, i) => `${row},${["truth", "closure"][i] ?? ""}`).join("\n"));
    return { folder, path };
  }

  test("is not written over, nor passed over for the model's copy", async () => {
    const { folder, path } = await corrected();
    await expect(writeTimeline(path, phases, { rows: "steps" })).rejects.toThrow("would be lost");
    expect((await readTimelines(folder))[0].steps[0].labels).toEqual(["closure"]);
  });

  test("keeps the prediction that it corrects from being confirmed", async () => {
    const rest = [
      [1, 4, "access"],
      [4, 8, "dissection"],
    ];
    expect(said(confirmTimeline((await readTimelines((await corrected()).path))[0]))).toEqual(rest);
    expect(said((await readTimelines((await corrected("confirmed")).path))[0])).toEqual(rest);
  });

  test("is not written over in a CSV of version 1, unless the new one has it too", async () => {
    const path = join(scratch(), "a.csv");
    const header = "operation,task,from,to,predicted,confidence,lookedAhead,truth,score:access,score:closure";
    writeFileSync(path, `${header}\n${phases.operation},phase,0,1,access,0.75,false,closure,0.75,0.25\n`);
    await expect(writeTimeline(path, phases, { rows: "steps" })).rejects.toThrow("would be lost");
    const steps = phases.steps.map((step) => ({ ...step, labels: ["closure"] }));
    await writeTimeline(path, { ...phases, steps }, { rows: "steps" });
    expect((await readTimelines(path))[0].steps).toHaveLength(steps.length);
  });

  test("is told from a truth that was written with the file, which a later run may drop", async () => {
    const path = join(scratch(), "a.csv");
    const steps = phases.steps.map((step) => ({ ...step, labels: ["closure"] }));
    await writeTimeline(path, { ...phases, steps }, { rows: "steps" });
    await writeTimeline(path, phases, { rows: "steps" });
    expect(readFileSync(path, "utf8")).not.toContain("truth");
  });
});
