import { basename } from "node:path";
import { formatClock, formatColumns, some } from "@surgkit/base/internal";
import type { DeidentifyOptions, DeidentifyResult, RemovedSpan } from "@surgkit/study";
import { Command } from "commander";
import { jsonOption } from "../flags/common.js";
import { labelsOption } from "../flags/datasets.js";
import { detectorOption, encoderOption, folderRateOption } from "../flags/encoder.js";
import { addEngineOptions } from "../flags/engine.js";
import { openStudy, type OpenStudyOptions } from "../library/study.js";
import type { Terminal } from "../terminal/terminal.js";

type DeidentifyFlags = OpenStudyOptions &
  Pick<DeidentifyOptions, "out" | "sheets" | "decisions"> & { pseudonyms?: string };

const EXAMPLES = `
Examples:
  surgkit deidentify case3.mp4 --out conference
  surgkit deidentify recordings --labels phases.xlsx --out shared --pseudonyms team-key.json`;

function removedFor(reason: RemovedSpan["reason"], removed: readonly RemovedSpan[]): string {
  const own = removed.filter((span) => span.reason === reason);
  const seconds = own.reduce((sum, { from, to }) => sum + to - from, 0);
  return own.length > 0 ? `${formatClock(seconds, 1)} in ${own.length} span${own.length > 1 ? "s" : ""}` : "-";
}

function summarize({ operations, empty, sheets, key, caveat }: DeidentifyResult, out: string): string {
  const rows = operations.map(({ name, video, labels, duration, removed, masks, reused }) => [
    name,
    basename(video) + (reused ? " (unchanged)" : ""),
    formatClock(duration, 1),
    ...[removedFor("suggested", removed), removedFor("saved", removed)],
    ...[masks.length, labels ? "yes" : "no"],
  ]);
  const header = ["Recording", "Copy", "Length", "Cut as suggested", "Cut as saved", "New masks", "Labels"];
  const advice = [
    `The copies are in ${out}. Check each against its contact sheet in ${sheets} before it leaves.`,
    `Never pass on the sheets, or the key ${key}.`,
  ];
  const lines = [
    ...(rows.length > 0 ? [formatColumns(header, rows)] : []),
    ...empty.map(({ name, sheet }) => `Nothing is left of ${name}, so it has no copy.${sheet ? ` See ${sheet}.` : ""}`),
    ...(rows.length > 0 ? advice : []),
    caveat,
  ];
  return `${lines.join("\n")}\n`;
}

export function deidentifyCommand(terminal: Terminal): Command {
  const command = new Command("deidentify")
    .description("write copies to pass on, without footage from outside the body, text, sound or names; it resumes")
    .argument("<paths...>", "recordings, or folders of them")
    .requiredOption("--out <folder>", "for the copies and their labels, apart from the recordings")
    .addOption(labelsOption())
    .option(
      "--sheets <folder>",
      "for the private contact sheets (default: contact-sheets-OUT, beside the copies unless they are on a drive of their own)",
    )
    .option(
      "--pseudonyms <key>",
      "the key to name the copies by, which is made if it is absent (default: your own key)",
    )
    .option(
      "--decisions <folder>",
      "keep what people dismissed or narrowed in the studio, whose folder is .surgkit/screenings among the recordings",
    )
    .addOption(encoderOption())
    .addOption(detectorOption())
    .addOption(folderRateOption());
  return addEngineOptions(command)
    .addOption(jsonOption())
    .addHelpText("after", EXAMPLES)
    .action(async (paths: string[], flags: DeidentifyFlags) => {
      const { out, sheets, decisions, pseudonyms: key } = flags;
      await using study = await openStudy(paths, { ...flags, ...terminal.callbacks });
      const result = await study.deidentify({ out, sheets, key, decisions, ...terminal.task });
      const { operations, empty, failed, otherFiles, notices } = result;
      terminal.notice(notices);
      if (otherFiles.length > 0)
        terminal.warn([`${out} also holds what this command did not write or check: ${some(otherFiles)}.`]);
      terminal.printResult(result, operations.length + empty.length > 0 ? summarize(result, out) : "");
      if (failed.length === 0) return;
      process.exitCode = 1;
      const total = failed.length + operations.length + empty.length;
      terminal.log(`error: ${failed.length} of ${total} recordings could not be copied:`);
      for (const { source, message } of failed)
        terminal.log(`  ${message.includes(source) ? message : `${source}: ${message}`}`);
    });
}
