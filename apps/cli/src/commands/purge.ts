import { invalidArgument } from "@surgkit/base/internal";
import { purge } from "@surgkit/features";
import { Command } from "commander";
import { jsonOption, time } from "../flags/common.js";
import type { Terminal } from "../terminal/terminal.js";

export function purgeCommand(terminal: Terminal): Command {
  return new Command("purge")
    .description("remove stored features, previews and replies: those of all hidden footage, and of any that you name")
    .argument("[video...]", "recordings, or the ids of their files")
    .option("--from <time>", "only from this time on", time)
    .option("--to <time>", "only before this time", time)
    .addOption(jsonOption())
    .action(async (footage: string[], { from, to }: { from?: number; to?: number }) => {
      const span = from === undefined && to === undefined ? undefined : { from: from ?? 0, to: to ?? Infinity };
      if (span && footage.length === 0) throw invalidArgument("--from and --to need a recording. Name one.");
      const removed = await purge(footage, { span, ...terminal.task });
      terminal.printResult({ removed }, `Removed ${removed} stored ${removed === 1 ? "entry" : "entries"}.\n`);
    });
}
