import { invalidArgument } from "@surgkit/base/internal";
import { memoryTokenCount } from "@surgkit/temp-kernels";
import type { SeenOperations } from "@surgkit/core/training";
import type { Tuning } from "./adapter/tuning.js";
import type { ModelDescription } from "./checkpoint/describe.js";
import type { Network } from "./model/network.js";
import type { Preprocessing } from "./preprocess.js";
import { buildPrompt, type Prompt, type PromptFormat } from "./prompt/prompt.js";
import type { Tokenizer } from "./prompt/tokenizer.js";
import type { AnswerSettings } from "./settings.js";

const LARGEST_IMAGE = 2048;

/** Everything about a model but the values of its weights, which is enough to lay out and size a job. */
export interface Blueprint {
  name: string;
  network: Network;
  preprocessing: Preprocessing;
  format: PromptFormat;
  tokenizer: Tokenizer;
  /** Where the weights were read from, once they have been. */
  weightFiles?: readonly string[];
  tuning?: Tuning;
  /** The keys of the files that its adapter has seen. */
  seen?: SeenOperations;
}

export function withImageSize({ network, preprocessing }: ModelDescription, size: number): Preprocessing {
  const { tower, projector } = network;
  const [step, least] =
    projector.kind === "pixel-shuffle"
      ? [tower.patchSize * projector.factor, tower.patchSize * projector.factor]
      : [1, 2 * tower.patchSize];
  if (!Number.isInteger(size / step) || size < least || size > LARGEST_IMAGE) {
    const kind = step > 1 ? `a multiple of ${step}` : "a whole number";
    throw invalidArgument(
      `For this model, the image size must be ${kind} from ${least} to ${LARGEST_IMAGE}, not ${size}.`,
    );
  }
  if (size === preprocessing.size) return preprocessing;
  return { ...preprocessing, size, longestEdge: preprocessing.longestEdge && size };
}

export function tokensPerSide({ network, preprocessing }: Blueprint): number {
  return network.projector.tokensPerSide(network.tower.patchesPerSide(preprocessing.size));
}

/** When a video's frames occurred, in seconds. */
export interface Timing {
  duration: number;
  sampledTimes: readonly number[];
  shownTimes: readonly number[];
}

export function promptFor(
  blueprint: Blueprint,
  timing: Timing,
  { memory, temporalBank }: Pick<AnswerSettings, "memory" | "temporalBank">,
  question: string,
): Prompt {
  const { network, format, tokenizer } = blueprint;
  if (memory === "none") return buildPrompt(format, tokenizer, undefined, question);
  const topK = timing.shownTimes.length;
  const [side, frames] = [tokensPerSide(blueprint), timing.sampledTimes.length];
  const sizes =
    memory === "full"
      ? { rowsPerFrame: side * side, rows: network.plainMemoryLength(frames, side) }
      : {
          rowsPerFrame: side * (side + 1),
          rows: temporalBank ? memoryTokenCount({ frames, rows: side, columns: side, topK }) : topK * side * (side + 1),
        };
  return buildPrompt(format, tokenizer, { ...timing, ...sizes }, question);
}
