// The flags that choose our model and how it answers, which `ask`, `demo` and `predict` share.
import { invalidArgument } from "@surgkit/base/internal";
import type { FloatType } from "@surgkit/core";
import type { AnswerSettings, ModelParts, SurgTemp, Workload } from "@surgkit/surgtemp";
import { Option, type Command } from "commander";
import { engineOption, ENGINES, type EngineName } from "./engines.js";
import { decimal, deviceOption, wholeNumber } from "./options.js";
import type { Terminal } from "./terminal.js";

export interface ModelFlags extends Partial<AnswerSettings> {
  model?: string;
  tower?: string;
  projector?: string;
  frames: number;
  imageSize?: number;
  engine: EngineName;
  device: string;
  dtype?: FloatType;
  cache: boolean;
}

export function addModelOptions(command: Command, defaults: { frames: number }): Command {
  const choice = (flags: string, help: string, choices: string[]): Option => new Option(flags, help).choices(choices);
  return command
    .option("--model <model>", "a folder or a Hub name (default: HuggingFaceTB/SmolVLM2-500M-Video-Instruct)")
    .option("--tower <model>", "a SigLIP model; with --projector, it makes --model the language model alone")
    .option("--projector <model>", "a LLaVA model or a .safetensors file to take the projector from")
    .option("--frames <count>", "how many frames to sample", wholeNumber(1), defaults.frames)
    .option("--top-k <count>", "how many of them the model sees in full (default: 10)", wholeNumber(1))
    .addOption(
      choice("--select <rule>", "how those are chosen (default: spread)", ["top", "spread", "uniform", "random"]),
    )
    .addOption(choice("--memory <kind>", "full shows every frame to the plain model (default: temp)", ["temp", "full"]))
    .option("--image-size <pixels>", "the side that frames are resized to (default: the model's own)", wholeNumber(1))
    .option("--max-tokens <count>", "the longest answer (default: 256)", wholeNumber(1))
    .option("--temperature <value>", "above 0, sample the answer (default: 0)", decimal)
    .option("--seed <number>", "for sampling and --select random (default: 0)", wholeNumber(0))
    .addOption(engineOption())
    .addOption(deviceOption())
    .addOption(choice("--dtype <type>", "default: the fastest on this device", ["float32", "bfloat16"]))
    .option("--no-cache", "neither read nor write the tower's features");
}

function chosenModel({ model, tower, projector }: ModelFlags): string | ModelParts | undefined {
  if (tower === undefined && projector === undefined) return model;
  if (model && tower && projector) return { tower, projector, languageModel: model };
  throw invalidArgument("A model in parts needs all of --tower, --projector and --model.");
}

/** Checks the flags and starts the engine, which is quick. The function that it returns loads the weights. */
export async function prepareModel(
  terminal: Terminal,
  flags: ModelFlags,
): Promise<(workload: Pick<Workload, "frames" | "recording" | "questions">) => Promise<SurgTemp>> {
  const { device, dtype, imageSize, cache } = flags;
  const model = chosenModel(flags);
  if (flags.memory === "full" && (flags.topK ?? flags.select) !== undefined) {
    terminal.note("Note: --memory full shows every frame, so --top-k and --select have no effect.");
  }
  const { createEngine } = await ENGINES[flags.engine]();
  const engine = await createEngine({ device, dtype });
  if (dtype === "bfloat16" && (await createEngine({ device })).dtype !== dtype) {
    terminal.note("Note: this processor has no bfloat16 instructions, so float32 would be many times faster.");
  }
  return async (workload) => {
    const { loadSurgTemp } = await import("@surgkit/surgtemp");
    return loadSurgTemp({ engine, model, imageSize, cache, workload: { ...flags, ...workload }, ...terminal.task });
  };
}
