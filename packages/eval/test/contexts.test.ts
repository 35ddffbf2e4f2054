import { readFileSync } from "node:fs";
import { join } from "node:path";
import { predict, readContexts, readPredictions } from "@surgkit/eval";
import { describeSpan, STAMP, writeTimeline } from "@surgkit/timeline/format";
import { openRecording, provenanceOf } from "@surgkit/video";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { H264, makeVideo, writeManifest } from "../../video/test/numbered.js";
import { questionSet, writeRows } from "./support.js";

const scratch = scratchFolders();
const questions = questionSet(scratch(), 2).filter(({ label }) => label);
const newOut = () => join(scratch(), "answers.jsonl");
const segment = (label, from, to, source = "predicted") => ({ label, span: { from, to }, confidence: 1, source });
const echo = ({ context }) => ({ answer: context ?? "nothing", confidence: 0.25 });

/** The first is found by its name. The second has a name that misleads, and is found by its footage. */
async function writeTimelines(folder, { label = "hook", source, seen } = {}) {
  const shared = { ...STAMP, task: "instrument", classes: ["clip", "hook"], multiLabel: true, steps: [], notices: [] };
  const footage = await provenanceOf(await openRecording(questions[1].video));
  await writeTimeline(join(folder, "a.json"), {
    ...shared,
    operation: "case0",
    segments: [segment(label, 0, 2, source)],
    seen,
  });
  await writeTimeline(join(folder, "b.json"), {
    ...shared,
    operation: "case7",
    segments: [segment("clip", 2, 4)],
    footage,
  });
  return folder;
}

test("a description lists what holds in the spans, and tells none from not known", () => {
  const tasks = {
    phase: { segments: [segment("Preparation", 0, 9)] },
    instrument: {
      segments: [segment("hook", 0, 3), segment("clip", 2, 4), segment("hook", 5, 6)],
      covered: [{ from: 0, to: 8 }],
    },
  };
  const at = (from, to, names) => describeSpan(tasks, [{ from, to }], names);
  expect(at(0, 9)).toBe("Timeline: instrument: clip, hook; phase: Preparation.");
  expect(at(4, 5, ["instrument", "constructor"])).toBe("Timeline: instrument: none.");
  expect(at(8, 9)).toBe("Timeline: phase: Preparation.");
  expect(at(9, 20)).toBeUndefined();
});

test("the wrong video comes with its own timeline, and no video with none", async () => {
  const [out, timelines] = [newOut(), await writeTimelines(scratch())];
  const options = { out, timelines, controls: ["noVideo", "otherVideo"] };
  const { record } = await predict(questions, echo, options);
  const [hook, clip] = ["Timeline: instrument: hook.", "Timeline: instrument: clip."];
  expect(record.settings.contextTasks).toEqual(["instrument"]);
  expect((await readPredictions(out)).rows).toMatchObject([
    { prediction: hook, context: hook, confidence: 0.25, controls: { noVideo: "nothing", otherVideo: clip } },
    { prediction: clip, context: clip, confidence: 0.25, controls: { noVideo: "nothing", otherVideo: hook } },
  ]);
  await writeTimelines(timelines, { label: "clip" });
  expect(await predict(questions, echo, options)).toMatchObject({ asked: 1 });
  expect(readFileSync(out, "utf8")).not.toContain("hook");
});

test("nothing is told of what has since been excluded", async () => {
  const folder = scratch();
  const video = await makeVideo(join(folder, "case0.mp4"), H264, { frames: 4, first: 321, rate: "1" });
  const [own, timelines] = [{ ...questions[0], video, span: undefined }, await writeTimelines(scratch())];
  expect((await readContexts(timelines, [own])).texts.get(own)).toMatch("hook");
  await writeManifest(`${video}.surgkit.json`, { exclude: [{ from: 0, to: 2 }] });
  expect((await readContexts(timelines, [own])).texts.get(own) ?? "").not.toMatch("hook");
});

test("a test of one operation takes its wrong videos from another set", async () => {
  const [out, otherVideos] = [newOut(), writeRows(join(scratch(), "others.jsonl"), [questions[1]])];
  const timelines = await writeTimelines(scratch());
  await predict([questions[0]], echo, { out, timelines, otherVideos, controls: ["otherVideo"] });
  expect((await readPredictions(out)).rows).toMatchObject([
    { controls: { otherVideo: "Timeline: instrument: clip." } },
  ]);
});

test.each([{ seen: true }, { source: "labelled" }])(
  "a timeline that gives the answer away is refused: %o",
  async (how) => {
    const options = { out: newOut(), timelines: await writeTimelines(scratch(), how) };
    await expect(predict(questions, echo, options)).rejects.toMatchObject({ code: "DATA_LEAK" });
    expect((await predict(questions, echo, { ...options, allowSeen: true })).record.seenOperations).toEqual(["case0"]);
  },
);

test("a timeline that the model needs must be there", async () => {
  const answerer = { name: "echo", answer: echo, contextTasks: ["phase"] };
  const options = { out: newOut(), timelines: await writeTimelines(scratch()) };
  await expect(predict(questions, answerer, options)).rejects.toThrow(/has no timeline of phase for .*case0/);
});
