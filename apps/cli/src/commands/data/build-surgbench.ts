import { Command } from "commander";
import type { Terminal } from "../../terminal/terminal.js";
import { addBuildOptions, runBuild, type BuildFlags } from "./clip-building.js";

const EXAMPLES = `
Each source is cut by the paper's rule for it, and split 5:5 by operation. Scarce classes are dropped and dominant ones
capped, so that no class is over 10 times another. For labels of your own, use "data build clips".

Examples:
  surgkit data build surgbench cholect50 data/CholecT50 --out surgbench
  surgkit data build surgbench cholect50=data/CholecT50 autolaparo=data/task1 --share --out public`;

export function buildSurgBenchCommand(terminal: Terminal): Command {
  const command = new Command("surgbench").description(
    "build SurgBench's labelled and pretraining clips from its sources",
  );
  return addBuildOptions(command)
    .option("--no-pretraining", "build the labelled clips alone")
    .addHelpText("after", EXAMPLES)
    .action(async (sources: string[], flags: BuildFlags & { pretraining: boolean }) => {
      await runBuild(terminal, sources, flags, (await import("@surgkit/datasets")).buildSurgBench);
    });
}
