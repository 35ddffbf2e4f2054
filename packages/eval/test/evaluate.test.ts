import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SURGBENCH_TASKS } from "@surgkit/datasets";
import {
  evaluate,
  evaluateAnswers,
  evaluateClassifications,
  scoreClassification,
  scoreLabelSets,
  scoreOverlap,
  summarizeEvaluation,
  writeEvaluation,
} from "@surgkit/eval";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { labelStatistic } from "../src/evaluate/label-statistic.js";
import { scoreOnce } from "../src/evaluate/scorecard.js";
import { bleeding } from "./support.js";

const scratch = scratchFolders();
const run = (rows, name = "run") => ({ name, rows: rows.map((row, i) => ({ id: `${i}`, ...row })) });
const [right, wrong] = ["the hook cuts the duct", "no"].map((prediction) => ({
  reference: "the hook cuts the duct",
  prediction,
}));
async function reportOf(evaluation, extension) {
  const file = join(scratch(), `report.${extension}`);
  await writeEvaluation(file, evaluation);
  return readFileSync(file, "utf8");
}

test("the sums that are resampled give the scores of the metrics themselves", () => {
  const [values, close] = [["a", "b", "c"], (value) => (value === null ? null : expect.closeTo(value, 9))];
  const value = fc.constantFrom(...values);
  fc.assert(
    fc.property(fc.array(fc.record({ reference: value, prediction: fc.option(value) }), { minLength: 1 }), (rows) => {
      const { balancedAccuracy, macro, accuracy, answerRate } = scoreClassification(rows, values);
      const sets = rows.map(({ reference, prediction }) => ({
        reference: [reference],
        prediction: prediction && [prediction],
      }));
      expect(scoreOnce(sets, labelStatistic(values, "single"))).toEqual({
        balancedAccuracy: close(balancedAccuracy),
        f1: close(macro.f1),
        accuracy,
        answerRate,
      });
      expect(scoreOnce(sets, labelStatistic(values, "positive")).f1).toEqual(
        close(scoreLabelSets(sets, values).classes[2].f1),
      );
    }),
    { seed: 1 },
  );
});

test("the headline metrics are those of scoreOverlap, with several references", async () => {
  const rows = [
    {
      reference: ["a grasper holds the gallbladder up", "the grasper lifts it"],
      prediction: "the grasper holds the gallbladder",
    },
    right,
  ];
  const pairs = rows.map(({ reference, prediction }) => ({ references: [reference].flat(), prediction }));
  const { metrics, variants } = await scoreOverlap(pairs);
  expect(await evaluate(run(rows))).toMatchObject({ kind: "answers", count: 2, metrics, variants, method: null });
});

test("pooled scores, the mean of subsets, the golden set and the verified share are kept apart", async () => {
  const rows = [
    { ...right, subset: "big", operation: "A", task: "TP", span: { from: 0, to: 3 }, verified: true },
    { ...right, subset: "big", operation: "A", task: "SSD", span: { from: 0, to: 3 } },
    { ...right, subset: "big", operation: "B", task: "TP", span: { from: 100, to: 700 } },
    { ...wrong, subset: "small", operation: "C", task: "IP", golden: true },
  ];
  const evaluation = await evaluateAnswers([
    run(rows),
    run(
      rows.map((row) => ({ ...row, ...right })),
      "better",
    ),
  ]);
  const [first, better] = evaluation.runs;
  expect([first.metrics.rougeL, first.meanOfSubsets.rougeL, first.golden.metrics.rougeL, evaluation.verified]).toEqual([
    75, 50, 0, 50,
  ]);
  expect(first.intervals.rougeL).toEqual({ low: 0, high: 100 });
  const groups = (dimension) => first.breakdowns[dimension].map(({ name, count }) => `${name} ${count}`);
  expect(groups("level")).toEqual(["perception 2", "reasoning 2"]);
  expect(groups("duration")).toEqual(["under 10 s 2", "5 to 30 min 1", "(not stated) 1"]);
  expect(better.differences.rougeL).toMatchObject({ difference: 25, p: 1 });
  expect(evaluation.warnings.join()).toContain("only 3 operations");
  const markdown = await reportOf(evaluation, "md");
  for (const title of [
    "Pooled over all questions",
    "Mean of subsets",
    "Difference from run",
    "By subset: overlap",
    "Golden questions by task",
  ]) {
    expect(markdown).toContain(`### ${title}`);
  }
});

test("CVS gets balanced accuracy and other assessments F1, each with its answer rate", async () => {
  const cvs = (reference, prediction) => ({
    task: "CVSA",
    question: "Is the cystic plate criterion achieved?",
    reference,
    prediction,
  });
  const event = (value, prediction) => ({
    reference: value,
    prediction,
    label: { finding: "bleeding", values: [value] },
  });
  const rows = [
    cvs("Yes.", "Yes."),
    cvs("No.", "No."),
    cvs("No.", "Yes."),
    cvs("No.", "Maybe."),
    cvs("Unclear.", "Yes."),
  ];
  rows.push(event("present", "Yes."), event("present", "No."), event("absent", "No."));
  const { metrics, runs, warnings } = await evaluateAnswers(run(rows), { codebook: { findings: [bleeding] } });
  expect(metrics).toMatchObject({
    cvsBalancedAccuracy: expect.closeTo(200 / 3),
    cvsAnswerRate: 75,
    assessmentF1: 200 / 3,
    assessmentAnswerRate: 100,
  });
  expect(runs[0].findings[1].confusion).toEqual([
    [1, 1, 1],
    [0, 1, 0],
  ]);
  expect(warnings.join()).toContain("leave out 1 assessment question");
});

test("always saying no earns no balanced accuracy where no is always right", async () => {
  const row = { reference: "No.", prediction: "No.", label: { finding: "cystic_plate", values: ["not achieved"] } };
  const { metrics, warnings } = await evaluateAnswers(run([row, row]));
  expect(metrics).toMatchObject({ cvsBalancedAccuracy: null, cvsAnswerRate: 100 });
  expect(warnings.join()).toContain("never varies");
});

test("a subject's frames are ranked across an operation's windows", async () => {
  const window = (spans, scores, start) => ({
    ...right,
    operation: "A",
    support: { subject: "hook", spans },
    frames: scores.map((score, i) => ({ time: start + i, score, rank: i === 0 ? 1 : null })),
  });
  const { selection } = (
    await evaluateAnswers(run([window([{ from: 0, to: 1 }], [0.5, 0.1], 0), window([], [0.9, 0.2], 10)]))
  ).runs[0];
  expect(selection).toMatchObject({ count: 1, unsupported: 1, auc: 100, meanSubjectAuc: 200 / 3 });
});

test("markup and formulas in answers stay text in every form", async () => {
  const text = '=HYPERLINK("x") <script>alert(1)</script> \\input{/etc/passwd} | [a](b)';
  const evaluation = await evaluate(
    run(
      [
        { ...right, prediction: text, subset: text },
        { ...right, subset: "b" },
      ],
      text,
    ),
  );
  const [html, markdown, csv, latex] = await Promise.all(
    ["html", "md", "csv", "tex"].map((form) => reportOf(evaluation, form)),
  );
  for (const report of [html, markdown]) expect(report).toContain("&lt;script&gt;alert(1)");
  expect(html + markdown).not.toContain("<script");
  expect(csv).toContain("'=HYPERLINK");
  expect(csv).not.toMatch(/(^|,)"?=/m);
  expect(latex).toContain("\\textbackslash{}input\\{/etc/passwd\\}");
  expect(latex).not.toContain("\\input");
});

const peaked = (classes, ...best) =>
  Object.fromEntries(classes.map((name) => [name, best.includes(name) ? 3 - best.indexOf(name) : 0]));

test("SurgBench's classes are scored by category, sub-category and task", async () => {
  const classes = SURGBENCH_TASKS.map(({ source, task, label }) => `${source}/${task}/${label}`);
  const clip = (truth, ...best) => ({
    labels: [classes[truth]],
    scores: peaked(classes, ...best.map((i) => classes[i])),
  });
  const evaluation = await evaluateClassifications(run([clip(0, 0), clip(0, 0), clip(1, 14, 1), clip(14, 0, 1, 2)]));
  expect(evaluation.metrics).toMatchObject({ top1: 50, top3: 75, balancedAccuracy: 100 / 3 });
  const { category, subCategory, task } = evaluation.runs[0].tasks[0].breakdowns;
  expect(category.map(({ name, top1 }) => [name, top1])).toEqual([
    ["Phase Classification", { count: 3, perClip: 200 / 3, macro: 50 }],
    ["Tool Recognition", { count: 1, perClip: 0, macro: 0 }],
  ]);
  expect([subCategory[0].name, task.length]).toEqual(["T1 Hysterectomy", 3]);
  expect(await reportOf(evaluation, "md")).toContain("| T1 Hysterectomy | 3 | 66.7 | 100.0 | 50.0 | 100.0 |");
});

test("rows with spans are a timeline, beside triplets and CVS in the same file", async () => {
  const phase = (from, to, truth, said) => ({
    task: "phase",
    span: { from, to },
    labels: truth,
    scores: peaked(["a", "b"], said),
  });
  const triplets = ["hook,cut,duct", "hook,lift,liver"];
  const rows = [
    phase(0, 8, ["a"], "a"),
    phase(8, 10, ["b"], "a"),
    phase(10, 20, ["b"], "b"),
    phase(20, 30, [], "b"),
    { task: "triplet", labels: [triplets[0]], scores: { [triplets[0]]: 0.2, [triplets[1]]: 0.1 } },
    { task: "triplet", labels: [], scores: { [triplets[0]]: 0.9, [triplets[1]]: 0.1 } },
    { task: "cvs", labels: ["C1"], scores: { C1: 0.9, C2: 0.1 } },
  ].map((row) => ({ ...row, operation: "A" }));
  const evaluation = await evaluateClassifications([run(rows), run(rows.slice(0, 2), "short")]);
  const [phases, triplet] = evaluation.runs[0].tasks;
  expect([
    phases.timeline.accuracy.mean,
    triplet.triplets.ivt.perVideo,
    evaluation.metrics["cvs.meanAveragePrecision"],
  ]).toEqual([90, 50, 100]);
  expect(evaluation.runs[1].tasks[0]).toMatchObject({
    count: 3,
    timeline: { accuracy: { mean: 40 } },
    confusion: [
      [1, 0, 0],
      [1, 0, 1],
    ],
  });
  expect(summarizeEvaluation(evaluation)).toMatch(/Timeline accuracy +90\.0 +40\.0/);
  expect(await reportOf(evaluation, "html")).toContain("Triplet average precision");
  expect((await evaluateClassifications(run(rows), { relax: 2 })).runs[0].tasks[0].timeline.accuracy.mean).toBe(100);
  await expect(evaluate(run(rows), { questions: "q.jsonl" })).rejects.toThrow("does not apply");
});
