// The demo: the whole loop, through the public calls, on operations that it draws.
import { join } from "node:path";
import { formatClock, formatColumns, formatCount, sum, writeAtomically } from "@surgkit/base/internal";
import { writeCohort, writeSummary, type Evidence, type StudyAnswer } from "@surgkit/study";
import type { TimelineModel } from "@surgkit/timeline";
import type { ListedSegment, Validation } from "@surgkit/timeline/format";
import { writeVideo } from "@surgkit/video";
import { openStudy, type OpenStudyOptions } from "../library/study.js";
import { describeAnswer } from "../terminal/answer.js";
import type { Terminal } from "../terminal/terminal.js";
import { drawOperation, FPS } from "./scene.js";
import { drawnIn, tableOf, writeScripts } from "./script.js";

/** Within the demo's folder. */
const FILES = {
  labelled: "labelled",
  labels: "labelled/labels.csv",
  unseen: "new/case8.mp4",
  model: "drawn-model",
  timelines: "new/timelines",
  cohort: "cohort.html",
  summary: "summary.html",
};
type Files = typeof FILES;

/** One conversation. The last is about something that no label tracks. */
const QUESTIONS = [
  "How long was the hook in use?",
  "And the clipper?",
  "What came after dissection?",
  "Was there any bleeding?",
];

const DRAWN =
  "The footage is drawn, and is far easier than surgery, so these scores say nothing about real operations.";

const BOTH = `--labels ${FILES.labels} --labels ${FILES.timelines}`;
const COMMANDS = [
  `index ${FILES.labelled} ${FILES.unseen}`,
  `timeline train --labels ${FILES.labels} --out ${FILES.model}`,
  `timeline predict ${FILES.unseen} --model ${FILES.model} --out ${FILES.timelines}`,
  `ask ${FILES.unseen} "${QUESTIONS[0]!}" "${QUESTIONS[1]!}" --labels ${FILES.timelines}`,
  `cohort ${BOTH} --report ${FILES.cohort}`,
  `summary ${FILES.unseen} ${BOTH} --out ${FILES.summary}`,
].map((command) => `surgkit ${command}`);

export interface DemoResult {
  folder: string;
  files: Files;
  validation: Record<string, Validation>;
  /** Of the unseen operation. */
  drawn: Evidence[];
  predicted: ListedSegment[];
  answers: StudyAnswer[];
  /** Run in `folder`, they do the same. */
  commands: string[];
  notices: string[];
}

function timesOf(spans: readonly Evidence[], label: string | undefined): string {
  const own = spans.filter((span) => span.label === label);
  return own.map(({ from, to }) => `${formatClock(from)}-${formatClock(to)}`).join(", ") || "never";
}

const labelsIn = (spans: readonly Evidence[]): string[] => [...new Set(spans.flatMap(({ label }) => label ?? []))];

/** Returns what was drawn in the one operation that has no labels. */
async function draw(files: Files, terminal: Terminal): Promise<Evidence[]> {
  const [scripts, { signal, onProgress }] = [writeScripts(), terminal.task];
  const labelled = scripts.slice(0, -1);
  for (const [done, script] of scripts.entries()) {
    onProgress({ stage: "Drawing", done, total: scripts.length, unit: "operations" });
    const path = labelled.includes(script) ? join(files.labelled, `${script.name}.mp4`) : files.unseen;
    await writeVideo(path, drawOperation(script), { fps: FPS, signal });
  }
  await writeAtomically(files.labels, tableOf(labelled));
  terminal.print(
    `1. Drew ${scripts.length} cartoon operations, and labelled ${labelled.length} of them.\n   ${DRAWN}\n`,
  );
  return drawnIn(scripts.at(-1)!);
}

async function learn(files: Files, options: OpenStudyOptions, terminal: Terminal): Promise<TimelineModel> {
  await using study = await openStudy([files.labelled, files.unseen], { ...options, labels: files.labels });
  const { recordings, failed, notices } = await study.index(terminal.task);
  terminal.warn([...notices, ...failed.map(({ message }) => message)]);
  const [steps, computed] = (["steps", "computed"] as const).map((key) => sum(recordings.map((own) => own[key])));
  const stored =
    computed! < steps! ? `, of which ${formatCount(steps! - computed!)} were stored by an earlier run` : "";
  terminal.print(`2. Indexed ${formatCount(steps!)} seconds of video${stored}.\n`);
  if (recordings.some(({ outside }) => outside.length > 0))
    terminal.print(
      "   The index took some of it for footage from outside the body, as drawings are. It hid nothing.\n",
    );

  const model = await study.train({ out: files.model, ...terminal.task });
  const scores = model.tasks.map(({ task, validation }) => `${Math.floor(validation.accuracy)}% for ${task}s`);
  terminal.print(`3. Trained a model. On operations held out in turn, its accuracy was ${scores.join(" and ")}.\n`);
  return model;
}

async function predict(model: TimelineModel, files: Files, options: OpenStudyOptions): Promise<ListedSegment[]> {
  await using study = await openStudy(files.unseen, options);
  const { timelines } = await study.predict(model, { ...options, out: files.timelines });
  return timelines.flatMap(({ segments }) => segments);
}

export async function runDemo(folder: string, flags: OpenStudyOptions, terminal: Terminal): Promise<DemoResult> {
  const files = Object.fromEntries(Object.entries(FILES).map(([key, name]) => [key, join(folder, name)])) as Files;
  const options = { ...flags, ...terminal.callbacks, reader: false } as const;
  const drawn = await draw(files, terminal);
  const model = await learn(files, options, terminal);
  const predicted = await predict(model, files, options);
  const rows = labelsIn(drawn).map((label) => [`   ${label}`, timesOf(predicted, label), timesOf(drawn, label)]);
  terminal.print(
    `4. Predicted the operation that it had not seen:\n\n${formatColumns(["", "Predicted", "Drawn"], rows)}\n`,
  );

  await using study = await openStudy([], { ...options, labels: [files.labels, files.timelines] });
  const answers: StudyAnswer[] = [];
  terminal.print("5. Asked about it:\n");
  for (const question of QUESTIONS) {
    const answer = await study.ask(files.unseen, question, { earlier: [...answers], ...terminal.task });
    const truth = labelsIn(answer.evidence).map((label) => `${label} ${timesOf(drawn, label)}`);
    terminal.print(
      `\n> ${question}\n${describeAnswer(answer)}${truth.length > 0 ? `  Drawn: ${truth.join("; ")}\n` : ""}`,
    );
    answers.push(answer);
  }

  const [cohort, summary] = [await study.cohort(terminal.task), await study.summary(files.unseen, terminal.task)];
  await writeCohort(files.cohort, { ...cohort, notices: [DRAWN, ...cohort.notices] });
  await writeSummary(files.summary, { ...summary, notices: [DRAWN, ...summary.notices] }, terminal.task);
  const unusual = cohort.operations.flatMap(({ name, outliers }) =>
    outliers.map(({ reason }) => `   In ${name}, ${reason}\n`),
  );
  terminal.print(`\n6. Compared the operations, and drafted a summary of the new one.\n${unusual.join("")}`);
  terminal.print(`   Open ${files.cohort}\n   and ${files.summary}, whose citations play.\n`);
  terminal.print(`\nEach run writes ${folder} anew. These commands do the same there:\n`);
  terminal.print(COMMANDS.map((command) => `  ${command}\n`).join(""));
  const validation = Object.fromEntries(model.tasks.map((own) => [own.task, own.validation]));
  return { folder, files, validation, drawn, predicted, answers, commands: COMMANDS, notices: [DRAWN] };
}
