// The flags that choose our model and how it answers, which `ask`, `predict` and `serve` share.
import { invalidArgument } from "@surgkit/base/internal";
import type { AnswererOptions, ModelParts } from "@surgkit/surgtemp";
import type { Command } from "commander";
import type { EngineName } from "../library/engines.js";
import type { SurgTempOptions } from "../library/models.js";
import type { Terminal } from "../terminal/terminal.js";
import { choiceOption, decimal, wholeNumber } from "./common.js";
import { addEngineOptions } from "./engine.js";

type LoadFlags = Pick<SurgTempOptions, "device" | "dtype" | "adapter" | "merge" | "imageSize" | "cache"> & {
  engine: EngineName;
};

export type ModelFlags = LoadFlags & AnswererOptions & { model?: string; tower?: string; projector?: string };

/** The flags that mean nothing to an endpoint or a module. */
export const OUR_MODEL_ONLY = "model tower projector adapter merge fast topK select memory dtype".split(" ");

export function addModelOptions(command: Command): Command {
  command
    .option("--model <model>", "a folder or a Hub name (default: HuggingFaceTB/SmolVLM2-500M-Video-Instruct)")
    .option("--tower <model>", "a SigLIP model; with --projector, it makes --model the language model alone")
    .option("--projector <model>", "a LLaVA model or a .safetensors file to take the projector from")
    .option("--adapter <adapter>", "a trained adapter, whose base and settings become the defaults")
    .option("--merge", "add the adapter into the weights, which is faster, and say how much that rounds it")
    .option("--frames <count>", "how many frames to sample (default: 64)", wholeNumber(1))
    .option("--fast", "approximate: encode a quarter of them, each standing in for similar neighbours")
    .option("--top-k <count>", "how many of them the model sees in full (default: 10)", wholeNumber(1))
    .addOption(
      choiceOption("--select <rule>", "how those are chosen (default: spread)", ["top", "spread", "uniform", "random"]),
    )
    .addOption(
      choiceOption("--memory <kind>", "full shows every frame to the plain model (default: temp)", [
        "temp",
        "full",
        "none",
      ]),
    )
    .option("--image-size <pixels>", "the side that frames are resized to (default: the model's own)", wholeNumber(1))
    .option("--max-tokens <count>", "the longest answer (default: 256)", wholeNumber(1))
    .option("--temperature <value>", "above 0, sample the answer (default: 0)", decimal)
    .option("--seed <number>", "for sampling and --select random (default: 0)", wholeNumber(0));
  return addEngineOptions(command).option("--no-cache", "neither read nor write the tower's features");
}

function chosenModel({ model, tower, projector }: ModelFlags): string | ModelParts | undefined {
  if (tower === undefined && projector === undefined) return model;
  if (model && tower && projector) return { tower, projector, languageModel: model };
  throw invalidArgument("A model in parts needs all of --tower, --projector and --model.");
}

/** The options of `loadSurgTemp` among the flags. */
export function loadOptions(flags: ModelFlags): LoadFlags & { model?: string | ModelParts } {
  const { engine, device, dtype, adapter, merge, imageSize, cache } = flags;
  return { engine, device, dtype, model: chosenModel(flags), adapter, merge, imageSize, cache };
}

export function noticeUnusedFlags(terminal: Terminal, { memory, topK, select }: ModelFlags): void {
  if (memory === "full" && (topK ?? select) !== undefined) {
    terminal.notice(["--memory full shows every frame, so --top-k and --select have no effect."]);
  }
}
