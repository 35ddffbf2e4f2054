import { formatColumns, formatCount } from "@surgkit/base/internal";
import type { IndexRecordingsOptions, IndexResult } from "@surgkit/study";
import { Command } from "commander";
import { decimal, jsonOption, shardOption } from "../flags/common.js";
import { encoderOption, folderRateOption } from "../flags/encoder.js";
import { addEngineOptions } from "../flags/engine.js";
import type { ComputeOptions } from "../library/engines.js";
import { openStudy } from "../library/study.js";
import type { Terminal } from "../terminal/terminal.js";

type IndexFlags = Pick<IndexRecordingsOptions, "every" | "fps" | "shard"> &
  Pick<ComputeOptions, "engine" | "device" | "dtype"> & { encoder?: string };

function summarize({ recordings }: IndexResult): string {
  if (recordings.length === 0) return "";
  const sum = (key: "steps" | "computed"): number => recordings.reduce((total, own) => total + own[key], 0);
  const rows = recordings.map(({ name, steps, computed }) => [name, steps, computed]);
  const others = formatCount(sum("steps") - sum("computed"));
  return `${formatColumns(["Recording", "Steps", "Computed"], rows)}\nSteps computed: ${formatCount(sum("computed"))}. Found in the store: ${others}.\n`;
}

export function indexCommand(terminal: Terminal): Command {
  const command = new Command("index")
    .description("store a vector for every second of each recording; run it again to resume")
    .argument("<paths...>", "recordings, or folders of them")
    .addOption(encoderOption())
    .option("--every <seconds>", "the time between vectors (default: 1)", decimal)
    .addOption(folderRateOption())
    .addOption(shardOption());
  return addEngineOptions(command)
    .addOption(jsonOption())
    .action(async (paths: string[], flags: IndexFlags) => {
      await using study = await openStudy(paths, { ...flags, ...terminal.callbacks });
      const result = await study.index({ ...flags, ...terminal.task });
      terminal.notice(result.notices);
      terminal.printResult(result, summarize(result));
      const { failed, recordings } = result;
      if (failed.length === 0) return;
      process.exitCode = 1;
      terminal.log(`error: ${failed.length} of ${failed.length + recordings.length} recordings could not be indexed:`);
      for (const { path, message } of failed)
        terminal.log(`  ${message.includes(path) ? message : `${path}: ${message}`}`);
    });
}
