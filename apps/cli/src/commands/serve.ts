import { once } from "node:events";
import type { StudioOptions } from "@surgkit/studio";
import { Command, Option } from "commander";
import { jsonOption, names, repeatable, wholeNumber } from "../flags/common.js";
import { labelsOption } from "../flags/datasets.js";
import { detectorOption, encoderOption } from "../flags/encoder.js";
import { addModelOptions, loadOptions, type ModelFlags } from "../flags/model.js";
import type { Terminal } from "../terminal/terminal.js";

interface ServeFlags
  extends
    ModelFlags,
    Pick<
      StudioOptions,
      | "port"
      | "host"
      | "token"
      | "classifier"
      | "state"
      | "labels"
      | "predictions"
      | "codebook"
      | "encoder"
      | "detector"
    > {
  allowHost?: string[];
}

/** Any user of the machine can read a process's arguments. A title is written over them. */
function hideToken(terminal: Terminal): void {
  process.title = "surgkit serve";
  terminal.log(
    "Other users could read --token as this started, and can in any program that started it. Set SURGKIT_STUDIO_TOKEN instead.",
  );
}

async function serve(terminal: Terminal, folder: string, flags: ServeFlags): Promise<void> {
  const { startStudio } = await import("@surgkit/studio");
  const { port, host, token, allowHost: allowHosts, classifier, state, labels, predictions, codebook } = flags;
  const { frames, fast, topK, select, memory, maxTokens, temperature, seed } = flags;
  await using studio = await startStudio({
    ...{ folder, port, host, token, allowHosts, state, classifier, labels, predictions, codebook },
    encoder: flags.encoder,
    detector: flags.detector,
    ...loadOptions(flags),
    settings: { frames, fast, topK, select, memory, maxTokens, temperature, seed },
  });
  const { url, page } = studio;
  const advice =
    token === undefined
      ? "Whoever has that address can see the footage, until it stops."
      : "It asks for the token that you gave.";
  const api = new URL("openapi.json", page).href;
  terminal.printResult(
    { url, page, ...(token === undefined && { token: studio.token }) },
    `The studio is at ${page}\n${advice}\nIts API is described at ${api}\nCtrl-C stops it.\n`,
  );
  const { signal } = terminal.task;
  if (!signal.aborted) await once(signal, "abort");
}

export function serveCommand(terminal: Terminal): Command {
  const command = new Command("serve")
    .description("start the studio: a page to label, train, find, ask and de-identify, and an HTTP API")
    .argument("<folder>", "with recordings, question sets and predictions; nothing outside it is served")
    .addOption(labelsOption())
    .option("--predictions <path>", "a model's predictions that do not say that they are; may be repeated", repeatable)
    .option("--codebook <file>", "what the classes are called, so that a question may use those words")
    .addOption(encoderOption())
    .addOption(detectorOption())
    .option("--port <port>", "0 takes any that is free", wholeNumber(0), 4870)
    .option("--host <address>", "to listen on", "127.0.0.1")
    .addOption(
      new Option("--token <secret>", "what clients must give, of 16 characters or more (default: a new one)").env(
        "SURGKIT_STUDIO_TOKEN",
      ),
    )
    .option("--allow-host <a,b>", "further names that it is reached by, such as a proxy's", names)
    .option("--classifier <model>", 'from "mae finetune": draws its timeline under the player')
    .option("--state <folder>", "where labels, models and history are kept (default: .surgkit in the folder)");
  return addModelOptions(command)
    .addOption(jsonOption())
    .action((folder: string, flags: ServeFlags) => {
      if (command.getOptionValueSource("token") === "cli") hideToken(terminal);
      return serve(terminal, folder, flags);
    });
}
