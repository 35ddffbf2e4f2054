// The memory: the rows of visual tokens that the language model reads in place of a video.
import { randomUniform } from "@surgkit/base/internal";
import type { Tensor } from "@surgkit/core";
import { memoryTokenCount } from "@surgkit/temp-kernels";
import type { TempOptions, TempResult } from "@surgkit/temp-kernels/tensor";
import type { FrameRef } from "@surgkit/video";
import type { Network } from "./model/network.js";
import { buildPrompt, type MemoryLayout, type Prompt } from "./prompt/prompt.js";
import type { AnswerSettings } from "./settings.js";

/** For `random` selection, which under one seed would take the same places for every question and span. */
export function selectionSeed(seed: number, question: string, frames: readonly FrameRef[]): number {
  const purpose = JSON.stringify(["selection", question, frames.map(({ index }) => index)]);
  return Math.floor(randomUniform({ seed, purpose }, 1)[0]! * 2 ** 32);
}

/** A question, and what the language model alone is told before it. */
export interface Asked {
  question: string;
  context?: string;
}

export const withContext = ({ question, context }: Asked): string => (context ? `${context}\n${question}` : question);

export function textOnlyPrompt({ config }: Network, question: string): Prompt {
  return buildPrompt(config.format, config.tokenizer, undefined, question);
}

/** The prompt around a memory of this video, which depends on its frames' times and not on their tokens. */
export function promptFor(
  network: Network,
  timing: Pick<MemoryLayout, "duration" | "sampledTimes" | "shownTimes">,
  { memory, temporalBank }: Pick<AnswerSettings, "memory" | "temporalBank">,
  question: string,
): Prompt {
  if (memory === "none") return textOnlyPrompt(network, question);
  const topK = timing.shownTimes.length;
  const [side, frames] = [network.tokensPerSide, timing.sampledTimes.length];
  const sizes =
    memory === "full"
      ? { rowsPerFrame: side * side, rows: network.plainMemoryLength(frames) }
      : {
          rowsPerFrame: side * (side + 1),
          rows: temporalBank ? memoryTokenCount({ frames, rows: side, columns: side, topK }) : topK * side * (side + 1),
        };
  return buildPrompt(network.config.format, network.config.tokenizer, { ...timing, ...sizes }, question);
}

/** What the language model reads for one question. Answering and training share it, and it is given no answer. */
export function buildMemory(
  network: Network,
  { visual, duration, frames }: { visual: Tensor; duration: number; frames: readonly FrameRef[] },
  asked: Asked,
  settings: Pick<AnswerSettings, "memory" | "temporalBank" | "topK" | "select" | "seed">,
  options: Pick<TempOptions, "scorer" | "selector" | "noise">,
): { prompt: Prompt; memory: Tensor; pyramid: TempResult } {
  const { topK, select, seed } = settings;
  const pyramid = network.runTemp(visual, asked.question, { topK, select, seed, ...options });
  const full = settings.memory === "full";
  const sampledTimes = frames.map(({ time }) => time);
  const shownTimes = full ? sampledTimes : pyramid.selected.map((frame) => sampledTimes[frame]!);
  const prompt = promptFor(network, { duration, sampledTimes, shownTimes }, settings, withContext(asked));
  if (full) return { prompt, memory: network.plainMemory(visual), pyramid };
  const spatialRows = shownTimes.length * visual.shape[1]! * (visual.shape[2]! + 1);
  return { prompt, memory: settings.temporalBank ? pyramid.memory : pyramid.memory.slice(0, 0, spatialRows), pyramid };
}
