import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { invalidArgument, some } from "@surgkit/base/internal";
import type { AppliedReviews, LlavaExportOptions, Part, ReviewProgress } from "@surgkit/datasets";
import { Command, Option } from "commander";
import { decimal, jsonOption, wholeNumber } from "../../options.js";
import type { Terminal } from "../../terminal.js";
import { pseudonymsOption } from "./pseudonyms.js";

const SET_ARGUMENT = ["<set>", "a question set's folder"] as const;

function report(terminal: Terminal, json: boolean | undefined, result: object, text: string): void {
  if (json) terminal.printJson(result);
  else terminal.print(`${text}\n`);
}

interface SampleFlags {
  out: string;
  share?: number;
  part?: Part;
  golden?: boolean;
  disputed?: boolean;
  seed?: number;
  json?: boolean;
}

async function drawDisputed(terminal: Terminal, set: string, { out, part, json }: SampleFlags): Promise<void> {
  const { readQuestionSet, readReviews, reviewProgress, writeReviewSheet } = await import("@surgkit/datasets");
  const questions = await readQuestionSet(set, { rejected: true, ...terminal.warnings });
  const reviews = await readReviews(set, terminal.task);
  const disputed = new Set(reviewProgress(questions, reviews).disputed);
  const rows = questions.filter((question) => disputed.has(question.id) && (!part || question.part === part));
  if (rows.length === 0) throw invalidArgument(`${set} has no disputed pairs${part ? ` in ${part}` : ""} to draw.`);
  await writeReviewSheet(out, rows, { reviews });
  report(terminal, json, { rows: rows.length, of: rows.length }, `Wrote ${rows.length} disputed pairs to ${out}.`);
}

function sampleCommand(terminal: Terminal): Command {
  return new Command("sample")
    .description("draw a stratified sample into a sheet for a clinician to fill in")
    .argument(...SET_ARGUMENT)
    .requiredOption("--out <file>", "a new .xlsx or .csv file")
    .option("--share <fraction>", "of each task in each subset; 1 takes all (default: 0.01)", decimal)
    .addOption(new Option("--part <part>", "draw from this side alone").choices(["train", "val", "test"]))
    .addOption(
      new Option("--golden", "ask for answers to the test side's assessment questions, hiding ours").conflicts("part"),
    )
    .addOption(
      new Option("--disputed", "draw every disputed pair, with what each reviewer said").conflicts([
        "golden",
        "share",
        "seed",
      ]),
    )
    .option("--seed <n>", "another seed draws another sample (default: 0)", wholeNumber(0))
    .addOption(jsonOption())
    .action(async (set: string, flags: SampleFlags) => {
      if (flags.disputed) return drawDisputed(terminal, set, flags);
      const { out, golden, part = golden ? "test" : undefined, json, ...options } = flags;
      const { readQuestionSet, sampleQuestions, writeReviewSheet } = await import("@surgkit/datasets");
      const pool = (await readQuestionSet(set, terminal.warnings)).filter(
        (question) => (!part || question.part === part) && (!golden || question.level === "assessment"),
      );
      if (pool.length === 0)
        throw invalidArgument(
          `${set} has no ${golden ? "assessment " : ""}questions${part ? ` in ${part}` : ""}. Check the set.`,
        );
      const sample = sampleQuestions(pool, options);
      await writeReviewSheet(out, sample, { golden });
      report(
        terminal,
        json,
        { rows: sample.length, of: pool.length },
        `Wrote ${sample.length} of ${pool.length} pairs to ${out}.`,
      );
    });
}

function describeApplied(
  terminal: Terminal,
  { verified, rejected, disputed, golden, warnings }: AppliedReviews,
): string {
  for (const warning of warnings) terminal.note(`Warning: ${warning}`);
  return `The set has ${verified} verified, ${rejected} rejected, ${disputed} disputed and ${golden} golden pairs.`;
}

function reviewCommand(terminal: Terminal): Command {
  return new Command("review")
    .description("save a filled sheet as a reviewer's, and apply it to the set")
    .argument(...SET_ARGUMENT)
    .argument("<sheet>", 'a sheet from "data qa sample"')
    .requiredOption("--reviewer <name>", "who filled it in")
    .addOption(jsonOption())
    .action(async (set: string, sheet: string, { reviewer, json }: { reviewer: string; json?: boolean }) => {
      const { applyReviews, importReviewSheet } = await import("@surgkit/datasets");
      const counts = await importReviewSheet(set, sheet, { reviewer, ...terminal.task, ...terminal.warnings });
      const applied = await applyReviews(set, terminal.task);
      const text = `Saved ${counts.saved} reviews; ${counts.blank} rows were blank. ${describeApplied(terminal, applied)}`;
      report(terminal, json, { ...counts, ...applied }, text);
    });
}

function applyCommand(terminal: Terminal): Command {
  return new Command("apply")
    .description("apply the reviews that are saved in the set")
    .argument(...SET_ARGUMENT)
    .addOption(jsonOption())
    .action(async (set: string, { json }: { json?: boolean }) => {
      const applied = await (await import("@surgkit/datasets")).applyReviews(set, terminal.task);
      report(terminal, json, applied, describeApplied(terminal, applied));
    });
}

function describeProgress({ pairs, reviewed, disputed, test, reviewers, tasks, agreement }: ReviewProgress): string {
  const dimensions = ["accuracy", "clarity", "language", "consistency"] as const;
  const row = (name: string, cells: readonly (string | number)[]): string =>
    name.padEnd(12) + cells.map((cell) => String(cell).padStart(13)).join("");
  return [
    `${reviewed} of ${pairs} pairs are reviewed, and ${test.verified} of ${test.pairs} test pairs are verified.`,
    ...(disputed.length > 0
      ? [`${disputed.length} disputed: ${some(disputed, 20)}. Draw them with "data qa sample --disputed".`]
      : []),
    ...reviewers.map(
      ({ name, accepted, edited, rejected, golden }) =>
        `${name}: ${accepted} accepted, ${edited} edited, ${rejected} rejected, ${golden} golden.`,
    ),
    ...agreement.map(
      ({ reviewers: [a, b], pairs: both, agreed, kappa }) =>
        `${a} and ${b} agree on ${agreed} of ${both} verdicts${kappa === undefined ? "" : ` (kappa ${kappa.toFixed(2)})`}.`,
    ),
    ...(tasks.length > 0 ? ["", row("Task", ["reviews", ...dimensions])] : []),
    ...tasks.map((task) => row(task.task, [task.reviews, ...dimensions.map((name) => task[name]?.toFixed(1) ?? "-")])),
  ].join("\n");
}

function statusCommand(terminal: Terminal): Command {
  return new Command("status")
    .description("show the progress of review, mean ratings and agreement")
    .argument(...SET_ARGUMENT)
    .addOption(jsonOption())
    .action(async (set: string, { json }: { json?: boolean }) => {
      const { readQuestionSet, readReviews, reviewProgress } = await import("@surgkit/datasets");
      const progress = reviewProgress(
        await readQuestionSet(set, { rejected: true, ...terminal.warnings }),
        await readReviews(set, terminal.task),
      );
      report(terminal, json, progress, describeProgress(progress));
    });
}

function exportCommand(terminal: Terminal): Command {
  return new Command("export")
    .description("write questions as LLaVA's conversation JSON, with a clip of each segment")
    .argument("<questions>", "a file of questions, such as a set's train.jsonl")
    .requiredOption("--out <file>", "the JSON file; clips go in a folder beside it")
    .option("--frames <count>", "the most frames in a clip (default: 64)", wholeNumber(1))
    .option("--no-clips", 'cut nothing, and give each recording with "start" and "end"')
    .addOption(pseudonymsOption())
    .addOption(jsonOption())
    .action(async (file: string, { out, json, ...options }: LlavaExportOptions & { out: string; json?: boolean }) => {
      if (resolve(out) === resolve(file)) throw invalidArgument(`${out} is the file to export. Choose another name.`);
      const { exportLlava, readQuestions } = await import("@surgkit/datasets");
      const questions = await readQuestions(file, terminal.warnings);
      await exportLlava(out, questions, { ...options, ...terminal.task });
      report(terminal, json, { questions: questions.length }, `Wrote ${questions.length} conversations to ${out}.`);
    });
}

function importCommand(terminal: Terminal): Command {
  return new Command("import")
    .description("read LLaVA's conversation JSON into a file of questions")
    .argument("<file>", "a .json or .jsonl file")
    .requiredOption("--out <file>", "a new .jsonl file")
    .option("--videos <folder>", "where its paths start from (default: its own folder)")
    .addOption(jsonOption())
    .action(async (file: string, { out, videos, json }: { out: string; videos?: string; json?: boolean }) => {
      if (existsSync(out) || !out.endsWith(".jsonl"))
        throw invalidArgument(`${out} must be a new file that ends in .jsonl. Choose another name.`);
      const { importLlava, writeQuestions } = await import("@surgkit/datasets");
      const questions = await importLlava(file, { videos, ...terminal.warnings });
      await writeQuestions(out, questions);
      const absent = [...new Set(questions.map(({ video }) => video))].filter((video) => !existsSync(video));
      if (absent.length > 0)
        terminal.note(`Warning: ${absent.length} videos are absent, such as ${absent[0]!}. Check --videos.`);
      report(
        terminal,
        json,
        { questions: questions.length, absentVideos: absent.length },
        `Wrote ${questions.length} pairs to ${out}.`,
      );
    });
}

export function qaCommand(terminal: Terminal): Command {
  const qa = new Command("qa").description("review a question set, or exchange it with LLaVA");
  for (const make of [sampleCommand, reviewCommand, applyCommand, statusCommand, exportCommand, importCommand]) {
    qa.addCommand(make(terminal));
  }
  return qa;
}
