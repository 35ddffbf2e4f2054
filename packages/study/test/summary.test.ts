import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { findRecordings, openStudy, writeSummary } from "@surgkit/study";
import { STAMP, writeTimeline } from "@surgkit/timeline/format";
import { openRecording } from "@surgkit/video";
import fc from "fast-check";
import { expect, test } from "vitest";
import { executablePath, launch } from "../../../apps/studio/test/browser.js";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { framesAt, H264, makeVideo, pixelAt, readNumber, writeManifest } from "../../video/test/numbered.js";

const scratch = scratchFolders();

/** Rows are `[operation, start, end, phase, instrument, event]`. */
function tableOf(rows, folder = scratch()) {
  const path = join(folder, "labels.csv");
  const all = [["operation", "start", "end", "phase", "instrument", "event"], ...rows];
  const cells = (row) => Array.from({ length: 6 }, (_, i) => `"${String(row[i] ?? "").replaceAll('"', '""')}"`);
  writeFileSync(path, all.map(cells).join("\n"));
  return path;
}

const summaryOf = async (labels, name = "a") => (await openStudy([], { labels })).summary(name);
const textsIn = ({ sentences }, section) => sentences.filter((own) => own.section === section).map(({ text }) => text);

test("it tells phases with what was in them, events, and absence only over the time that was watched", async () => {
  const summary = await summaryOf(
    tableOf([
      ["a", 0, 70, "Preparation"],
      ["a", 70, 200, "ClippingCutting"],
      ["a", 230, 300, "constructor"],
      ["a", 60, 100, "", "Hook"],
      ["a", 90, 95, "", "", "Bleeding"],
      ["b", 0, 10, "", "Scissors"],
    ]),
  );
  expect(textsIn(summary, "course")).toEqual([
    "Preparation took 1 min 10 s, from 0:00 to 1:10.",
    "During preparation, the hook was seen for 10 s.",
    "Clipping and cutting took at least 2 min 10 s, from 1:10 to 3:20.",
    "During 2 min 10 s of clipping and cutting, the hook was seen for 30 s.",
    "During 2 min 10 s of clipping and cutting, bleeding was seen for 5 s.",
    "Constructor took at least 1 min 10 s, from 3:50 to 5:00.",
  ]);
  expect(textsIn(summary, "instruments").at(-1)).toBe("The labels show no scissors at any time.");
  expect(textsIn(summary, "events")).toEqual(["Bleeding was seen for 5 s, from 1:30 to 1:35."]);
  expect(summary.sentences.at(-1)).toMatchObject({ section: "gaps", evidence: [{ from: 200, to: 230 }] });
  expect([textsIn(summary, "unusual"), summary.notices]).toEqual([[], [expect.stringContaining("not compared")]]);
});

test("the citations are exactly the seconds that a plain tally gives", async () => {
  const seconds = fc.array(fc.record({ phase: fc.constantFrom("p", "q", "r", ""), hook: fc.boolean() }), {
    maxLength: 30,
  });
  const citedIn = (evidence) =>
    evidence.flatMap(({ from, to }) => Array.from({ length: to - from }, (_, i) => from + i));
  const folder = scratch();
  await fc.assert(
    fc.asyncProperty(seconds, async (rest) => {
      const all = [{ phase: "p", hook: true }, ...rest];
      const rows = all.flatMap(({ phase, hook }, at) => [
        ...(phase ? [["a", at, at + 1, phase]] : []),
        ...(hook ? [["a", at, at + 1, "", "hook"]] : []),
      ]);
      const { sentences } = await summaryOf(tableOf(rows, folder));
      expect(sentences.filter(({ evidence }) => evidence.length === 0)).toEqual([]);
      const check = (start, holds) => {
        const [found, wanted] = [
          sentences.find(({ text }) => new RegExp(`^${start}`).test(text)),
          all.flatMap((own, at) => (holds(own) ? at : [])),
        ];
        expect(citedIn(found?.evidence ?? [])).toEqual(wanted);
        if (found) expect(found.text).toMatch(new RegExp(`(for|took) (at least )?${wanted.length} s`));
      };
      check("The hook", ({ hook }) => hook);
      for (const label of "pqr") {
        check(`${label.toUpperCase()} took`, ({ phase }) => phase === label);
        check(`During (\\d+ s of )?${label},`, ({ phase, hook }) => hook && phase === label);
      }
    }),
    { numRuns: 25 },
  );
});

test("it cites what is unusual, in a cohort that is large enough", async () => {
  const rows = [..."abcdefgh"].flatMap((name, i) => {
    const end = name === "a" ? 1000 : 300 + i;
    return [
      [name, 0, 100 + i, "Access"],
      [name, 100 + i, end, "MainPart"],
    ];
  });
  const [labels, unusual] = [tableOf(rows), (own) => own.text.includes("was long")];
  expect((await summaryOf(labels)).sentences.filter(unusual)).toMatchObject([
    { text: expect.stringMatching(/^Main part was long: 15 min, 4.5 times/), evidence: [{ from: 100, to: 1000 }] },
    { text: expect.stringMatching(/^The operation/), evidence: [{ from: 0, to: 1000 }] },
  ]);
  expect((await summaryOf(labels, "b")).sentences.filter(unusual)).toEqual([]);
});

test("a finding that rests on doubtful predictions is named without its figures", async () => {
  const rows = [..."bcdefgh"].flatMap((name, i) => [
    [name, 0, 100 + i, "Access"],
    [name, 100 + i, 300 + i, "Closure"],
  ]);
  const flickers = Array.from({ length: 200 }, (_, i) => ["a", 600 + 4 * i, 604 + 4 * i, i % 9 ? "Closure" : "Access"]);
  const predictions = tableOf([
    ...rows,
    ["a", 0, 100, "Access"],
    ["a", 100, 600, "Closure"],
    ...flickers.map(([name, from, to, phase], i) => [name, from, to - (i % 2), phase]),
  ]);
  expect(textsIn(await (await openStudy([], { predictions })).summary("a"), "unusual")).toContain(
    "The model's prediction is too unsure to say whether closure was long.",
  );
});

test("a path that is not there is said to be taken as a name", async () => {
  const labels = tableOf([["a", 0, 9, "Access"]]);
  expect((await summaryOf(labels, "elsewhere/a.mp4")).warnings).toEqual([expect.stringContaining("There is no file")]);
  expect((await summaryOf(labels, "a")).warnings).toEqual([]);
});

test("a prediction says so with its accuracy, and what the model is unsure or often wrong about is not stated", async () => {
  const folder = scratch();
  const scores = { hook: [91, 82], clipper: [90, 90], bag: [20, 90], scissors: [70, 75], access: [99, 98] };
  const timelineOf = (task, classes, segments) => ({
    ...{ ...STAMP, operation: "a", task, classes, multiLabel: task === "instrument", steps: [], notices: [] },
    covered: [{ from: 0, to: 100 }],
    segments: segments.map(([label, from, to, confidence]) => ({
      label,
      span: { from, to },
      confidence,
      source: "predicted",
    })),
    validation: {
      ...{ operations: 9, accuracy: 90, balancedAccuracy: 80 },
      classes: Object.fromEntries(
        classes.map((name) => [name, { seconds: 9, precision: scores[name][0], recall: scores[name][1] }]),
      ),
    },
  });
  await writeTimeline(join(folder, "a.json"), [
    timelineOf("phase", ["access"], [["access", 0, 100, 0.9]]),
    timelineOf(
      "instrument",
      ["hook", "clipper", "bag", "scissors"],
      [
        ["hook", 0, 40, 0.9],
        ["clipper", 50, 60, 0.55],
        ["bag", 70, 90, 0.9],
      ],
    ),
  ]);
  // The model never met a stapler, so it does not deny one.
  const summary = await summaryOf([folder, tableOf([["b", 0, 9, "", "stapler"]])]);
  expect(textsIn(summary, "instruments")).toEqual([
    "The model predicts the hook for 40 s, from 0:00 to 0:40 (validated precision 91% and recall 82%).",
    "The model predicts no scissors at any time (validated precision 70% and recall 75%).",
  ]);
  expect(textsIn(summary, "gaps")).toEqual([
    expect.stringMatching(/uncertain.*the clipper/),
    expect.stringMatching(/Nothing is said.*the bag/),
  ]);
  for (const { text, predicted } of summary.sentences)
    expect([text, predicted]).toEqual([expect.stringMatching(/predict/), true]);
});

test("names stay text in both forms, and an edited draft is not replaced", async () => {
  const [folder, name] = [scratch(), "<img src=x> [a](b) *c*"];
  const summary = await summaryOf(tableOf([[name, 0, 9, name]]), name);
  const [markdown, page] = ["a.md", "a.html"].map((file) => join(folder, file));
  for (const path of [markdown, markdown, page]) await writeSummary(path, summary);
  expect(readFileSync(markdown, "utf8")).toContain(
    "&lt;img src=x&gt; \\[a\\](b) \\*c\\* took 9 s, from 0:00 to 0:09. (0:00–0:09)",
  );
  expect(readFileSync(page, "utf8")).not.toMatch(/<img|<script|<video|<a /);
  appendFileSync(markdown, "It went well.\n");
  await expect(writeSummary(markdown, summary)).rejects.toThrow("would be lost");
});

/** Six seconds, in which the frames show their numbers from `first`. */
async function recorded(first, args = H264) {
  const folder = scratch();
  const video = await makeVideo(join(folder, "a #1.mp4"), args, { frames: 30, first, rate: "5" });
  const rows = [
    ["a #1", 0, 2, "access"],
    ["a #1", 2, 6, "closure"],
    ["a #1", 0, 1, "", "hook"],
    ["a #1", 3, 4, "", "hook"],
    ["b", 0, 1, "", "bag"],
  ];
  const [labels, page] = [tableOf(rows, folder), join(folder, "a #1.html")];
  return { video, page, write: async () => writeSummary(page, await summaryOf(labels, video)), labels };
}

test("after an exclusion the page plays a masked copy on the same clock, and says nothing of the excluded time", async () => {
  const { video, page, write, labels } = await recorded(700);
  expect(await write()).toEqual({ notices: [expect.stringContaining("later exclusion")] });
  expect(readFileSync(page, "utf8")).toContain('src="./a%20%231.mp4"');

  const masks = [{ x: 0, y: 0, width: 16, height: 64 }];
  await writeManifest(`${video}.surgkit.json`, { exclude: [{ from: 3, to: 4 }], masks });
  const { preview } = await write();
  expect(readFileSync(page, "utf8")).not.toContain("%231.mp4");
  expect(await findRecordings([dirname(video)])).toMatchObject([{ path: video }]);
  const frames = await framesAt(await openRecording(preview));
  const isBlack = frames.map(({ data }) => data.every((value) => value < 20));
  expect(isBlack).toEqual(Array.from({ length: 30 }, (_, i) => i >= 15 && i < 20));
  // The mask covers a column that is otherwise white.
  expect(frames.filter((frame) => pixelAt(frame, 8, 16)[0] > 20)).toEqual([]);
  const withColumn = (frame) => ({
    ...frame,
    data: frame.data.map((value, i) => (i % (3 * frame.width) < 48 ? 255 : value)),
  });
  expect([frames[0], frames[20]].map((frame) => readNumber(withColumn(frame)))).toEqual([700, 720]);
  expect(textsIn(await summaryOf(labels, video), "instruments")).toEqual([
    "The hook was seen for at least 1 s, from 0:00 to 0:01.",
    "The labels show no bag in the 5 s that they cover.",
  ]);

  await writeManifest(`${video}.surgkit.json`, { exclude: [{ from: 0, to: 4 }], masks });
  await expect(openRecording(preview)).rejects.toMatchObject({ code: "EXCLUDED_FOOTAGE" });
  await writeSummary(page, { ...(await summaryOf(labels, video)), recording: undefined });
  expect(existsSync(preview)).toBe(false);
});

test.skipIf(!executablePath)("a citation plays its span in a browser, also of a codec that browsers lack", async () => {
  const browser = await launch();
  try {
    const tab = await browser.newPage();
    for (const [first, args] of [
      [750, H264],
      [800, "-c:v mpeg4"],
    ]) {
      const { page, write } = await recorded(first, args);
      expect((await write()).preview !== undefined).toBe(args !== H264);
      await tab.goto(pathToFileURL(page).href);
      await tab.getByRole("link", { name: "0:03–0:04" }).first().click();
      const state = () =>
        tab
          .locator("video")
          .evaluate(
            (video) =>
              video.paused && video.played.length === 1 && [video.played.start(0), Math.floor(video.currentTime)],
          );
      await expect.poll(state, { timeout: 20_000 }).toEqual([3, 4]);
    }
  } finally {
    await browser.close();
  }
});
