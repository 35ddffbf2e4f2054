// Says before the work starts whether it will fit the model's context and the device's memory, and if not, what would.
import { SurgkitError } from "@surgkit/base";
import { formatBytes } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import { BYTES_PER_ELEMENT, elementCount } from "@surgkit/core/experimental";
import type { Recording } from "@surgkit/video";
import { promptFor, tokensPerSide, type Blueprint } from "./blueprint.js";
import { PREFILL_TOKENS } from "./generate.js";
import { promptLength } from "./prompt/prompt.js";
import type { AnswerSettings } from "./settings.js";

/** ffmpeg, the engine's scratch space, and what allocators hold back. */
const OVERHEAD_BYTES = 200e6;

export interface Job {
  frames: number;
  /** Later times take more tokens to write. */
  recording: Pick<Recording, "duration" | "span">;
  question: string;
  settings: AnswerSettings;
}

function promptTokens(blueprint: Blueprint, { frames, recording, question, settings }: Job): number {
  const { duration, span } = recording;
  const times = (count: number): number[] =>
    Array.from({ length: count }, (_, i) => span.from + (i * (span.to - span.from)) / count);
  const shownTimes = times(settings.memory === "full" ? frames : Math.min(settings.topK, frames));
  return promptLength(promptFor(blueprint, { duration, sampledTimes: times(frames), shownTimes }, settings, question));
}

export function parameterCount(entries: readonly (readonly [string, { shape: readonly number[] }])[]): number {
  return entries.reduce((count, [, { shape }]) => count + elementCount(shape), 0);
}

/** The most that a job holds at once, besides the weights. */
function workingBytes(blueprint: Blueprint, engine: Engine, job: Job): number {
  const { tower, decoder } = blueprint.network.config;
  const bytes = BYTES_PER_ELEMENT[engine.dtype];
  const tokens = promptTokens(blueprint, job);
  const visual = job.frames * tokensPerSide(blueprint) ** 2 * decoder.width * (2 * 4 + bytes);
  const patches = blueprint.network.tower.patchesPerSide(blueprint.preprocessing.size) ** 2;
  const towerBlock = patches * (10 * tower.width + tower.mlpWidth + 2 * decoder.width) * bytes;
  const cachedTokens = Math.min(tokens + job.settings.maxTokens, decoder.context);
  const caches = 2 * decoder.layers * decoder.keyHeads * decoder.headWidth * cachedTokens * bytes;
  // A block's activations and its mask, beside the memory and the prompt that is made from it.
  const block = Math.min(tokens, PREFILL_TOKENS) * (3 * decoder.mlpWidth + 14 * decoder.width + 2 * tokens) * bytes;
  const prompt = 2 * tokens * decoder.width * bytes;
  return OVERHEAD_BYTES + visual + Math.max(towerBlock, caches + block + prompt);
}

/** The largest count up to `most` that fits, or 0. */
function largestFitting(most: number, fits: (count: number) => boolean): number {
  let [low, high] = [0, most];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** What to change so that `job` fits, if fewer frames are enough. It has failed, whatever the estimate says of it. */
function suggest(job: Job, fits: (job: Job) => boolean): string | undefined {
  const mostShown = Math.min(job.settings.topK, job.frames) - (job.settings.memory === "temp" ? 1 : 0);
  const withSettings = (settings: Partial<AnswerSettings>): Job => ({
    ...job,
    settings: { ...job.settings, ...settings },
  });
  const frames = largestFitting(job.frames - 1, (count) => fits({ ...job, frames: count }));
  if (frames === 0) return undefined;
  const topK = largestFitting(mostShown, (count) => fits(withSettings({ memory: "temp", topK: count })));
  const withAll = job.settings.memory === "full" ? `the "temp" memory with a top-k of ${topK}` : `a top-k of ${topK}`;
  return `At most ${frames} frames would fit${topK > 0 ? `, or all ${job.frames} under ${withAll}` : ""}.`;
}

export function contextError(blueprint: Blueprint, job: Job, tokens: number): SurgkitError {
  const { context } = blueprint.network.config.decoder;
  const remedy = suggest(job, (smaller) => promptTokens(blueprint, smaller) < context) ?? "Shorten the question.";
  const problem = `The question and ${job.frames} frames make a prompt of ${tokens} tokens`;
  return new SurgkitError(
    "CONTEXT_EXCEEDED",
    `${problem}, and ${blueprint.name} reads fewer than ${context}. ${remedy}`,
  );
}

export function checkContext(blueprint: Blueprint, job: Job): void {
  const tokens = promptTokens(blueprint, job);
  if (tokens >= blueprint.network.config.decoder.context) throw contextError(blueprint, job, tokens);
}

/** Weights that are `loaded` are already missing from what the device has free. */
export function checkMemory(blueprint: Blueprint, engine: Engine, job: Job, { loaded }: { loaded: boolean }): void {
  const { availableBytes } = engine.memory();
  const [parameters, bytes] = [parameterCount(blueprint.network.parameters.entries()), BYTES_PER_ELEMENT[engine.dtype]];
  const needed = (job: Job): number => (loaded ? 0 : parameters * bytes) + workingBytes(blueprint, engine, job);
  if (needed(job) <= availableBytes) return;

  const room = Math.max(0, availableBytes - workingBytes(blueprint, engine, job));
  const halved =
    bytes === 4 && parameters * 2 <= room ? "It would fit in bfloat16, which is very slow on most CPUs. " : "";
  const smallerModel = `${halved}In ${engine.dtype}, a model of up to ${Math.floor(room / bytes / 1e6)} million parameters would fit.`;
  const remedy =
    suggest(job, (smaller) => needed(smaller) <= availableBytes) ?? (loaded ? "Free some memory." : smallerModel);
  const problem = `${blueprint.name} needs ${formatBytes(needed(job))} for ${job.frames} frames in ${engine.dtype}`;
  throw new SurgkitError(
    "OUT_OF_MEMORY",
    `${problem}, and the ${engine.device} has ${formatBytes(availableBytes)} free. ${remedy}`,
  );
}
