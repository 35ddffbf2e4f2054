import type { QuestionSetOptions, QuestionSetSummary, SideCount } from "@surgkit/datasets";
import { Command } from "commander";
import { jsonOption, names, shardOption, wholeNumber } from "../../flags/common.js";
import {
  addSplitOptions,
  loaderOption,
  openSources,
  pseudonymsOption,
  SOURCES_ARGUMENT,
  splitFrom,
  type SplitFlags,
} from "../../flags/datasets.js";
import { addEndpointOptions, chatFrom, logUsage, type EndpointFlags } from "../../flags/endpoint.js";
import type { Terminal } from "../../terminal/terminal.js";

interface Flags extends SplitFlags, EndpointFlags, Omit<QuestionSetOptions, "split" | "codebook"> {
  codebook?: string;
  loader?: string;
}

const EXAMPLES = `
Templates write the pairs, unless --endpoint names an LLM.

Examples:
  surgkit data build qa cholect50 CholecT50 endoscapes endoscapes --out qa
  surgkit data build qa table findings.xlsx --codebook codebook.xlsx --split split.json --out qa`;

const windowSize = (text: string): number => (text === "all" ? Infinity : wholeNumber(3)(text));

function describe({ sides, tasks }: QuestionSetSummary): string {
  const row = (name: string, level: string, counts: readonly (string | number)[]): string =>
    `${name.padEnd(44)}${level.padEnd(12)}${counts.map((count) => String(count).padStart(8)).join("")}`;
  const label = ({ task, title }: QuestionSetSummary["tasks"][number]): string => `${task.padEnd(9)}${title}`;
  const total = (name: string, count: (side: SideCount) => number): string =>
    row(name, "", Object.values(sides).map(count));
  const unsupported = tasks.filter(({ needs }) => needs);
  return [
    row("Task", "Level", Object.keys(sides)),
    ...tasks.flatMap((task) => (task.needs ? [] : row(label(task), task.level, [task.train, task.val, task.test]))),
    total("Pairs", ({ questions }) => questions),
    total("Verified", ({ verified }) => verified),
    total("Operations", ({ operations }) => operations.length),
    ...(unsupported.length > 0 ? ["", "These labels do not support:"] : []),
    ...unsupported.map((task) => `${label(task).padEnd(44)}needs ${task.needs!}`),
  ].join("\n");
}

export function buildQaCommand(terminal: Terminal): Command {
  const command = new Command("qa")
    .description("write a split set of questions and answers from datasets' labels")
    .argument(...SOURCES_ARGUMENT)
    .requiredOption("--out <folder>", "a new folder, or a set to build again")
    .option("--test <operations>", "test on these, such as VID70,VID73 (default: the paper's split)", names)
    .option("--val <operations>", "validate on these", names);
  addSplitOptions(command)
    .option("--tasks <names>", "write only these, such as TP,CVSA,order", names)
    .option("--templates <names>", "write only from these, such as presence,instruments", names)
    .option("--segments <kinds>", "ask only about these, such as window,phase", names)
    .option("--window <frames>", 'labelled frames in each window, or "all" (default: 32)', windowSize)
    .option("--stride <frames>", "from one window to the next (default: half a window)", wholeNumber(1))
    .option("--codebook <file>", "what each finding means, in place of the datasets' own definitions")
    .option("--seed <n>", "decides the split and the wording (default: 0)", wholeNumber(0))
    .option("--every-wording", "on the training side, write each pair in all of its template's wordings")
    .option("--refine", "turn the set's reviews into guidance for this build and later ones")
    .option("--no-pixels", "audit the split by names and ids alone")
    .addOption(pseudonymsOption())
    .addOption(loaderOption());
  return addEndpointOptions(command)
    .option("--send-keyframes", "send the endpoint keyframes with their boxes, as well as labels and captions")
    .addOption(shardOption())
    .addHelpText("after", EXAMPLES)
    .addOption(jsonOption())
    .action(async (sources: string[], flags: Flags) => {
      const { buildQuestionSet, readCodebook } = await import("@surgkit/datasets");
      const datasets = await openSources(sources, { loader: flags.loader });
      const split = await splitFrom(flags);
      const codebook =
        flags.codebook === undefined ? undefined : await readCodebook(flags.codebook, terminal.callbacks);
      const chat = (flags.endpoint ?? flags.endpointModel) === undefined ? undefined : await chatFrom(flags);
      const summary = await buildQuestionSet(datasets, { ...flags, split, codebook, chat, ...terminal.task }).finally(
        () => chat && logUsage(terminal, chat),
      );
      terminal.warn(summary.warnings);
      terminal.printResult(summary, `${describe(summary)}\n\nWrote ${flags.out}.\n`);
    });
}
