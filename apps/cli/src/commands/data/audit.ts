import { messageOf } from "@surgkit/base/internal";
import type { AuditOptions } from "@surgkit/datasets";
import { Command, InvalidArgumentError } from "commander";
import { choiceOption, jsonOption } from "../../flags/common.js";
import type { Terminal } from "../../terminal/terminal.js";

function pattern(text: string): RegExp {
  try {
    return new RegExp(text, "i");
  } catch (error) {
    throw new InvalidArgumentError(`${messageOf(error)}.`);
  }
}

export function auditCommand(terminal: Terminal): Command {
  return new Command("audit")
    .description("find what a test set shares with a training set, and exit with 1 on a leak")
    .argument("<train>", "a clip manifest, a question set, a list or table of paths, or a folder")
    .argument("<test>", "the other side, in any of those forms")
    .option("--no-pixels", "compare names and ids alone, which misses re-encoded copies")
    .option("--root <folder>", "where the lists' relative paths start (default: each list's folder)")
    .option("--operation-pattern <regex>", 'finds the operation in a path, such as "case\\d+"', pattern)
    .option("--key <file>", "the key that the rows' pseudonyms came from, where that is not your own")
    .addOption(
      choiceOption(
        "--fail-on <level>",
        "certain: a shared file, source video or footage; likely: also similar frames or a patient; any: also a surgeon",
        ["certain", "likely", "any"],
      ).default("likely"),
    )
    .addOption(jsonOption())
    .action(async (train: string, test: string, flags: AuditOptions) => {
      const { auditSplit, describeAudit, leakError } = await import("@surgkit/datasets");
      const result = await auditSplit(train, test, { ...flags, ...terminal.task });
      terminal.printResult(result, describeAudit(result));
      terminal.notice(result.warnings);
      if (!result.passed) throw leakError(result);
    });
}
