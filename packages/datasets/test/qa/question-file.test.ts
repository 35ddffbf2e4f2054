import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";
import { readQuestions, writeQuestions } from "../../src/qa/question-file.js";

const scratch = scratchFolders();

function saved(name, text) {
  const file = join(scratch(), name);
  writeFileSync(file, text);
  return file;
}

test("opens the sample of version 1, and writes it back with the same fields", async () => {
  const sample = readFileSync(join(import.meta.dirname, "fixtures/questions-v1.jsonl"), "utf8");
  const file = saved("q.jsonl", sample);
  const questions = await readQuestions(file);
  expect(questions[0].video).toBe(join(file, "../recordings/case-1.surgkit.json"));
  await writeQuestions(file, questions);
  expect(readFileSync(file, "utf8")).toBe(sample.replace('"version":1', '"version":2'));
});

test.each([
  [
    "q.jsonl",
    '\ufeff{"question_id":7,"video_path":"v\\\\a.mp4","Question":"How many?","answer":2,"span":[1.5,90],"split":"Validation","task":null}\r\n\r\n',
  ],
  [
    "q.json",
    '[{"id":"7","video":"v/a.mp4","question":"How many?","ground_truth":"2","start":1.5,"end":"1:30","part":"val"}]',
  ],
  [
    "q.json",
    '{"questions":[{"id":7,"video":"v/a.mp4","question":"How many?","gt":"2","span":{"from":1.5,"to":90},"part":"val"}]}',
  ],
  [
    "q.csv",
    "Our questions\n\nID;Video file;QUESTION;Answer;Start (s);End (s);Split;Label\n7;v/a.mp4;How many?;2;1,5;01:30;val;x\n;;;;;;;\n",
  ],
])("reads %s under other names", async (name, text) => {
  const file = saved(name, text);
  expect(await readQuestions(file)).toEqual([
    {
      id: "7",
      video: join(file, "../v/a.mp4"),
      span: { from: 1.5, to: 90 },
      question: "How many?",
      reference: "2",
      part: "val",
    },
  ]);
});

test("numbers rows that have no ids", async () => {
  const questions = await readQuestions(saved("q.csv", "video,question,answer\na,Q?,A\nb,R?,B\n"));
  expect(questions.map(({ id }) => id)).toEqual(["1", "2"]);
});

const row = (more) => JSON.stringify({ id: "a", video: "v", question: "Q?", answer: "A", ...more });

test.each([
  ["q.jsonl", `${row()}\n\n${row()}`, /line 3: The id "a" is also that of line 1/],
  ["q.json", `[${row()},${row()}]`, /item 2: The id "a" is also that of item 1/],
  ["q.csv", "id,video,question,answer\n1,a,Q,A\n1,b,R,B", /line 3: The id "1" is also that of line 2/],
  ["q.csv", "id,video,question,answer\n1,a,Q,A\n,b,R,B", /line 3: Some rows have an id/],
  ["q.csv", "id,video,question,answer,start_frame,end_frame\n1,a,Q,A,1,2", /"start_frame" is not understood/],
  ["q.jsonl", row({ answer: undefined }), /line 1: This row has no reference/],
  ["q.jsonl", row({ version: 3 }), /Upgrade Surgkit/],
  ["q.jsonl", row({ start: 3 }), /a start and no end/],
  ["q.jsonl", row({ start: 3, end: 2 }), /must end after it starts/],
  ["q.jsonl", row({ Answer: "B" }), /both give the reference/],
  ["q.jsonl", "[1]", /not an object/],
])("refuses a bad %s: %s", async (name, text, message) => {
  await expect(readQuestions(saved(name, text))).rejects.toThrow(message);
});

test("any text survives writing and reading", async () => {
  const folder = scratch();
  const text = fc.string({ unit: "grapheme", minLength: 1 });
  const rows = fc.uniqueArray(fc.record({ id: text, reference: text, task: text }, { noNullPrototype: true }), {
    selector: ({ id }) => id,
  });
  await fc.assert(
    fc.asyncProperty(rows, async (given) => {
      const questions = given.map((fields) => ({ ...fields, video: join(folder, "v"), question: "Q?" }));
      await writeQuestions(join(folder, "set/q.jsonl"), questions);
      expect(await readQuestions(join(folder, "set/q.jsonl"))).toEqual(questions);
    }),
    { seed: 1, numRuns: 20 },
  );
});

test("does not write an id twice", async () => {
  const question = { id: "a", video: "v", question: "Q?", reference: "A" };
  await expect(writeQuestions(join(scratch(), "q.jsonl"), [question, question])).rejects.toThrow(/appear twice/);
});
