import { formatColumns } from "@surgkit/base/internal";
import type { KindResult, ValidateOptions, ValidationResult } from "@surgkit/study";
import { Command } from "commander";
import { jsonOption, keyOption } from "../flags/common.js";
import { addEndpointOptions, chatFrom, logUsage, type EndpointFlags } from "../flags/endpoint.js";
import { addModelOptions, loadOptions, type ModelFlags } from "../flags/model.js";
import { validate } from "../library/validate.js";
import type { Terminal } from "../terminal/terminal.js";

type ValidateFlags = ModelFlags & EndpointFlags & ValidateOptions;

const EXAMPLES = `
Examples:
  surgkit validate qa/test.jsonl --adapter run/adapter
  surgkit validate predictions.jsonl --adapter run/adapter
  surgkit validate qa/test.jsonl --endpoint http://127.0.0.1:8080/v1 --endpoint-model my-model`;

const OUTCOMES: Record<KindResult["outcome"], string> = {
  validated: "validated",
  few: "too few to tell",
  blind: "not clearly above the wrong video",
  inaccurate: "wrong too often",
};

function describe({ kinds, file }: ValidationResult): string {
  const share = (part: number, whole: number): string => (whole > 0 ? `${Math.floor((100 * part) / whole)}%` : "-");
  const header = ["Kind", "Asked", "Right", "Wrong video", "p", "Sure", "Then right", "Result"];
  const rows = kinds.map((own) => [
    own.kind,
    own.questions,
    share(own.right, own.questions),
    share(own.rightWithOtherVideo, own.questions),
    `${own.p < 0.001 ? "<0.001" : own.p.toFixed(3)}${own.testedBy === "spans" ? "*" : ""}`,
    share(own.answered, own.questions),
    share(own.answeredRight, own.answered),
    OUTCOMES[own.outcome],
  ]);
  const passed = kinds.filter(({ outcome }) => outcome === "validated").length;
  return [
    ...(kinds.length > 0 ? [formatColumns(header, rows).trimEnd()] : []),
    ...(kinds.some(({ testedBy }) => testedBy === "spans")
      ? ["* Too few operations differed to test across them, so this is across their spans."]
      : []),
    `Validated ${passed} of ${kinds.length} kinds of question. For the rest, ask gives only a guess.`,
    `Wrote ${file}\n`,
  ].join("\n");
}

async function run(terminal: Terminal, file: string, flags: ValidateFlags): Promise<void> {
  const endpoint = (flags.endpoint ?? flags.endpointModel) === undefined ? undefined : await chatFrom(flags);
  const restart = flags.restart ?? flags.refreshReplies;
  try {
    const result = await validate(file, { ...flags, ...loadOptions(flags), endpoint, restart, ...terminal.callbacks });
    terminal.printResult(result);
    if (terminal.json) return;
    terminal.notice(result.notices);
    terminal.print(describe(result));
  } finally {
    if (endpoint) logUsage(terminal, endpoint);
  }
}

export function validateCommand(terminal: Terminal): Command {
  const command = new Command("validate")
    .description("find which kinds of question an adapter or an endpoint's model may answer; run it again to resume")
    .argument("<file>", "a question set about unseen operations, or predictions with the wrong-video control")
    .option("--out <file.jsonl>", "where the answers to a question set go (default: validation-answers.jsonl)")
    .option("--timelines <folder>", "the test operations' predicted timelines, for an adapter that reads them")
    .option("--codebook <file>", "what the labels mean (default: the run's, or codebook.json beside the questions)")
    .option("--restart", "discard the answers at --out and ask again, using no cached reply")
    .addOption(keyOption())
    .addOption(jsonOption())
    .addHelpText("after", EXAMPLES);
  addModelOptions(command.optionsGroup("An adapter (predictions keep the settings that made them):"));
  addEndpointOptions(command.optionsGroup("A vision endpoint (--frames is 16 and --image-size 512 by default):"));
  return command.action((file: string, flags: ValidateFlags) => run(terminal, file, flags));
}
