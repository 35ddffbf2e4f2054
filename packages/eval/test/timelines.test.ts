import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { randomUniform } from "@surgkit/base/internal";
import { openDataset, readLabels } from "@surgkit/datasets";
import {
  bootstrap,
  evaluate,
  readPredictedTimelines,
  scoreRankings,
  withoutNames,
  writeEvaluation,
} from "@surgkit/eval";
import { confirmTimeline, readTimelines, segmentsOf, STAMP, writeTimeline } from "@surgkit/timeline/format";
import { changeExclusions, openRecording, provenanceOf } from "@surgkit/video";
import { describe, expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { nearly, readFixture } from "./metrics/fixture.js";
import { writeFrames } from "./support.js";

const scratch = scratchFolders();
const { phases, tools } = readFixture(join(import.meta.dirname, "metrics"), "timelines");

/** Returns the folder. Each file is given as its lines. */
function folderOf(files) {
  const folder = scratch();
  for (const [name, lines] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), `${[lines].flat(3).join("\n")}\n`);
  }
  return folder;
}
const fileOf = (name, ...lines) => join(folderOf({ [name]: lines }), name);
const labelsOf = async (...lines) => readLabels([await openDataset("table", fileOf("labels.csv", ...lines))]);
const taskOf = async (runs, options) => (await evaluate(runs, { resamples: 100, ...options })).runs.at(-1).tasks[0];

/** A row for each second that has a class, from a letter a second. */
const spanRows = (texts) =>
  texts.flatMap((text, i) =>
    [...text].flatMap((own, at) =>
      [...own].filter((name) => name !== "-").map((name) => `case${i},${at},${at + 1},${name}`),
    ),
  );

test.each(["End", "Finish", "Stop time"])("predicted spans end at their column %s, as labels do", async (end) => {
  const labels = await labelsOf(`case,start,${end},phase`, "case1,0,250,a", "case1,250,400,b");
  const file = fileOf("run.csv", `case,start,${end},phase`, "case1,0,100,a", "case1,250,400,b");
  expect((await taskOf(file, { labels })).metrics.timelineAccuracy).toBe(62.5);
});

describe("agrees with scores taken second by second", () => {
  test("for phases, with unlabelled and unpredicted time", async () => {
    const labels = await labelsOf("operation,start,end,phase", spanRows(phases.truth));
    const file = fileOf("run.csv", "operation,start,end,phase", spanRows(phases.said));
    const { metrics, intervals, timeline } = await taskOf(file, { labels });
    expect(metrics).toEqual(nearly(phases.metrics));
    expect(Object.keys(intervals)).toEqual(Object.keys(metrics));
    const [strict, relaxed] = [metrics.timelineAccuracy, metrics.relaxedAccuracy].map((mean) => ({
      accuracy: { mean },
    }));
    expect(timeline).toMatchObject({ ...strict, strict, relaxed, segments: phases.segments });
    expect((await taskOf(file, { labels, relax: 10 })).timeline).toMatchObject({ ...relaxed, strict, relaxed });
  });

  test("for instruments, from probabilities and from spans alone", async () => {
    const labels = await labelsOf("operation,start,end,instrument", spanRows(tools.truth));
    const wide = tools.scores.map((own, i) => [
      `case${i}-tool.txt`,
      ["Frame\tx\ty\tz", own.map((row, at) => [25 * at, ...row].join("\t"))],
    ]);
    const scored = await taskOf(folderOf(Object.fromEntries(wide)), { labels, fps: 25 });
    expect(scored.metrics).toEqual(nearly({ ...tools.fromSpans, ...tools.ranking }));
    const said = tools.scores.map((own) => own.map((row) => [..."xyz"].filter((_, i) => row[i] >= 0.5)));
    const { metrics, intervals } = await taskOf(fileOf("run.csv", "operation,start,end,tool", spanRows(said)), {
      labels,
    });
    expect([metrics, Object.keys(intervals)]).toEqual([nearly(tools.fromSpans), Object.keys(metrics)]);
  });

  test("and resampling counts of many scores gives nearly the intervals of sorting them", async () => {
    const noise = randomUniform({ seed: 0, purpose: "test", step: 0 }, 60_000);
    const rows = Array.from({ length: 20_000 }, (_, i) => {
      const [operation, labels] = [i % 10, ["a", "b", "c"].filter((_, k) => i % (3 + 4 * k) === 0)];
      const scores = ["a", "b", "c"].map((name, k) => noise[3 * i + k] + (labels.includes(name) ? operation / 10 : 0));
      return { id: `${i}`, operation: `case${operation}`, labels, scores, classes: ["a", "b", "c"] };
    });
    const ranking = (own) => {
      const { meanAveragePrecision, meanAuc } = scoreRankings(own, ["a", "b", "c"]);
      return { meanAveragePrecision, meanAuc };
    };
    const { metrics, intervals } = await taskOf({ name: "run", rows });
    for (const [name, { value, interval }] of Object.entries(bootstrap(rows, ranking, { resamples: 100 }).scores)) {
      expect(metrics[name]).toBe(value);
      for (const end of ["low", "high"]) expect(Math.abs(intervals[name][end] - interval[end])).toBeLessThan(0.1);
    }
  });
});

describe("a class for each frame", async () => {
  const NAMES = ["Preparation", "Calot Dissection", "Clipping"];
  const labels = await labelsOf(
    "operation,start,end,phase",
    NAMES.map((name, i) => `video41,${40 * i},${40 * i + 40},${name}`),
  );
  /** Wrong for 12 of 120 seconds. */
  const said = Array.from({ length: 120 }, (_, second) => (second < 28 ? 0 : second < 80 ? 1 : 2));
  const frames = (fps, write) =>
    Array.from({ length: 120 * fps }, (_, frame) => write(frame, said[Math.floor(frame / fps)]));
  const word = (id) => NAMES[id].replace(" ", "");

  test.each([
    ["video41-phase.txt", ["Frame\tPhase", frames(25, (frame, id) => `${frame}\t${word(id)}`)]],
    ["video41-phase.txt", frames(1, (second, id) => `${25 * second}\t${id}`)],
    ["video-41.txt", ["Frame Phase", frames(1, (second, id) => `${second + 1} ${NAMES[id]}`)]],
    ["video41_Result_Phase.csv", frames(50, (frame, id) => `${frame},${id + 1}`)],
    ["video41", ["### Frame level recognition: ###", said.map(word).join(" ")]],
    ["VID41_pred.txt", said.map((id) => `${[2, 0, 1][id]}.000000000000000000e+00`)],
    [
      "all.csv",
      ["```csv", "video;second;pred", frames(1, (second, id) => `video41;${second};${NAMES[id].toUpperCase()}`), "```"],
    ],
    ["all.csv", ["video,start_frame,end_frame,phase", "video41,0,699,0", "video41,700,1999,1", "video41,2000,2999,2"]],
    [
      "all.csv",
      [
        "case,frame,prob_0,prob_1,prob_2",
        frames(1, (second, id) => `video41,${second},${[0, 1, 2].map((k) => (k === id ? 4 : -2))}`),
      ],
    ],
    ["all.json", JSON.stringify({ video41: said })],
  ])("is read from %s, form %#", async (name, lines) => {
    const { timeline } = await taskOf(folderOf({ [name]: lines }), { labels });
    expect([timeline.accuracy.mean, timeline.segments]).toEqual([90, { predicted: 3, true: 3 }]);
  });

  test("needs its rate where none fits the labels, and its classes where no usual order does", async () => {
    const short = fileOf("video41.txt", frames(25, (frame, id) => `${frame}\t${word(id)}`).slice(0, 2100));
    await expect(evaluate(short, { labels })).rejects.toThrow(/no usual frame rate.*--fps/);
    await expect(readPredictedTimelines(short)).rejects.toThrow("--fps");
    expect((await taskOf(short, { labels, fps: 25 })).timeline.accuracy.mean).toBe(60);

    const odd = fileOf(
      "video41.txt",
      said.map((id) => [1, 0, 2][id]),
    );
    await expect(evaluate(odd, { labels })).rejects.toThrow("--classes");
    expect((await taskOf(odd, { labels, classes: [NAMES[1], NAMES[0], NAMES[2]] })).timeline.accuracy.mean).toBe(90);
    await expect(evaluate(odd, { labels, classes: ["1=Preparation"] })).rejects.toThrow('no class "0", "2"');
  });

  test("beside its truth is a classification, though short answers stay answers", async () => {
    const rows = said.map((id, second) => [second, word(Math.floor(second / 40)), word(id)]);
    const timed = await taskOf(
      fileOf(
        "run.csv",
        "```",
        "operation,from,to,gt,pred",
        rows.map(([at, ...rest]) => `a,${at},${at + 1},${rest}`),
        "```",
      ),
    );
    expect([timed.count, timed.timeline.accuracy.mean, "meanAuc" in timed.metrics]).toEqual([120, 90, false]);
    const counted = fileOf(
      "run.csv",
      "frame,label,prediction",
      rows.map(([at, ...rest]) => `${25 * at},${rest}`),
    );
    expect((await taskOf(counted)).timeline).toMatchObject({ accuracy: { mean: 90 }, relaxed: null });
    await expect(evaluate(counted, { relax: 5 })).rejects.toThrow("--fps");
    expect(await taskOf(fileOf("run.csv", "id,y_true,y_pred", rows.map(String)))).toMatchObject({
      metrics: { top1: 90 },
      timeline: null,
    });
    for (const header of ["id,reference,prediction", "question,gt,pred"])
      expect((await evaluate(fileOf("run.csv", header, rows.map(String)))).kind).toBe("answers");
    await expect(evaluate(fileOf("run.csv", "operation,start,end,phase", "a,0,5,x"))).rejects.toThrow("--labels");
  });
});

describe("Surgkit's timelines", async () => {
  const labels = await labelsOf(
    "operation,start,end,phase,patient",
    ["Jane_Doe", "Okafor", "Rossi"].map((name) => [`${name},0,2,a,MRN${name}`, `${name},2,4,b,MRN${name}`]),
  );
  /** A letter for each second that has a step. Every step is likeliest `a`, as it may be before decoding. */
  function timelineOf(operation, text, more) {
    const steps = [...text].flatMap((label, from) =>
      label === "-" ? [] : { span: { from, to: from + 1 }, scores: { a: 0.6, b: 0.4 }, label },
    );
    const segments = segmentsOf(steps, ({ label }) => [label]);
    return {
      ...STAMP,
      operation,
      task: "phase",
      classes: ["a", "b"],
      multiLabel: false,
      steps,
      segments,
      notices: [],
      ...more,
    };
  }
  async function runOf(...timelines) {
    const folder = scratch();
    for (const timeline of timelines) await writeTimeline(join(folder, `${timeline.operation}.json`), [timeline]);
    return folder;
  }

  test("go by their segments, leave out what has no prediction, and compare with a table", async () => {
    const run = await runOf(timelineOf("Jane_Doe", "aabb"), timelineOf("Okafor", "abbb"), timelineOf("Müller", "aaaa"));
    writeFileSync(join(run, "Smith.csv"), "a,b\n");
    const table = fileOf("other.csv", "operation,start,end,phase", "jane doe,0,4,a");
    expect((await taskOf(run, { labels })).metrics).toMatchObject({ timelineAccuracy: 87.5, top1: 87.5, meanAuc: 50 });
    const evaluation = await evaluate([run, table], { labels, resamples: 100 });
    expect(evaluation.runs[1]).toMatchObject({
      ids: { missing: ["Okafor"] },
      tasks: [{ differences: { timelineAccuracy: { difference: -62.5 } } }],
    });
    expect(evaluation.warnings.join()).toMatch(
      /1 operation with no labels of it.*Of the 3 operations .* 1 has no prediction/,
    );

    const report = join(scratch(), "report.md");
    await writeEvaluation(report, evaluation);
    expect(readFileSync(report, "utf8")).toContain("Segment F1 at 50%");
    expect(readFileSync(report, "utf8") + JSON.stringify(await withoutNames(evaluation))).not.toMatch(
      /jane|okafor|rossi|müller|smith|MRN/i,
    );
  });

  test("are wrong where unknown, are not scored where there was no footage, and are refused once it is excluded", async () => {
    const frames = writeFrames(join(scratch(), "frames"), 17);
    const more = { footage: await provenanceOf(await openRecording(frames)), unknown: [{ from: 1, to: 2 }] };
    const timeline = timelineOf("Rossi", "a---", more);
    const [run, csv] = [await runOf(timeline), join(scratch(), "Rossi.csv")];
    await writeTimeline(csv, timeline);
    for (const path of [run, csv]) {
      const { runs, warnings } = await evaluate(path, { labels });
      expect(runs[0].tasks[0]).toMatchObject({
        metrics: { top1: 50 },
        timeline: { operations: [{ seconds: 2, accuracy: 50 }] },
      });
      expect(warnings.join()).toMatch(/cover 2 s that is excluded.*unknown for 1 s/);
    }
    expect((await taskOf(await runOf(timelineOf("Rossi", "a---")), { labels })).timeline.accuracy.mean).toBe(25);

    const checked = await runOf(confirmTimeline(timeline));
    await changeExclusions(await openRecording(frames), (own) => ({ ...own, exclude: [{ from: 0, to: 1 }] }));
    for (const path of [run, csv])
      await expect(evaluate(path, { labels })).rejects.toMatchObject({ code: "EXCLUDED_FOOTAGE" });
    expect(await readTimelines(checked)).toMatchObject([{ steps: [], segments: [{ source: "confirmed" }] }]);
  });

  test("are scored to their own end against a label that has none", async () => {
    const open = {
      ...labels,
      operations: [
        { ...labels.operations[0], labels: { phase: [{ span: { from: 0, to: Infinity }, labels: ["a"] }] } },
      ],
    };
    const { runs, warnings } = await evaluate(await runOf(timelineOf("Jane_Doe", "aaaab")), { labels: open });
    expect([runs[0].metrics.timelineAccuracy, warnings.join()]).toEqual([80, expect.stringContaining("has no end")]);
  });

  test("are refused for an operation that the model has seen, and are not their own truth", async () => {
    const run = await runOf(timelineOf("Rossi", "aabb", { seen: true }));
    await expect(evaluate(run, { labels })).rejects.toMatchObject({ code: "DATA_LEAK" });
    expect((await evaluate(run, { labels, allowSeen: true })).warnings.join()).toContain("flatter");
    await expect(evaluate(run)).rejects.toThrow("no true labels");
    await expect(
      openDataset("timelines", run).then((own) => evaluate(run, { labels: own, allowSeen: true })),
    ).rejects.toThrow(/confirm/);
  });
});

const data = process.env.SURGKIT_TEST_DATA;
test.skipIf(!data)("a real model's predictions for Cholec80 have their known scores", async () => {
  const labels = await openDataset("table", join(data, "cholec80-labels/phases.csv"));
  const { timeline } = await taskOf(join(data, "cholec80-labels/predicted-phases.csv"), { labels });
  expect([timeline.accuracy.mean.toFixed(2), timeline.jaccard.mean.toFixed(2)]).toEqual(["86.94", "72.08"]);
  const count = (side) => timeline.operations.slice(8).reduce((sum, { segments }) => sum + segments[side], 0);
  expect([count("predicted"), count("true")]).toEqual([1900, 219]);
});

test("a report names neither the recordings beside the labels nor a prediction that is left out", async () => {
  const rows = ["operation,start,end,phase", "case1,0,40,a", "case2,0,40,a"];
  const folder = folderOf({ "labels.csv": rows, "Petrov.mp4": [] });
  const frames = (name, count) => Array.from({ length: count }, (_, frame) => `${name},${frame},a`);
  const file = fileOf("p.csv", "video,frame,phase", frames("case1", 40), frames("case2", 200), frames("Kowalski", 9));
  const evaluation = await evaluate(file, { labels: await openDataset("table", join(folder, "labels.csv")) });
  expect(evaluation.warnings.join()).toMatch(/Petrov[^]*Kowalski/);
  const passedOn = JSON.stringify(await withoutNames(evaluation));
  expect(passedOn).toContain("Reading the labels gave 1 warning");
  expect(passedOn).not.toMatch(/Petrov|Kowalski/);
});
