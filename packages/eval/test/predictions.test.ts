import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { evaluate, evaluateAnswers, readPredictions } from "@surgkit/eval";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { writeRows } from "./support.js";

const scratch = scratchFolders();
const save = (name, text) => {
  const file = join(scratch(), name);
  writeFileSync(file, text);
  return file;
};
const jsonl = (rows, name = "run.jsonl") => writeRows(join(scratch(), name), rows);
const rows = [
  {
    id: "1",
    question: "What?",
    reference: 'A hook, "L" shaped.',
    prediction: "A hook.\nIt cuts; slowly.",
    span: { from: 1.5, to: 90 },
  },
  { id: "2", question: "How many?", reference: "2", prediction: "", span: { from: 0, to: 2 } },
];

test.each([
  ["a.json", JSON.stringify({ model: "m", results: rows })],
  [
    "a.jsonl",
    `\ufeff${JSON.stringify(rows[0])}\r\n\r\n{"ID":2,"Question":"How many?","answer":2,"pred":"","span":[0,2],"frames":64}`,
  ],
  [
    "a.csv",
    'id,question,reference,prediction,from,to\n1,What?,"A hook, ""L"" shaped.","A hook.\nIt cuts; slowly.",1.5,90\n2,How many?,2,,0,2',
  ],
  [
    "a.csv",
    'Results\n\nQuestion;Ground truth;Model answer;Start;End\nWhat?;"A hook, ""L"" shaped.";"A hook.\nIt cuts; slowly.";1,5;1:30\n;;;;\nHow many?;2;;0;2\n',
  ],
])("%s gives the same rows, however it was saved (%#)", async (name, text) => {
  expect(await readPredictions(save(name, text))).toEqual({ kind: "answers", rows });
});

test.each([
  ["a.jsonl", '{"id":1,"labels":[1],"scores":[0.25,0.75],"classes":["hook","bag"]}'],
  ["a.csv", "id,labels,score:hook,score:bag\n1,bag,0.25,0.75"],
  ["a.csv", 'id;label;scores\n1;bag;"{""hook"":0.25,""bag"":0.75}"'],
])("%s gives the same classification (%#)", async (name, text) => {
  expect((await readPredictions(save(name, text))).rows).toEqual([
    { id: "1", labels: ["bag"], scores: { hook: 0.25, bag: 0.75 } },
  ]);
});

test.each([
  ["a.jsonl", "", "holds no predictions"],
  ["a.jsonl", '{"id":1,"reference":"a","prediction":"b"}\n{"id":2,', "line 2: This is not valid JSON"],
  ["a.jsonl", '{"id":1,"question":"q","reference":"a"}', "No row has a prediction"],
  ["a.jsonl", '{"id":1,"prediction":"a"}', 'no reference ("1")'],
  ["a.jsonl", '{"id":1,"reference":"a","prediction":{"text":"b"}}', "line 1: prediction"],
  ["a.jsonl", '{"version":2,"format":"surgkit-prediction","id":1,"prediction":"a"}', "Upgrade Surgkit"],
  [
    "a.jsonl",
    '{"id":1,"reference":"a","prediction":"b"}\n{"id":1,"reference":"a","prediction":"c"}',
    '1 repeated id whose rows differ ("1")',
  ],
  ["a.jsonl", '{"id":1,"labels":["c"],"scores":{"a":1,"b":0}}', 'no score for "c"'],
  ["a.csv", "id,reference,guess\n1,a,b", 'no column "prediction"'],
])("a faulty %s is refused with its cause (%#)", async (name, text, cause) => {
  await expect(evaluate(save(name, text))).rejects.toThrow(cause);
});

const right = (id) => ({ id, reference: `the hook cuts duct ${id}`, prediction: `the hook cuts duct ${id}` });

test("missing, extra and repeated ids are reported, and the denominator stays", async () => {
  const questions = ["a", "b", "c", "d"].map((id) => ({ ...right(id), question: "What?", video: "v.mp4" }));
  const file = jsonl([
    right("a"),
    right("a"),
    { id: "b", prediction: right("b").prediction },
    { id: "c", prediction: null },
    right("z"),
  ]);
  const { count, metrics, runs, warnings } = await evaluateAnswers(file, { questions });
  expect([count, metrics.rougeL]).toEqual([4, 50]);
  expect(runs[0].ids).toEqual({ missing: ["d"], extra: ["z"], repeated: ["a"] });
  for (const phrase of ["1 missing id", "1 extra id", "1 repeated id", "1 empty answer", "no intervals"])
    expect(warnings.join()).toContain(phrase);
});

test("runs are held to each other's questions", async () => {
  const whole = jsonl([right("a"), right("b")], "whole.jsonl");
  const { runs } = await evaluateAnswers([jsonl([right("a")], "part.jsonl"), whole]);
  expect(runs.map(({ name, count, metrics }) => [name, count, metrics.rougeL])).toEqual([
    ["part", 2, 50],
    ["whole", 2, 100],
  ]);
  await expect(evaluateAnswers([whole, jsonl([{ ...right("a"), reference: "other" }])])).rejects.toThrow(
    'right answer to "a" differs',
  );
});

test("folds are pooled, even if each numbers its rows afresh, but must not share an operation", async () => {
  const fold = (name, operation, prediction) => jsonl([{ ...right("1"), operation, prediction }], `${name}.jsonl`);
  const [first, second] = [fold("one", "A", right("1").prediction), fold("two", "B", "no")];
  const [run] = (await evaluateAnswers({ files: [first, second] })).runs;
  expect(run).toMatchObject({ count: 2, operations: 2, metrics: { rougeL: 50 } });
  expect(run.breakdowns.fold.map(({ name, metrics }) => [name, metrics.rougeL])).toEqual([
    ["one", 100],
    ["two", 0],
  ]);
  await expect(evaluateAnswers({ files: [first, fold("three", "A", "no")] })).rejects.toThrow(
    '"A" is also in the fold one',
  );
});
