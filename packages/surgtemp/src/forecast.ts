// Says before the work starts whether it will fit the model's context and the device's memory, and if not, what would.
import { SurgkitError } from "@surgkit/base";
import { formatBytes } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import { BYTES_PER_ELEMENT } from "@surgkit/core/experimental";
import { parameterCount } from "@surgkit/core/internal";
import type { Recording } from "@surgkit/video";
import { PREFILL_TOKENS } from "./generate.js";
import { promptFor, withContext, type Asked } from "./memory.js";
import type { Network } from "./model/network.js";
import { promptLength } from "./prompt/prompt.js";
import type { AnswerSettings } from "./settings.js";

/** Decoders, the engine's scratch space, and what allocators hold back. */
const OVERHEAD_BYTES = 200e6;

/** One question, as far as its size goes. */
export interface Job extends Asked {
  frames: number;
  /** Later times take more tokens to write. */
  recording: Pick<Recording, "duration" | "span">;
  settings: AnswerSettings;
}

/** For a job without a video, or one whose video is not known yet. */
export const NO_RECORDING: Job["recording"] = { duration: 0, span: { from: 0, to: 0 } };

function promptTokens(network: Network, { frames, recording, settings, ...asked }: Job): number {
  const { duration, span } = recording;
  const times = (count: number): number[] =>
    Array.from({ length: count }, (_, i) => span.from + (i * (span.to - span.from)) / count);
  const shownTimes = times(settings.memory === "full" ? frames : Math.min(settings.topK, frames));
  return promptLength(
    promptFor(network, { duration, sampledTimes: times(frames), shownTimes }, settings, withContext(asked)),
  );
}

/** The most that a job holds at once, besides the weights. */
function workingBytes(network: Network, engine: Engine, job: Job): number {
  const { tower, decoder } = network.config;
  const bytes = BYTES_PER_ELEMENT[engine.dtype];
  const tokens = promptTokens(network, job);
  const visual = job.frames * network.tokensPerSide ** 2 * decoder.width * (2 * 4 + bytes);
  const patches = network.patchesPerSide ** 2;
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

/** `tokens` is the prompt's length, which is estimated unless the prompt has been built. */
export function checkContext(network: Network, job: Job, tokens = promptTokens(network, job)): void {
  const { name, decoder } = network.config;
  if (tokens < decoder.context) return;
  const remedy = suggest(job, (smaller) => promptTokens(network, smaller) < decoder.context) ?? "Shorten the question.";
  const problem = `The question and ${job.frames} frames make a prompt of ${tokens} tokens`;
  throw new SurgkitError("CONTEXT_EXCEEDED", `${problem}, and ${name} reads fewer than ${decoder.context}. ${remedy}`);
}

/** Weights that are `loaded` are already missing from what the device has free. */
export function checkMemory(network: Network, engine: Engine, job: Job, { loaded }: { loaded: boolean }): void {
  const { availableBytes } = engine.memory();
  const [parameters, bytes] = [parameterCount(network.parameters.entries()), BYTES_PER_ELEMENT[engine.dtype]];
  const needed = (job: Job): number => (loaded ? 0 : parameters * bytes) + workingBytes(network, engine, job);
  if (needed(job) <= availableBytes) return;

  const room = Math.max(0, availableBytes - workingBytes(network, engine, job));
  const halved =
    bytes === 4 && parameters * 2 <= room ? "It would fit in bfloat16, which is very slow on most CPUs. " : "";
  const smallerModel = `${halved}In ${engine.dtype}, a model of up to ${Math.floor(room / bytes / 1e6)} million parameters would fit.`;
  const remedy =
    suggest(job, (smaller) => needed(smaller) <= availableBytes) ?? (loaded ? "Free some memory." : smallerModel);
  const problem = `${network.config.name} needs ${formatBytes(needed(job))} for ${job.frames} frames in ${engine.dtype}`;
  throw new SurgkitError(
    "OUT_OF_MEMORY",
    `${problem}, and the ${engine.device} has ${formatBytes(availableBytes)} free. ${remedy}`,
  );
}
