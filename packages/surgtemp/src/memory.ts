import { randomUniform } from "@surgkit/base/internal";
import type { Tensor } from "@surgkit/core";
import { temp, type TempOptions, type TempResult } from "@surgkit/temp-kernels/tensor";
import type { FrameRef } from "@surgkit/video";
import { promptFor, type Blueprint } from "./blueprint.js";
import type { Prompt } from "./prompt/prompt.js";
import type { AnswerSettings } from "./settings.js";

/** For `random` selection, which under one seed would take the same places for every question and span. */
export function selectionSeed(seed: number, question: string, frames: readonly FrameRef[]): number {
  const purpose = JSON.stringify(["selection", question, frames.map(({ index }) => index)]);
  return Math.floor(randomUniform({ seed, purpose }, 1)[0]! * 2 ** 32);
}

/** TEMP on visual: [T, H, H, D]. The question alone guides it: a template's words would swamp it. */
export function runTemp(blueprint: Blueprint, visual: Tensor, question: string, options: TempOptions): TempResult {
  const { network, tokenizer } = blueprint;
  const text = network.decoder.embedding.forward(tokenizer.encode(question));
  const separators = { grid: network.separators.grid.value, frame: network.separators.frame.value };
  return temp({ visual, text, separators }, options);
}

/** What the language model reads for one question. Answering and training share it, and it is given no answer. */
export function buildMemory(
  blueprint: Blueprint,
  { visual, duration, frames }: { visual: Tensor; duration: number; frames: readonly FrameRef[] },
  question: string,
  settings: Pick<AnswerSettings, "memory" | "temporalBank" | "topK" | "select" | "seed">,
  options: Pick<TempOptions, "scorer" | "selector" | "noise">,
): { prompt: Prompt; memory: Tensor; pyramid: TempResult } {
  const { topK, select, seed } = settings;
  const pyramid = runTemp(blueprint, visual, question, { topK, select, seed, ...options });
  const full = settings.memory === "full";
  const sampledTimes = frames.map(({ time }) => time);
  const shownTimes = full ? sampledTimes : pyramid.selected.map((frame) => sampledTimes[frame]!);
  const prompt = promptFor(blueprint, { duration, sampledTimes, shownTimes }, settings, question);
  if (full) return { prompt, memory: blueprint.network.plainMemory(visual), pyramid };
  const spatialRows = shownTimes.length * visual.shape[1]! * (visual.shape[2]! + 1);
  return { prompt, memory: settings.temporalBank ? pyramid.memory : pyramid.memory.slice(0, 0, spatialRows), pyramid };
}
