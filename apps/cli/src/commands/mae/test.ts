import { existsSync } from "node:fs";
import { formatColumns } from "@surgkit/base/internal";
import type { ClassificationEvaluation } from "@surgkit/eval";
import { Command } from "commander";
import { wholeNumber } from "../../flags/common.js";
import { addMaeOptions, cacheOption, MODEL, skipOption } from "../../flags/videomae.js";
import type { TestClassifiersOptions } from "../../library/videomae/test.js";
import type { Terminal } from "../../terminal/terminal.js";
import { logSkipped } from "../../terminal/training.js";

const EXAMPLE = `
Example:
  surgkit mae test general=runs/general/model surgical=runs/surgical/model --clips clips/test.jsonl --out scores`;

/** `MODEL`, or `NAME=MODEL`. */
function parseModel(text: string): string | { name: string; model: string } {
  const [, name, model] = (existsSync(text) ? null : /^([\w.-]+)=(.+)$/s.exec(text)) ?? [];
  return name && model ? { name, model } : text;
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
    ? `\n${formatColumns(["", "Clips", ...runs.flatMap(({ name }) => [`${name} top-1`, "top-3"])], rows)}`
    : "";
}

async function run(terminal: Terminal, sources: readonly string[], flags: TestClassifiersOptions): Promise<void> {
  const { testClassifiers } = await import("../../library/videomae/test.js");
  const { summarizeEvaluation, withoutNames } = await import("@surgkit/eval");
  const { evaluation, models, report } = await testClassifiers(sources.map(parseModel), {
    ...flags,
    ...terminal.callbacks,
    onTested({ name, notices, skipped }) {
      terminal.notice(sources.length > 1 ? notices.map((notice) => `${name}: ${notice}`) : notices);
      logSkipped(terminal, skipped);
    },
  });
  if (terminal.json) {
    terminal.printResult({ ...(await withoutNames(evaluation)), models, report });
    return;
  }
  const files = models.flatMap(({ files }) => files).join(", ");
  terminal.print(
    `${summarizeEvaluation(evaluation)}${bySubCategory(evaluation)}\nPredictions  ${files}\nReport       ${report}\n`,
  );
  const logged = models.flatMap(({ notices }) => notices);
  terminal.warn(evaluation.warnings.filter((warning) => !logged.some((notice) => warning.endsWith(notice))));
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
    .action((sources: string[], flags: TestClassifiersOptions) => run(terminal, sources, flags));
}
