import type { ClipsOptions } from "@surgkit/datasets";
import { Command, Option } from "commander";
import { decimal, repeatable, wholeNumber } from "../../flags/common.js";
import type { Terminal } from "../../terminal/terminal.js";
import { addBuildOptions, runBuild, type BuildFlags } from "./clip-building.js";

type ClipsFlags = BuildFlags & Omit<ClipsOptions, "split"> & { task?: string[]; rebalance: boolean };

const EXAMPLES = `
Every class is kept. Only training is rebalanced, so val and test keep the real prevalence. Without --split, operations
are split 70:10:20.

Examples:
  surgkit data build clips folder recordings/by-phase --out clips
  surgkit data build clips cholect50 data/CholecT50 --task phase --split folds.json --fold 1 --out clips`;

export function buildClipsCommand(terminal: Terminal): Command {
  return addBuildOptions(new Command("clips").description("cut labelled clips from your own labels, or any dataset's"))
    .option("--task <name>", "build this task alone; may be repeated (default: all)", repeatable)
    .option("--seconds <n>", "the most that a clip plays for (default: 10)", decimal)
    .option("--speed <n>", "real seconds in one second of a clip (default: 1)", decimal)
    .option("--short-side <pixels>", "of each clip (default: 320)", wholeNumber(16))
    .option(
      "--imbalance <n>",
      "repeat rare classes in training until none is under 1/n of the largest (default: 10)",
      decimal,
    )
    .addOption(new Option("--no-rebalance", "repeat no class").conflicts("imbalance"))
    .option("--multi-label", "keep a clip's classes in one row, and keep clips that show none")
    .option("--pretraining", "also cut unlabelled clips, from all but the held-out operations")
    .addHelpText("after", EXAMPLES)
    .action(async (sources: string[], { task, rebalance, ...flags }: ClipsFlags) => {
      const chosen = { ...flags, tasks: task, imbalance: rebalance && flags.imbalance };
      await runBuild(terminal, sources, chosen, (await import("@surgkit/datasets")).buildClips);
    });
}
