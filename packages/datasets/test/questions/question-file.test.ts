import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { writeXlsx } from "hucre/xlsx";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../../tools/testing/scratch.js";
import { importLlava } from "../../src/questions/llava.js";
import { readQuestions, writeQuestions } from "../../src/questions/question-file.js";
import { SPAN_NAMES } from "../../src/tables/columns.js";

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

/** One row, in each kind of file. */
async function inEveryFormat(fields) {
  const row = { video: "v", question: "Q?", answer: "A", ...fields };
  const rows = [Object.keys(row), Object.values(row)];
  return [
    saved("q.csv", rows.map((cells) => cells.join(";")).join("\n")),
    saved("q.xlsx", await writeXlsx({ sheets: [{ name: "Questions", rows }] })),
    saved("q.json", JSON.stringify([row])),
    saved("q.jsonl", JSON.stringify(row)),
  ];
}

test.each([
  ...SPAN_NAMES.from.map((name, i) => ({ [name]: 30, [SPAN_NAMES.to[i]]: 90 })),
  { "Begin [hh:mm:ss]": "0:00:30", "Stop [hh:mm:ss]": "0:01:30" },
  { begin_sec: "30 s", stop_sec: "1 min 30 s" },
  { "Start (ms)": 30000, "End (ms)": 90000 },
  { "Start (min)": 0.5, "End (min)": 1.5 },
])("%j is the span from 30 to 90 s in every kind of file", async (fields) => {
  for (const file of await inEveryFormat(fields)) {
    const warnings = [];
    const [{ span }] = await readQuestions(file, { onWarning: (text) => warnings.push(text) });
    expect([span, warnings], file).toEqual([{ from: 30, to: 90 }, []]);
  }
});

test("columns and fields that nothing reads are listed once", async () => {
  const files = await inEveryFormat({ MRN: 7, gt: "B" });
  const table = saved("q.csv", "video,question,answer,label,\na,Q,A,x,y\nb,Q,A,x,");
  const warnings = [];
  for (const file of [...files, table]) await readQuestions(file, { onWarning: (text) => warnings.push(text) });
  expect(warnings).toEqual([
    ...files.map((file, i) => `These ${i < 2 ? "columns" : "fields"} of ${file} are not read: "MRN", "gt".`),
    `These columns of ${table} are not read: "label", "column 5".`,
  ]);
});

test("LLaVA's rows take the same spans, keep their patient, and have their other fields listed", async () => {
  const conversations = [
    { from: "human", value: "Q?" },
    { from: "gpt", value: "A" },
  ];
  const file = saved(
    "l.json",
    JSON.stringify([{ video: "v", conversations, begin: 1, stop: 2, patient_id: 7, fps: 1 }]),
  );
  const warnings = [];
  expect(await importLlava(file, { onWarning: (text) => warnings.push(text) })).toMatchObject([
    { span: { from: 1, to: 2 }, patient: expect.stringMatching(/^patient-/) },
  ]);
  expect(warnings).toEqual([`These fields of ${file} are not read: "fps".`]);
});

test("an operation or a patient that is spelt in two ways is one, and a doubt is named", async () => {
  const rows = ["video,question,answer,case,patient", "a,Q,A,OP-1,AB 1043", "b,Q,A,op1,ab1043", "c,Q,A,OP2,AB10-43"];
  const warnings = [];
  const questions = await readQuestions(saved("q.csv", rows.join("\n")), { onWarning: (text) => warnings.push(text) });
  expect(questions.map(({ operation, patient }) => `${operation} ${patient}`)).toEqual([
    "OP-1 AB 1043",
    "OP-1 AB 1043",
    "OP2 AB10-43",
  ]);
  expect(warnings.join()).toMatch(/one operation: "OP-1" and "op1".*one patient.*may be one: "AB 1043" and "AB10-43"/);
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
  ["q.jsonl", row({ beginFrame: 3, stop: 9 }), /"beginFrame" is not understood/],
  ["q.jsonl", row({ "start (frames)": 3, "end (frames)": 9 }), /may not be in seconds/],
  ["q.jsonl", row({ span: [1, 2], begin: 3, stop: 9 }), /a span, and also another start or end/],
  ["q.csv", "video,question,answer,begin,stop\na,Q,A,0,0.00104167", /line 2.*fraction of a day/],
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
