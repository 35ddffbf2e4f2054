import { existsSync } from "node:fs";
import { basename, join, parse, resolve } from "node:path";
import { writeJsonLines } from "@surgkit/base/internal";
import { invalidArgument } from "@surgkit/base/internal";
import type { ClassificationEvaluation } from "@surgkit/eval";
import { Command } from "commander";
import { columns } from "../../columns.js";
import { startEngine } from "../../engines.js";
import { wholeNumber } from "../../options.js";
import type { Terminal } from "../../terminal.js";
import { addMaeOptions, cacheOption, MODEL, noteSkipped, skipOption, type MaeFlags } from "./shared.js";

interface TestFlags extends MaeFlags {
  clips: string;
  out: string;
  task?: string;
  segments?: number;
  crops?: number;
  skipUnreadable?: boolean;
  cache: boolean;
}

const EXAMPLE = `
Example:
  surgkit mae test general=runs/general/model surgical=runs/surgical/model --clips clips/test.jsonl --out scores`;

/** `NAME=MODEL`, or a model that goes by its own name or by its run's. */
function named(given: string): { name: string; model: string } {
  const [, name, model] = (existsSync(given) ? null : /^([\w.-]+)=(.+)$/s.exec(given)) ?? [];
  const { dir, base } = parse(resolve(given));
  return name && model ? { name, model } : { name: base === "model" ? basename(dir) : base, model: given };
}

/** SurgBench's table 4. */
function bySubCategory({ runs }: ClassificationEvaluation): string {
  const groupsOf = ({ tasks }: (typeof runs)[number]): (typeof tasks)[number]["breakdowns"][string] =>
    tasks[0]!.breakdowns.subCategory ?? tasks[0]!.breakdowns.subset ?? [];
  const rows = groupsOf(runs[0]!).map(({ name, top1 }, i) => [
    name,
    top1.count,
    ...runs.flatMap((run) =>
      [groupsOf(run)[i]!.top1, groupsOf(run)[i]!.top3].map(({ perClip }) => perClip?.toFixed(1) ?? "-"),
    ),
  ]);
  return rows.length > 0
    ? `\n${columns(["", "Clips", ...runs.flatMap(({ name }) => [`${name} top-1`, "top-3"])], rows)}`
    : "";
}

async function test(terminal: Terminal, given: readonly string[], flags: TestFlags): Promise<void> {
  const models = given.map(named);
  const twice = models.find(({ name }, i) => models.findIndex((other) => other.name === name) < i);
  if (twice) throw invalidArgument(`Two models are called ${twice.name}. Name them as NAME=MODEL.`);
  const fileOf = (name: string): string => join(flags.out, `${name}.predictions.jsonl`);
  const [{ loadVideoMae }, { readLabelled }] = await Promise.all([import("@surgkit/videomae"), import("./clips.js")]);
  const engine = await startEngine(terminal, flags);

  const runs = [];
  for (const { name, model: source } of models) {
    using model = await loadVideoMae({ engine, model: source, ...terminal.task });
    const clips = await readLabelled(terminal, [flags.clips], flags.task ?? model.task, "Choose one with --task.");
    const { rows, skipped, notices } = await model.test(clips, { ...flags, ...terminal.task });
    await writeJsonLines(
      fileOf(name),
      rows.map((row) => ({ format: "surgkit-prediction", version: 1, ...row, caveats: notices })),
    );
    for (const notice of notices) terminal.note(`Note: ${models.length > 1 ? `${name}: ` : ""}${notice}`);
    noteSkipped(terminal, skipped);
    runs.push({ name, files: [fileOf(name)], skipped, notices });
  }

  const { evaluateClassifications, summarizeEvaluation, withoutNames, writeEvaluation } = await import("@surgkit/eval");
  const evaluation = await evaluateClassifications(runs);
  const report = join(flags.out, "scores.html");
  await writeEvaluation(report, evaluation);
  if (flags.json) {
    terminal.printJson({ ...(await withoutNames(evaluation)), models: runs, report });
    return;
  }
  const files = runs.flatMap(({ files }) => files).join(", ");
  terminal.print(
    `${summarizeEvaluation(evaluation)}${bySubCategory(evaluation)}\nPredictions  ${files}\nReport       ${report}\n`,
  );
  for (const warning of evaluation.warnings) {
    if (!runs.some(({ notices }) => notices.some((notice) => warning.endsWith(notice))))
      terminal.note(`Warning: ${warning}`);
  }
}

export function testCommand(terminal: Terminal): Command {
  const command = new Command("test")
    .description("score classifiers on labelled clips, side by side")
    .argument("<models...>", `each is ${MODEL}; also NAME=MODEL`)
    .requiredOption("--clips <manifest>", 'such as the test.jsonl of "surgkit data build"')
    .requiredOption("--out <folder>", "gets each model's predictions, and scores.html")
    .option("--task <name>", "where the clips have several (default: the model's)")
    .option("--segments <n>", "windows of time that are averaged (default: 5)", wholeNumber(1))
    .option("--crops <n>", "crops of each, for a model that was trained on crops (default: 3)", wholeNumber(1))
    .addOption(skipOption())
    .addOption(cacheOption());
  return addMaeOptions(command)
    .addHelpText("after", EXAMPLE)
    .action((given: string[], flags: TestFlags) => test(terminal, given, flags));
}
