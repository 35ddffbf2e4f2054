import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { openRecording } from "@surgkit/video";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";
import { readCodebook } from "../../src/index.js";
import { givesAway } from "../../src/questions/pair-checks.js";
import { TEMPLATES } from "../../src/questions/tasks.js";
import { build, datasetOf, finding, footageIn, from, operationOf, range } from "./support.js";

const scratch = scratchFolders();

async function built(script, options = {}, phaseAt = undefined) {
  const folder = scratch();
  return build(await datasetOf(folder, operationOf(folder, "a", script, phaseAt)), join(folder, "set"), options);
}

const spans = (questions) => questions.map(({ span }) => [span.from, span.to]);

test("an action lasts while the triplets stay the same, and ends at a long gap", async () => {
  const { questions } = await built("g g gh gh . gh . . . gh s -");
  const actions = from(questions, "action");
  expect(spans(actions)).toEqual([
    [0, 2],
    [2, 6],
    [9, 10],
    [10, 11],
  ]);
  expect(actions[1]).toMatchObject({
    reference: "The hook is dissecting the cystic duct while the grasper is retracting the gallbladder.",
    label: { finding: "verb", values: ["dissect", "retract"] },
    level: "perception",
    provenance: { writer: "template", dataset: "own", licence: "test-licence", segment: "action" },
  });
  expect(actions[3].reference).toBe("The scissors are in view but idle.");
  expect(from(questions, "instruments").at(-1)).toMatchObject({
    reference: "No instrument is in view.",
    label: { values: [] },
  });
});

test("windows show labelled frames alone, mark those with the instrument, and balance yes with no", async () => {
  const second = fc.constantFrom("g", "g", "g", "h", "gh", "c", "-", "?", ".");
  let asked = 0;
  const holds = async (seconds) => {
    const { questions } = await built(seconds.join(" "), {
      window: 4,
      stride: 1,
      templates: ["presence", "instruments"],
    });
    const tally = new Map();
    for (const { video, span, support, label, question, reference } of from(questions, "presence")) {
      const shown = (await openRecording(video, span)).sample(100).map(({ index }) => index);
      const withIt = shown.filter((i) => seconds[i].includes(support.subject[0]));
      expect(shown.filter((i) => seconds[i] !== "?")).toHaveLength(4);
      expect(shown).toHaveLength(4);
      expect(shown.filter((i) => support.spans.some((each) => each.from <= i && i < each.to))).toEqual(withIt);
      expect(withIt.length).toBeLessThan(4);
      expect([label.values[0], reference.split(",")[0]]).toEqual(
        withIt.length > 0 ? ["present", "Yes"] : ["absent", "No"],
      );
      tally.set(question, (tally.get(question) ?? 0) + (withIt.length > 0 ? 1 : -1));
      asked++;
    }
    expect([...tally.values()].filter(Boolean)).toEqual([]);
  };
  await fc.assert(fc.asyncProperty(fc.array(second, { minLength: 20, maxLength: 24 }), holds), { numRuns: 6, seed: 1 });
  expect(asked).toBeGreaterThan(50);
});

test("asks about order, and about seconds only where no frame is missing", async () => {
  const { questions } = await built("h h h h g g g g g . h h h h", { window: 6, stride: 7 });
  expect(from(questions, "first").map(({ reference }) => reference)).toEqual([]);
  expect(from(questions, "time-in-view").map(({ reference }) => reference)).toEqual([
    "The grasper is in view for about 2 seconds.",
    "The hook is in view for about 4 seconds.",
  ]);
  const both = (await built("h h h h g g g g g g h h", { window: 6, stride: 6 })).questions;
  expect(from(both, "first").map(({ reference }) => reference)).toEqual([
    "The hook is seen before the grasper.",
    "The grasper is seen before the hook.",
  ]);
  expect(new Set(from(both, "first").map(({ question }) => question)).size).toBe(1);
  expect(from(both, "timing")[0].reference).toBe("The grasper is seen in the last third of the video.");
  const whole = await built("h g ? g", { window: Infinity, templates: ["timing"] });
  expect(spans(whole.questions)).toEqual([
    [0, 4],
    [0, 4],
  ]);
});

test("a build can be narrowed to one kind of segment", async () => {
  const options = { window: 3, stride: 1, templates: ["instruments"], segments: ["window"] };
  expect(spans((await built("h h g g", options)).questions)).toEqual([
    [0, 3],
    [1, 4],
  ]);
  await expect(built("h g", { segments: ["windows"] })).rejects.toThrow("A segment");
});

test("a phase's length is asked on a video that also has its neighbours", async () => {
  const phaseAt = (frame) => (frame < 2 ? "Preparation" : frame < 7 ? "ClippingCutting" : "gallbladder-packaging");
  const { questions } = await built("g g g g g g g g g", {}, phaseAt);
  expect(spans(from(questions, "phase"))).toEqual([
    [0, 2],
    [2, 7],
    [7, 9],
  ]);
  expect(from(questions, "phase-order")[0].reference).toBe(
    "Preparation, then clipping and cutting, then gallbladder packaging.",
  );
  expect(from(questions, "phase-length")).toMatchObject([
    { span: { from: 0, to: 9 }, reference: "The clipping and cutting phase lasts about 5 seconds." },
  ]);
  expect(from((await built("g g g g . g g g g", {}, phaseAt)).questions, "phase-length")).toEqual([]);
});

test("labels of excluded frames are not asked about", async () => {
  const folder = scratch();
  const records = operationOf(folder, "a", "g g c c g");
  const manifest = { format: "surgkit-recording", version: 1, fps: 1, exclude: [{ from: 2, to: 4 }] };
  writeFileSync(join(folder, "frames/a.surgkit.json"), JSON.stringify(manifest));
  const { questions, warnings } = await build(await datasetOf(folder, records), join(folder, "set"), { window: 3 });
  expect(JSON.stringify(questions)).not.toMatch(/clipp/);
  expect(warnings).toContain("own: Left out 2 labels whose frames are missing or excluded, in own/a.");
});

test("a keyframe gets five seconds and a question on each criterion", async () => {
  const folder = scratch();
  const labels = { cvs: ["cystic_plate"], object: ["calot_triangle", "tool"] };
  const records = [{ operation: "own/a", footage: footageIn(folder, "a", range(12)), frame: 5, labels }];
  const { questions, tasks } = await build(await datasetOf(folder, records), join(folder, "set"));
  expect(
    from(questions, "cvs").map(({ label, reference }) => [label.finding, ...label.values, reference.split(",")[0]]),
  ).toEqual([
    ["two_structures", "not achieved", "No"],
    ["hepatocystic_triangle", "not achieved", "No"],
    ["cystic_plate", "achieved", "Yes"],
  ]);
  const shown = await openRecording(questions[0].video, questions[0].span);
  expect(shown.sample(64).map(({ index }) => index)).toEqual([3, 4, 5, 6, 7]);
  expect(from(questions, "anatomy")[0].reference).toBe("The view shows the hepatocystic triangle.");
  expect(tasks.filter(({ needs }) => !needs).map(({ task }) => task)).toEqual(["ASP", "CVSA"]);
});

const FINDINGS = [
  finding("adhesions", "difficulty", ["absent", "present"], {
    title: "dense adhesions",
    implication: "stay close to the gallbladder",
  }),
  finding("bleeding", "adverse-event", ["none", "mild", "severe"]),
  finding("tissue_handling", "skill", ["1", "2", "3", "4", "5"]),
];

test("findings, captions and triplets together give all of the paper's eleven tasks", async () => {
  const folder = scratch();
  const shared = { operation: "own/b", footage: footageIn(folder, "b", range(20)) };
  const rows = [
    {
      span: { from: 0, to: 10 },
      labels: { phase: ["Dissection"], adhesions: ["present"], bleeding: ["none"], tissue_handling: ["4"] },
    },
    { span: { from: 2, to: 3 }, labels: { bleeding: ["mild"], adhesions: ["absent"] } },
    { span: { from: 6, to: 8 }, labels: { bleeding: ["severe"] } },
    { span: { from: 10, to: 20 }, labels: { phase: ["Closure"], bleeding: ["none"], mood: ["calm"] } },
    { span: { from: 11, to: 13 }, caption: "The fundus is lifted in order to expose the neck. The field is dry" },
    { frame: 15, labels: { cvs: [] } },
  ].map((row) => ({ ...shared, ...row }));
  const dataset = await datasetOf(folder, [...operationOf(folder, "a", "g h"), ...rows], { findings: FINDINGS });
  const { questions, tasks, warnings } = await build(dataset, join(folder, "set"));

  expect(tasks.slice(0, 11).filter(({ needs }) => needs)).toEqual([]);
  expect(TEMPLATES).toEqual(expect.arrayContaining(questions.map(({ provenance }) => provenance.template)));
  expect(from(questions, "adverse-event")).toMatchObject([
    {
      span: { from: 0, to: 10 },
      label: { values: ["severe"] },
      support: {
        spans: [
          { from: 2, to: 3 },
          { from: 6, to: 8 },
        ],
      },
    },
    { span: { from: 10, to: 20 }, label: { values: ["none"] } },
  ]);
  expect(from(questions, "overall")[0].reference).toBe(
    "There is evidence of dense adhesions. I would grade the bleeding as severe. I would rate the surgeon's tissue handling as 4 out of 5.",
  );
  expect(spans(from(questions, "difficulty"))).toEqual([[0, 10]]);
  expect(from(questions, "planning")[0].reference).toBe("Stay close to the gallbladder.");
  expect(from(questions, "reason")[0].reference).toBe("The fundus is lifted in order to expose the neck.");
  expect(warnings.join()).toMatch(/Nothing is asked about mood/);
  const { findings } = await readCodebook(join(folder, "set/codebook.json"));
  for (const { label } of questions.filter((question) => question.label)) {
    expect(findings.find(({ name }) => name === label.finding).scale).toEqual(expect.arrayContaining(label.values));
  }
});

test("names the row of a value that is not on its scale", async () => {
  const folder = scratch();
  const records = [{ operation: "own/a", footage: footageIn(folder, "a", [0]), labels: { bleeding: ["lots"] } }];
  await expect(
    build(await datasetOf(folder, records), join(folder, "set"), { codebook: { findings: FINDINGS } }),
  ).rejects.toThrow('labels, line 2: "lots" is not on the scale of bleeding');
});

test.each([
  ["How severe is the bleeding?", FINDINGS[1], "severe", true],
  ["Is the bleeding mild or severe?", FINDINGS[1], "severe", false],
  ["Why are there dense adhesions?", FINDINGS[0], "present", true],
  ["Are there dense adhesions? Explain why or why not.", FINDINGS[0], "present", false],
  ["What happens as the hook is idle?", undefined, "The hook is idle.", true],
])("%s gives its answer away, or does not", (question, asked, value, expected) => {
  expect(givesAway({ question, reference: value }, asked && { finding: asked, values: [value] })).toBe(expected);
});
