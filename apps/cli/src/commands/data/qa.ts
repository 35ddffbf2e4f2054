import { some } from "@surgkit/base/internal";
import type { AppliedReviews, LlavaExportOptions, ReviewProgress, ReviewSheetOptions } from "@surgkit/datasets";
import { Command, Option } from "commander";
import { choiceOption, decimal, jsonOption, wholeNumber } from "../../flags/common.js";
import { pseudonymsOption } from "../../flags/datasets.js";
import type { Terminal } from "../../terminal/terminal.js";

const SET_ARGUMENT = ["<set>", "a question set's folder"] as const;

function sampleCommand(terminal: Terminal): Command {
  return new Command("sample")
    .description("draw a stratified sample into a sheet for a clinician to fill in")
    .argument(...SET_ARGUMENT)
    .requiredOption("--out <file>", "a new .xlsx or .csv file")
    .option("--share <fraction>", "of each task in each subset; 1 takes all (default: 0.01)", decimal)
    .addOption(choiceOption("--part <part>", "draw from this side alone", ["train", "val", "test"]))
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
    .action(async (set: string, flags: ReviewSheetOptions) => {
      const { drawReviewSheet } = await import("@surgkit/datasets");
      const { rows, of } = await drawReviewSheet(set, { ...flags, ...terminal.callbacks });
      const count = flags.disputed ? `${rows} disputed` : `${rows} of ${of}`;
      terminal.printResult({ rows, of }, `Wrote ${count} pairs to ${flags.out}.\n`);
    });
}

const describeApplied = ({ verified, rejected, disputed, golden }: AppliedReviews): string =>
  `The set has ${verified} verified, ${rejected} rejected, ${disputed} disputed and ${golden} golden pairs.\n`;

function reviewCommand(terminal: Terminal): Command {
  return new Command("review")
    .description("save a filled sheet as a reviewer's, and apply it to the set")
    .argument(...SET_ARGUMENT)
    .argument("<sheet>", 'a sheet from "data qa sample"')
    .requiredOption("--reviewer <name>", "who filled it in")
    .addOption(jsonOption())
    .action(async (set: string, sheet: string, flags: { reviewer: string }) => {
      const { applyReviewSheet } = await import("@surgkit/datasets");
      const result = await applyReviewSheet(set, sheet, { ...flags, ...terminal.callbacks });
      terminal.warn(result.warnings);
      const counts = `Saved ${result.saved} reviews; ${result.blank} rows were blank.`;
      terminal.printResult(result, `${counts} ${describeApplied(result)}`);
    });
}

function applyCommand(terminal: Terminal): Command {
  return new Command("apply")
    .description("apply the reviews that are saved in the set")
    .argument(...SET_ARGUMENT)
    .addOption(jsonOption())
    .action(async (set: string) => {
      const applied = await (await import("@surgkit/datasets")).applyReviews(set, terminal.task);
      terminal.warn(applied.warnings);
      terminal.printResult(applied, describeApplied(applied));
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
    .action(async (set: string) => {
      const progress = await (await import("@surgkit/datasets")).readReviewProgress(set, terminal.callbacks);
      terminal.printResult(progress, `${describeProgress(progress)}\n`);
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
    .action(async (file: string, flags: LlavaExportOptions & { out: string }) => {
      const { convertToLlava } = await import("@surgkit/datasets");
      const result = await convertToLlava(file, { ...flags, ...terminal.callbacks });
      terminal.printResult(result, `Wrote ${result.questions} conversations to ${flags.out}.\n`);
    });
}

function importCommand(terminal: Terminal): Command {
  return new Command("import")
    .description("read LLaVA's conversation JSON into a file of questions")
    .argument("<file>", "a .json or .jsonl file")
    .requiredOption("--out <file>", "a new .jsonl file")
    .option("--videos <folder>", "where its paths start from (default: its own folder)")
    .addOption(jsonOption())
    .action(async (file: string, flags: { out: string; videos?: string }) => {
      const { convertFromLlava } = await import("@surgkit/datasets");
      const result = await convertFromLlava(file, { ...flags, ...terminal.callbacks });
      terminal.printResult(result, `Wrote ${result.questions} pairs to ${flags.out}.\n`);
    });
}

export function qaCommand(terminal: Terminal): Command {
  const qa = new Command("qa").description("review a question set, or exchange it with LLaVA");
  for (const make of [sampleCommand, reviewCommand, applyCommand, statusCommand, exportCommand, importCommand]) {
    qa.addCommand(make(terminal));
  }
  return qa;
}
