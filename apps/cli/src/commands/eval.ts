import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { distinct, invalidArgument, userKeyFile } from "@surgkit/base/internal";
import type { Chat } from "@surgkit/chat";
import type { EvaluateOptions, RunSource } from "@surgkit/eval";
import { Command } from "commander";
import { decimal, jsonOption, repeatable, wholeNumber } from "../flags/common.js";
import { labelsOption, loaderOption, openLabels } from "../flags/datasets.js";
import { addEndpointOptions, chatAt, chatFrom, logUsage, type EndpointFlags } from "../flags/endpoint.js";
import { addPredictionOptions, type PredictionFlags } from "../flags/predictions.js";
import type { Terminal } from "../terminal/terminal.js";

interface EvalFlags
  extends EndpointFlags, PredictionFlags, Pick<EvaluateOptions, "relax" | "resamples" | "seed" | "allowSeen"> {
  labels?: string[];
  loader?: string;
  folds?: boolean;
  questions?: string;
  codebook?: string;
  judge?: string[];
  verbalizer?: string;
  report?: string[];
}

/** `FILE`, or `NAME=FILE`, or `NAME=FOLD,FOLD`. */
function parseRun(text: string): RunSource & { files: string[] } {
  const [, name, files] = (existsSync(text) ? null : /^([^=]+)=(.+)$/.exec(text)) ?? [];
  return files ? { name, files: existsSync(files) ? [files] : files.split(",") } : { files: [text] };
}

/** A report that cannot be written should fail before the judges are paid, and must never replace an input. */
function checkReports(reports: readonly string[], inputs: readonly (string | undefined)[]): void {
  for (const report of reports) {
    if (!/\.(html?|md|csv|tex)$/i.test(report)) {
      throw invalidArgument(`--report needs a name that ends in .html, .md, .csv or .tex, not ${report}.`);
    }
    if (inputs.some((input) => input !== undefined && resolve(input) === resolve(report))) {
      throw invalidArgument(`${report} is one of the inputs. Give the report another name.`);
    }
  }
}

/** `MODEL`, or `MODEL,URL[,VARIABLE]`. An address of its own never gets the key that was meant for `--endpoint`. */
async function chatFor(text: string, flags: EndpointFlags): Promise<Chat> {
  const [model = "", endpoint, apiKeyEnv] = text.split(",");
  if (endpoint === undefined) return chatFrom(flags, model);
  if (apiKeyEnv !== undefined) return chatFrom({ ...flags, endpoint, apiKeyEnv }, model);
  return chatAt({ baseUrl: endpoint, model }, flags);
}

function judgeNames({ judge, verbalizer, endpoint, endpointModel }: EvalFlags): string[] {
  const names = distinct([endpointModel ?? [], judge ?? []].flat());
  if (endpoint !== undefined && names.length === 0 && verbalizer === undefined) {
    throw invalidArgument("Say what --endpoint is for, with --judge MODEL or --verbalizer MODEL.");
  }
  return names;
}

async function run(terminal: Terminal, predictions: string[], flags: EvalFlags): Promise<void> {
  const { evaluate, summarizeEvaluation, withoutNames, writeEvaluation } = await import("@surgkit/eval");
  const {
    report: reports = [],
    questions,
    codebook,
    relax,
    resamples,
    seed,
    fps,
    classes,
    task,
    allowSeen,
    loader,
  } = flags;
  const named = predictions.map(parseRun);
  const files = named.flatMap((source) => source.files);
  const labels = flags.labels && (await openLabels(flags.labels, { loader, ...terminal.task }));
  checkReports(reports, [...files, questions, codebook, ...(labels ?? []).map(({ path }) => path)]);
  const judges = await Promise.all(judgeNames(flags).map((name) => chatFor(name, flags)));
  const verbalizer = flags.verbalizer === undefined ? undefined : await chatFor(flags.verbalizer, flags);

  const timed = { labels, fps, classes, task, allowSeen };
  const options = { questions, codebook, judges, verbalizer, relax, resamples, seed, ...timed, ...terminal.task };
  const evaluation = await evaluate(flags.folds ? { name: "pooled folds", files } : named, options).finally(() => {
    for (const chat of [judges, verbalizer ?? []].flat()) logUsage(terminal, chat);
  });
  if (terminal.json) terminal.printResult(await withoutNames(evaluation));
  else terminal.print(summarizeEvaluation(evaluation));
  terminal.warn(evaluation.warnings);
  for (const report of reports) {
    await writeEvaluation(report, evaluation);
    terminal.log(`Wrote ${report}`);
  }
  if (reports.length > 0) terminal.log(`Reports name nobody. What each pseudonym stands for is in ${userKeyFile()}`);
}

export function evalCommand(terminal: Terminal): Command {
  const command = new Command("eval")
    .description("score any model's answers, classifications or timelines")
    .argument(
      "<predictions...>",
      "JSON Lines, JSON, CSV, .xlsx or a folder of timelines; several are compared with the first. Also NAME=FILE, or NAME=FOLD,FOLD",
    )
    .option("--folds", "pool the files as the folds of one run")
    .option("--questions <file>", "the question set: it gives the references, and shows missing and extra ids")
    .option("--codebook <file>", "what the labels mean (default: the run's own)")
    .option("--resamples <count>", "for intervals and p-values (default: 1000)", wholeNumber(100))
    .option("--seed <number>", "for resampling (default: 0)", wholeNumber(0))
    .option("--report <file>", "also write a report: .html, .md, .csv or .tex; may be repeated", repeatable)
    .addOption(jsonOption())
    .optionsGroup("Timelines, spans, or a class for each frame:")
    .addOption(labelsOption())
    .addOption(loaderOption())
    .option(
      "--relax <seconds>",
      "forgive a phase this near to where it is true (default: 0, with 10 beside it)",
      decimal,
    )
    .option("--allow-seen", "score even operations that the model was trained on");
  addPredictionOptions(command)
    .optionsGroup("Language models, each given as MODEL at --endpoint, or as MODEL,URL[,KEY_VARIABLE]:")
    .option("--judge <model>", "marks each answer from 0 to 100; may be repeated", repeatable)
    .option("--verbalizer <model>", "turns answers into labels (default: offline rules)");
  return addEndpointOptions(command).action((predictions: string[], flags: EvalFlags) =>
    run(terminal, predictions, flags),
  );
}
