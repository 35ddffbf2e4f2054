import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { openStudy } from "@surgkit/study";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { INSTRUMENTS, PHASES, writeLabels, writePrediction, writeTable } from "./asked.js";

const scratch = scratchFolders();
const askOf = async (labels, question, options) => (await openStudy([], { labels })).ask("case1", question, options);

test("results agree with a count over seconds", async () => {
  const second = fc.record({ phase: fc.constantFrom("access", "closure"), hook: fc.boolean(), grasper: fc.boolean() });
  const operation = fc
    .array(second, { minLength: 4, maxLength: 24 })
    .filter((all) => all[0].phase === "access" && all.some(({ hook }) => hook));
  await fc.assert(
    fc.asyncProperty(operation, fc.nat(3), async (seconds, from) => {
      const folder = scratch();
      const tools = seconds.flatMap((own, at) =>
        ["hook", "grasper"].flatMap((name) => (own[name] ? [[name, at, at + 1]] : [])),
      );
      const labels = [
        writeTable(
          folder,
          "phase",
          seconds.map(({ phase }, at) => [phase, at, at + 1]),
        ),
        writeTable(folder, "instrument", tools, ["grasper"]),
      ];
      const study = await openStudy([], { labels });
      const conditions = {
        "the hook in view": ({ hook }) => hook,
        "the hook in view during access": ({ hook, phase }) => hook && phase === "access",
        [`the hook in view after ${from} s`]: ({ hook }, at) => hook && at >= from,
        "the hook and the grasper in view together": ({ hook, grasper }) => hook && grasper,
        "the hook or the grasper in view": ({ hook, grasper }) => hook || grasper,
        "the hook out of view": ({ hook }) => !hook,
      };
      for (const [words, holds] of Object.entries(conditions)) {
        const marks = seconds.map((own, at) => (holds(own, at) ? "x" : " ")).join("");
        const runs = marks.match(/x+/g) ?? [];
        const expected = {
          "How long was": runs.join("").length,
          "How many times was": runs.length,
          "Longest stretch of": Math.max(0, ...runs.map(({ length }) => length)),
          "When first was": runs.length > 0 ? marks.indexOf("x") : null,
          "When last was": runs.length > 0 ? marks.lastIndexOf("x") + 1 : null,
        };
        for (const [opening, value] of Object.entries(expected))
          expect(await study.ask("case1", `${opening} ${words}?`), `${opening} ${words}`).toMatchObject({
            source: "labels",
            value,
          });
      }
      expect((await study.ask("case1", `phase at ${from} s`)).value).toBe(seconds[from].phase);
    }),
    { seed: 19, numRuns: 12 },
  );
});

describe("time that is not known", () => {
  const withGap = () => writeLabels(scratch(), PHASES.toSpliced(2, 1, ["ClippingCutting", 360, 420]));

  test("is named where it could change the result, and only there", async () => {
    const labels = withGap();
    const gap = /^As far as is known, .*not known from 7:00 to 8:00.*could change this/;
    for (const question of ["How long was clipping?", "Was there a cleaning phase?", "When did clipping end?"])
      expect((await askOf(labels, question)).answer).toMatch(gap);
    for (const question of ["When did clipping start?", "How long was the hook used?", "Was the hook used in Calot?"])
      expect((await askOf(labels, question)).answer).not.toMatch(/could change/);
  });

  test("leaves no answer where it is most of what decides one", async () => {
    expect(await askOf(withGap(), "What phase is it at 7:30?")).toMatchObject({ source: "none", value: null });
    const sparse = writeLabels(scratch(), [["ClippingCutting", 360, 380]]);
    expect((await askOf(sparse, "How long was clipping?")).source).toBe("none");
    expect((await askOf(sparse, "Was the clipper used during clipping?")).value).toBe(true);
  });

  test("includes what is excluded, of which nothing is told", async () => {
    const [labels, options] = [writeLabels(scratch()), { exclude: [{ from: 440, to: 475 }] }];
    const { answer, evidence } = await askOf(labels, "Were the scissors used?", options);
    expect(answer).toMatch(/^As far as is known, no\..*7:20 to 7:55 is excluded/);
    expect(evidence).toEqual([
      { from: 0, to: 440 },
      { from: 475, to: 800 },
    ]);
    expect((await askOf(labels, "Which instruments are in view at 7:35?", options)).source).toBe("none");
    expect((await askOf(labels, "hook last seen", { exclude: [{ from: 750, to: 9999 }] })).answer).toMatch(/excluded/);
  });

  test("does not make two phases of one", async () => {
    const [labels, options] = [writeLabels(scratch()), { exclude: [{ from: 200, to: 220 }] }];
    expect((await askOf(labels, "Did Calot come back?", options)).value).toBe(false);
    expect((await askOf(labels, "What came after Calot?", options)).answer).not.toMatch(/twice/);
    expect((await askOf(labels, "When did Calot first end?", options)).value).toBe(360);
    expect((await askOf(labels, "Was any phase repeated?", options)).value).toBe(false);
    const { value, evidence } = await askOf(labels, "longest stretch of the grasper", options);
    expect([value, evidence.map(({ to }) => to)]).toEqual([370, [200, 400]]);
    expect((await askOf(labels, "How many times was the grasper used?", options)).value).toBe(2);
  });

  test("gives no start or end at its own edge, and no verdict that it would reverse", async () => {
    const [labels, options] = [writeLabels(scratch()), { exclude: [{ from: 100, to: 180 }] }];
    const atEdge = await askOf(labels, "When did clipping start?", { exclude: [{ from: 340, to: 395 }] });
    expect(atEdge.answer).toMatch(/not established.*5:40 to 6:35, which is excluded/);
    for (const question of ["Did clipping start before 6:30?", "Did clipping take more than 90 seconds?"])
      expect((await askOf(labels, question, { exclude: [{ from: 340, to: 395 }] })).source).toBe("none");
    for (const question of ["Which phase was longest?", "Did Calot take more than 4 minutes?"])
      expect((await askOf(labels, question, options)).source).toBe("none");
    expect((await askOf(labels, "Was Calot longer than clipping?", options)).value).toBe(true);
    expect((await askOf(labels, "How long was Calot?", options)).answer).toMatch(/at least 3 min 40 s/);
  });

  test("includes the end, where only instruments are labelled", async () => {
    const labels = writeTable(scratch(), "instrument", INSTRUMENTS);
    expect((await askOf(labels, "How long was the clipper used?")).value).toBe(30);
    for (const question of ["How long was the hook out of view?", "How long was the operation?"])
      expect((await askOf(labels, question)).answer).toMatch(/do not say when the operation ends/);
  });
});

test("a rating says nothing of a part of its span", async () => {
  const [folder, rows] = [scratch(), ["0,60,bleeding,none", "60,480,bleeding,mild", "480,720,bleeding,severe"]];
  const rated = join(folder, "rated.csv");
  writeFileSync(rated, ["operation,start,end,task,label", ...rows.map((row) => `case1,${row}`)].join("\n"));
  const study = await openStudy([], { labels: [rated, writeTable(folder, "phase", PHASES)] });
  const values = [];
  for (const when of ["during preparation", "during clipping", "at 2:00", "during gallbladder dissection"])
    values.push((await study.ask("case1", `Was there bleeding ${when}?`)).value);
  expect(values).toEqual([false, null, null, true]);
});

test("from and to limit what is computed", async () => {
  const answer = await askOf(writeLabels(scratch()), "How long was the hook used?", { from: 100, to: 230 });
  expect(answer).toMatchObject({ value: 110, answer: expect.stringContaining("between 1:40 and 3:50") });
});

test("a follow-up refers to the answer that was given, whatever span either was limited to", async () => {
  const [labels, limits] = [writeLabels(scratch()), { from: 350, to: 500 }];
  const [within, overall] = await Promise.all(
    [limits, {}].map((own) => askOf(labels, "Which phase was longest?", own)),
  );
  expect(within).toMatchObject({ value: "ClippingCutting", limits });
  expect((await askOf(labels, "What came after that?", { earlier: [within] })).value).toBe("GallbladderDissection");
  expect((await askOf(labels, "How long was it?", { earlier: [overall], ...limits })).value).toBe(10);
});

describe("an answer from a prediction", () => {
  test("carries the model's accuracy for the class, or says that there is none", async () => {
    const answer = await askOf(await writePrediction(scratch(), "phase", PHASES, {}), "How long was clipping?");
    expect(answer).toMatchObject({ source: "timeline", value: 120 });
    expect(answer.accuracy).toEqual([
      { task: "phase", label: "ClippingCutting", operations: 6, precision: 90, recall: 80 },
    ]);
    expect(answer.answer).toMatch(/^By the model's prediction, clipping.*6 operations.*found 80%.*right for 90%/);
    const labels = await writePrediction(scratch(), "phase", PHASES);
    expect((await askOf(labels, "How long was clipping?")).answer).toMatch(/Nothing records how often/);
    expect((await askOf(labels, "How long was the operation?")).source).toBe("timeline");
  });

  test("is declined for a class that the model gets wrong, or does not know", async () => {
    const folder = scratch();
    const predicted = await writePrediction(folder, "instrument", INSTRUMENTS, { Scissors: { recall: 20 } });
    const labels = [writeTable(folder, "instrument", [], ["Irrigator"]), predicted];
    expect((await askOf(labels, "Were the scissors used?")).answer).toMatch(
      /not established.*unreliable on the scissors/,
    );
    expect((await askOf(labels, "Was the irrigator used?")).answer).toMatch(/does not know the irrigator/);
    expect((await askOf(labels, "Which instruments were used?")).source).toBe("none");
    expect((await askOf(labels, "Which instruments were not used?")).source).toBe("none");
    expect((await askOf(labels, "Was the hook used?")).source).toBe("timeline");
  });

  test("lists no classes where the model often misses one", async () => {
    const labels = await writePrediction(scratch(), "instrument", INSTRUMENTS, { Scissors: { recall: 20 } });
    for (const question of ["Which tools were used before 5:00?", "Which tool came before the clipper?"])
      expect((await askOf(labels, question)).source).toBe("none");
    expect((await askOf(labels, "Which tool was used most?")).value).toBe("Grasper");
  });

  test("does not name an unsure class as one of a choice", async () => {
    const labels = await writePrediction(scratch(), "instrument", [...INSTRUMENTS, ["Irrigator", 100, 150, 0.5]], {});
    expect((await askOf(labels, "Was the hook or the irrigator used?")).answer).toMatch(/unsure from 1:40 to 2:30/);
  });

  test("is declined where an improbable segment or a flicker decides it", async () => {
    const rows = [
      ...PHASES.with(2, ["ClippingCutting", 360, 480, 0.5]).with(4, ["GallbladderPackaging", 720, 799]),
      ["Closure", 799, 800],
    ];
    const labels = await writePrediction(scratch(), "phase", rows, {});
    const sources = {};
    for (const question of [
      "clipping time",
      "calot time",
      "phase at 7:00",
      "was there closure",
      "last phase",
      "when did calot start",
      "packaging time",
    ])
      sources[question] = (await askOf(labels, question)).source;
    expect(Object.keys(sources).filter((question) => sources[question] === "timeline")).toEqual([
      "when did calot start",
      "packaging time",
    ]);
  });

  test("is declined where it turns on a phase's return, unless the model was validated", async () => {
    const rows = PHASES.toSpliced(3, 1, ["CalotTriangleDissection", 480, 540], ["GallbladderDissection", 540, 720]);
    const [validated, not] = await Promise.all(
      [{}, undefined].map((own) => writePrediction(scratch(), "phase", rows, own)),
    );
    expect((await askOf(validated, "What came after clipping?")).value).toBe("CalotTriangleDissection");
    expect((await askOf(not, "What came after clipping?")).answer).toMatch(/not established.*unsure from 8:00/);
    expect((await askOf(not, "When did clipping start?")).value).toBe(360);
  });

  test("is a person's where it rests only on what they labelled", async () => {
    const folder = scratch();
    const labels = [
      writeTable(folder, "phase", PHASES.slice(0, 2)),
      await writePrediction(folder, "phase", PHASES, {}),
    ];
    expect((await askOf(labels, "When did Calot start?")).source).toBe("labels");
    expect((await askOf(labels, "When did clipping start?")).source).toBe("timeline");
  });
});

test("a study sees a change to its labels at the next question", async () => {
  const folder = scratch();
  const study = await openStudy([], { labels: writeTable(folder, "phase", [["access", 0, 10]]) });
  expect((await study.ask("case1", "access time")).value).toBe(10);
  writeTable(folder, "phase", [["access", 0, 200]]);
  expect((await study.ask("case1", "access time")).value).toBe(200);
  await expect(study.ask("case9", "access time")).rejects.toThrow(/no recording, and no operation.*case1/);
  await expect(study.ask("case1", " ")).rejects.toThrow(/empty/);
});
