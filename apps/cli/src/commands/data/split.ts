import type { Ratios, SideBalance, SplitOptions } from "@surgkit/datasets";
import { Command, InvalidArgumentError } from "commander";
import { choiceOption, decimal, jsonOption, names, wholeNumber } from "../../flags/common.js";
import { loaderOption, openSources, SOURCES_ARGUMENT } from "../../flags/datasets.js";
import type { Terminal } from "../../terminal/terminal.js";

interface SplitCommandFlags extends SplitOptions {
  out: string;
  replace?: boolean;
  loader?: string;
}

const HELP = `
A patient's operations stay on one side, and each class is shared out as evenly as that allows. Give the file to later
commands with --split, and choose one of its folds with --fold.

Examples:
  surgkit data split table mapping.json --folds 5 --out folds.json
  surgkit data split cholect50 CholecT50 endoscapes Endoscapes --ratios 8:0:2`;

/** A task with more classes than this is summed up in one line. */
const MOST_CLASSES_SHOWN = 16;

function ratios(text: string): Ratios {
  const [train, second, third, ...rest] = text.split(/[:/]/).map((part) => decimal(part.trim()));
  if (second === undefined || rest.length > 0)
    throw new InvalidArgumentError("It must be like 70:10:20, or 8:2 for no val.");
  return third === undefined ? { train: train!, test: second } : { train: train!, val: second, test: third };
}

function describe(sides: readonly SideBalance[]): string {
  const row = (title: string, cell: (side: SideBalance) => number | string): string[] => [
    title,
    ...sides.map(cell).map(String),
  ];
  const rows = [
    row("", ({ name }) => name),
    row("operations", ({ operations }) => operations),
    row("records", ({ records }) => records),
    ...Object.entries(sides[0]!.labels).flatMap(([task, counts]) => {
      const classes = Object.keys(counts).sort();
      if (classes.length <= MOST_CLASSES_SHOWN) {
        return [[task], ...classes.map((name) => row(`  ${name}`, ({ labels }) => labels[task]![name]!))];
      }
      return [
        row(
          `${task}: classes present, of ${classes.length}`,
          ({ labels }) => Object.values(labels[task]!).filter(Boolean).length,
        ),
      ];
    }),
  ];
  const width = Math.max(...rows.map(([title]) => title!.length));
  return rows
    .map(
      ([title, ...cells]) => `${(title!.padEnd(width) + cells.map((cell) => cell.padStart(9)).join("")).trimEnd()}\n`,
    )
    .join("");
}

export function splitCommand(terminal: Terminal): Command {
  return new Command("split")
    .description("make one stratified split, or several folds, that no patient straddles")
    .argument(...SOURCES_ARGUMENT)
    .option("--out <file.json>", "where to write it", "split.json")
    .option("--ratios <train:val:test>", "shares of the operations (default: 70:10:20)", ratios)
    .option("--folds <k>", "this many folds, in place of one split", wholeNumber(2))
    .option("--test <a,b,...>", "hold out these operations for testing", names)
    .option("--official", "keep the sources' own split")
    .addOption(
      choiceOption("--by <group>", "surgeon also keeps each surgeon on one side", ["patient", "surgeon"]).default(
        "patient",
      ),
    )
    .option("--seed <n>", "the same seed gives the same file", wholeNumber(0), 0)
    .option("--replace", "write over a different split")
    .addOption(loaderOption())
    .addOption(jsonOption())
    .addHelpText("after", HELP)
    .action(async (sources: string[], flags: SplitCommandFlags) => {
      const { splitDatasets, writeSplit } = await import("@surgkit/datasets");
      const { out, replace, loader } = flags;
      const datasets = await openSources(sources, { loader, ...terminal.task });
      const { plan, sides, warnings } = await splitDatasets(datasets, { ...flags, ...terminal.task });
      await writeSplit(out, plan, { replace });
      terminal.printResult({ file: out, ...plan, sides, warnings }, `${describe(sides)}\nWrote ${out}\n`);
      terminal.notice(warnings);
    });
}
