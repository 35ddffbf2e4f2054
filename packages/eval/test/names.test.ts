import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PseudonymKey } from "@surgkit/base/internal";
import { evaluate, predict, withoutNames, writeEvaluation } from "@surgkit/eval";
import { expect, test } from "vitest";
import { scratchFolders } from "../../../tools/testing/scratch.js";
import { writeFrames, writeRows } from "./support.js";

const scratch = scratchFolders();
const NAMES = /jane|doe(?!s)|m(ü|\\"\{?u\}?)ller|rossi|okafor|MRN|7730041|ward/i;

/** Every form of the report, and the JSON. */
async function everyForm(evaluation) {
  const forms = { json: JSON.stringify(await withoutNames(evaluation)) };
  for (const form of ["html", "md", "csv", "tex"]) {
    const file = join(scratch(), `report.${form}`);
    await writeEvaluation(file, evaluation);
    forms[form] = readFileSync(file, "utf8").replaceAll(/forward|toward/g, "");
  }
  return forms;
}

function folderIn(name) {
  const folder = join(scratch(), name);
  mkdirSync(folder);
  return folder;
}

test("a report of answers names nobody, and the user's key leads back to each row", async () => {
  const folder = folderIn("ward 5");
  const questions = ["Jane_Doe", "Müller 1961"].flatMap((operation, i) =>
    ["a", "b".repeat(80), "c"].map((id) => ({
      id: `${operation}/${id}`,
      operation,
      video: writeFrames(join(folder, `Rossi${i}`), 100 * i),
      patient: `MRN-7730041-${i}`,
      surgeon: "Dr Okafor",
      subset: i ? "Dr Okafor" : "other",
      question: `What does dr. okafor do for JaneDoe in rossi0, ${id}?`,
      reference: "The hook cuts, in 12.50 s.",
    })),
  );
  const [set, out] = [writeRows(join(folder, "Jane_Doe-set.jsonl"), questions), join(folder, "jane-doe-run.jsonl")];
  const model = {
    name: join(folder, "model"),
    settings: { adapter: join(folder, "Rossi1") },
    trainedOn: ["Jane_Doe"],
    answer: ({ question }) => (question.endsWith("bb?") ? "" : "It is MRN-7730041-0."),
  };
  await predict(set, model, { out, allowSeen: true });
  writeRows(out, readFileSync(out, "utf8").trim().split("\n").slice(1).map(JSON.parse));

  const evaluation = await evaluate(out, { questions: set });
  // The terminal is the user's own.
  expect(evaluation.warnings.join()).toContain('"Jane_Doe/a"');
  const forms = await everyForm(evaluation);
  for (const text of Object.values(forms)) expect(text).not.toMatch(NAMES);
  const key = await PseudonymKey.open();
  const revealed = forms.md.replaceAll(/\b[a-z]+-[0-9a-f]{16}/g, (pseudonym) => key.reveal(pseudonym));
  for (const { id } of questions) expect(revealed).toContain(`| ${id} |`);
  expect(revealed).toContain('too high: "Jane_Doe"');
  expect(forms.md).toContain("The hook cuts, in 12.50 s.");
  expect(forms.md).toContain(evaluation.runs[0].records[0].data.sha256);
  expect(JSON.parse(forms.json).metrics).toEqual(evaluation.metrics);
});

test("nor does a report of timelines, whatever its folds, runs and caveats are called", async () => {
  const steps = (operation, overlap = 0) =>
    [0, 1].map((i) => ({
      id: `${operation}@${i}`,
      operation,
      task: "phase",
      span: { from: i, to: i + 1 + overlap },
      labels: ["a"],
      scores: { a: 1, b: 0 },
      caveats: [`It has seen ${operation}. Left out: clips/Okafor_3.mp4, /data/Rossi/frames.`],
    }));
  const folder = folderIn("ward");
  const files = ["Jane_Doe", "Müller"].map((name) => writeRows(join(folder, `${name}.jsonl`), steps(name)));
  const twins = ["ward", "ward"].map((name) => writeRows(join(folderIn(name), "run.jsonl"), steps("Jane_Doe", 1)));
  for (const runs of [{ files }, files[0], twins]) {
    for (const text of Object.values(await everyForm(await evaluate(runs)))) expect(text).not.toMatch(NAMES);
  }
  const key = await PseudonymKey.open();
  expect((await everyForm(await evaluate({ files }))).md).toContain(
    `| operation-${key.sign("operation", "Müller")} | 2 |`,
  );
});
