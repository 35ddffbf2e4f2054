// What "data build surgbench" and "data build clips" share.
import { formatColumns } from "@surgkit/base/internal";
import type { ClipBuild, ClipBuildOptions, Dataset } from "@surgkit/datasets";
import type { Command } from "commander";
import { jsonOption, repeatable, shardOption, wholeNumber } from "../../flags/common.js";
import {
  addSplitOptions,
  loaderOption,
  openSources,
  pseudonymsOption,
  SOURCES_ARGUMENT,
  splitFrom,
  type SplitFlags,
} from "../../flags/datasets.js";
import type { Terminal } from "../../terminal/terminal.js";

export interface BuildFlags extends SplitFlags, Omit<ClipBuildOptions, "split" | "signal" | "onProgress"> {
  loader?: string;
}

export function addBuildOptions(command: Command): Command {
  return addSplitOptions(command)
    .argument("[sources...]", SOURCES_ARGUMENT[1])
    .requiredOption("--out <folder>", "where to build; the same command resumes a build that was stopped")
    .option("--seed <n>", "decides the sides and which clips are taken (default: 0)", wholeNumber(0))
    .option("--unlabelled <path>", "a video or a folder of videos, for pretraining alone; may be repeated", repeatable)
    .option("--share", "leave out sources whose terms do not let clips be passed on")
    .option("--share-own", "as --share, and state that your own recordings may be passed on, so that they stay in")
    .addOption(pseudonymsOption())
    .option("--keep-blank", "keep frames that are all black or all white")
    .option("--skip-unreadable", "count footage that cannot be read and go on, instead of stopping")
    .option("--audit-pixels", "have the audit look for re-encoded copies too, which decodes the clips again")
    .option("--rebuild", "replace a build that the folder holds from other settings or inputs, as after an exclusion")
    .option("--jobs <n>", "ffmpeg processes at once (default: one a core, up to 16)", wholeNumber(1))
    .addOption(shardOption())
    .addOption(loaderOption())
    .addOption(jsonOption());
}

function describe({ out, written, manifests, classes, dropped, audits }: ClipBuild): string {
  const parts = (["train", "val", "test"] as const).filter((part) => part in manifests);
  const filled = classes.filter(({ rows }) => parts.some((part) => rows[part] > 0));
  const verdicts = Object.entries(audits).map(([part, { testRows, suspectedRows, looked }]) => {
    const suspects = suspectedRows > 0 ? `, though ${suspectedRows} share a surgeon` : "";
    return `Audit of ${part}, by ${looked.testRows > 0 ? "names, ids and pixels" : "names and ids"}: none of ${testRows} rows leaks${suspects}.\n`;
  });
  return [
    formatColumns(
      ["Manifest", "Rows", "Clips", "Operations"],
      Object.entries(manifests).map(([name, { rows, clips, operations }]) => [
        `${name}.jsonl`,
        rows,
        clips,
        operations,
      ]),
    ),
    formatColumns(
      ["Id", "Task", `Class (${filled.length} of ${classes.length} have clips)`, ...parts],
      filled.map(({ id, source, task, label, rows }) => [
        id,
        source ? `${source} ${task}` : task,
        label,
        ...parts.map((part) => rows[part]),
      ]),
    ),
    formatColumns(
      ["Left out of", "Because", "Count", ""],
      dropped.map(({ dataset, reason, count, unit }) => [dataset, reason, count, unit]),
    ),
    `${verdicts.join("")}The build is in ${out}. Clips encoded in this run: ${written}.\n`,
  ]
    .filter(Boolean)
    .join("\n");
}

export async function runBuild<Flags extends BuildFlags>(
  terminal: Terminal,
  sources: readonly string[],
  flags: Flags,
  builder: (datasets: Dataset[], options: Omit<Flags, "split"> & ClipBuildOptions) => Promise<ClipBuild>,
): Promise<void> {
  const split = await splitFrom(flags);
  const datasets = await openSources(sources, { loader: flags.loader, ...terminal.task });
  const result = await builder(datasets, { ...flags, split, ...terminal.task });
  terminal.printResult(result, describe(result));
  terminal.notice(result.warnings);
}
