import type { PredictOptions, PredictResult } from "@surgkit/eval";
import { Command, Option } from "commander";
import { jsonOption, keyOption, shardOption } from "../flags/common.js";
import { addEndpointOptions, chatFrom, logUsage, type EndpointFlags } from "../flags/endpoint.js";
import { addModelOptions, loadOptions, noticeUnusedFlags, OUR_MODEL_ONLY, type ModelFlags } from "../flags/model.js";
import { loadSurgTemp } from "../library/models.js";
import type { Terminal } from "../terminal/terminal.js";

const CONTROLS = { "no-video": "noVideo", "other-video": "otherVideo", shuffled: "shuffled" } as const;

interface PredictFlags extends ModelFlags, EndpointFlags, PredictOptions {
  control?: (keyof typeof CONTROLS)[];
  module?: string;
}

async function run(terminal: Terminal, file: string, flags: PredictFlags): Promise<PredictResult> {
  const { endpointAnswerer, moduleAnswerer, predict } = await import("@surgkit/eval");
  // What is wrong with a question set is said before any weights are fetched.
  const questions = await (await import("@surgkit/datasets")).readQuestions(file, terminal.callbacks);
  const controls = flags.controls ?? flags.control?.map((name) => CONTROLS[name]);
  // The answers at --out are replies too.
  const restart = flags.restart ?? flags.refreshReplies;
  const options = { ...flags, restart, controls, questionsFile: file, ...terminal.task };
  if (flags.module !== undefined) return predict(questions, await moduleAnswerer(flags.module, flags), options);
  if ((flags.endpoint ?? flags.endpointModel) !== undefined) {
    const chat = await chatFrom(flags);
    try {
      return await predict(questions, endpointAnswerer(chat, flags), options);
    } finally {
      logUsage(terminal, chat);
    }
  }
  const chosen = loadOptions(flags);
  noticeUnusedFlags(terminal, flags);
  using model = await loadSurgTemp({ ...chosen, workload: flags, ...terminal.callbacks });
  return await predict(questions, model.answerer(flags), options);
}

export function predictCommand(terminal: Terminal): Command {
  const command = new Command("predict")
    .description("answer a question set with our model, an endpoint or your own code; run it again to resume")
    .argument("<questions>", "a question set: JSON Lines, JSON, CSV or .xlsx")
    .option("--out <file.jsonl>", "where the answers go", "predictions.jsonl")
    .option("--controls", "also ask with no video, with another operation's, and with shuffled frames")
    .addOption(
      new Option("--control <names...>", "only these controls").choices(Object.keys(CONTROLS)).conflicts("controls"),
    )
    .option("--other-videos <questions>", "also draw wrong videos from this set, as a test of one operation needs")
    .option("--timelines <folder>", "tell the model what these predicted timelines know of each span")
    .option("--codebook <file>", "what the labels mean (default: codebook.json beside the questions)")
    .option("--restart", "discard the answers at --out and ask again, using no cached reply")
    .option("--allow-seen", "test operations that the adapter was, or may have been, trained on")
    .addOption(keyOption())
    .addOption(shardOption())
    .addOption(jsonOption());
  addModelOptions(command.optionsGroup("Our model:"));
  addEndpointOptions(command.optionsGroup("A vision endpoint (--frames is 16 and --image-size 512 by default):"));
  command
    .optionsGroup("Your own code:")
    .option("--module <file.js>", "its default export takes {question, video} and returns the answer");

  const option = (name: string): Option => command.options.find((one) => one.attributeName() === name)!;
  option("endpoint").conflicts([...OUR_MODEL_ONLY, "timelines"]);
  option("module").conflicts([...OUR_MODEL_ONLY, "endpoint", "endpointModel", "imageSize", "maxTokens", "temperature"]);

  return command.action(async (questions: string, flags: PredictFlags) => {
    const result = await run(terminal, questions, flags);
    terminal.printResult(result);
    if (terminal.json) return;
    const { out, count, asked, resumed, record } = result;
    for (const { text, count: times } of record.notices)
      terminal.log(`Note${times < count ? ` (${times} of ${count})` : ""}: ${text}`);
    terminal.notice(result.notices);
    terminal.print(`Wrote ${count} answers to ${out}: ${asked} new replies, and ${resumed} from before.\n`);
    terminal.log(`Score them with: surgkit eval ${out} --report report.html`);
  });
}
