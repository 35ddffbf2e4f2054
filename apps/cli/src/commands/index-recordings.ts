import { formatClock, formatColumns, formatCount, some } from "@surgkit/base/internal";
import type { IndexRecordingsOptions, IndexResult } from "@surgkit/study";
import { Command } from "commander";
import { decimal, jsonOption, shardOption } from "../flags/common.js";
import { detectorOption, encoderOption, folderRateOption } from "../flags/encoder.js";
import { addEngineOptions } from "../flags/engine.js";
import type { ComputeOptions } from "../library/engines.js";
import { openStudy } from "../library/study.js";
import type { Terminal } from "../terminal/terminal.js";

type IndexFlags = Pick<IndexRecordingsOptions, "every" | "fps" | "shard" | "detector"> &
  Pick<ComputeOptions, "engine" | "device" | "dtype"> & { encoder?: string };

function describeSuggestions({ recordings, lookedOutside, caveat }: IndexResult): string {
  const lines = recordings.flatMap(({ name, outside, masks }) => {
    const spans = outside.map(({ from, to }) => `${formatClock(Math.floor(from))} to ${formatClock(Math.ceil(to))}`);
    const areas = masks.map(({ x, y, width, height }) => `${width}x${height} at (${x}, ${y})`);
    return [
      ...(spans.length > 0 ? [`  ${name} seems to be outside the body from ${some(spans)}.`] : []),
      ...(areas.length > 0 ? [`  ${name} seems to show text in ${some(areas)}.`] : []),
    ];
  });
  const sought = lookedOutside ? "footage from outside the body or burnt-in text" : "burnt-in text";
  const found =
    lines.length > 0 ? ["Suggested for hiding, though nothing is hidden yet:", ...lines] : [`No ${sought} was found.`];
  const sampled = 'Only some frames were looked at. "surgkit deidentify" looks between them too.';
  return `${[...found, sampled, caveat].join("\n")}\n`;
}

function summarize(result: IndexResult): string {
  const { recordings } = result;
  if (recordings.length === 0) return "";
  const sum = (key: "steps" | "computed"): number => recordings.reduce((total, own) => total + own[key], 0);
  const rows = recordings.map(({ name, steps, computed }) => [name, steps, computed]);
  const others = formatCount(sum("steps") - sum("computed"));
  return `${formatColumns(["Recording", "Steps", "Computed"], rows)}\nSteps computed: ${formatCount(sum("computed"))}. Found in the store: ${others}.\n\n${describeSuggestions(result)}`;
}

export function indexCommand(terminal: Terminal): Command {
  const command = new Command("index")
    .description("store a vector for every second of each recording, and suggest what to hide; it resumes")
    .argument("<paths...>", "recordings, or folders of them")
    .addOption(encoderOption())
    .option("--every <seconds>", "the time between vectors (default: 1)", decimal)
    .addOption(folderRateOption())
    .addOption(detectorOption())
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
