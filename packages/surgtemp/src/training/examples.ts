import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { distinct, some } from "@surgkit/base/internal";
import { badCheckpoint } from "@surgkit/core/internal";
import { openRecording, type FrameRef, type Recording, type Span } from "@surgkit/video";
import { internalsOf, overSpan } from "@surgkit/video/internal";
import type { ModelConfig } from "../config.js";
import type { QuestionSource } from "../footage.js";
import { promptFor, withContext } from "../memory.js";
import type { Network } from "../model/network.js";
import { promptLength } from "../prompt/prompt.js";
import { checkContextText, checkQuestion } from "../settings.js";
import type { TrainingSettings } from "./settings.js";

/** A question with its right answer. The rows that `readQuestions` of `@surgkit/datasets` gives fit as they are. */
export interface TrainingExample extends QuestionSource {
  id: string;
  /** In seconds. The whole video if absent. */
  span?: Span;
  question: string;
  /** What the language model is told before the question, as for `ask`. */
  context?: string;
  reference: string;
  /** Its stage in the curriculum. */
  level?: "perception" | "assessment" | "reasoning";
  /** The answer as classes, which `balance` evens out. */
  label?: { finding: string; values: readonly string[] };
  /** What is asked about, and when the frames that show it occur. The span's other frames do not show it. */
  support?: { subject: string; spans: readonly Span[] };
  /** For the model card. */
  provenance?: { dataset?: string; licence?: string };
}

/** An example whose frames and tokens are known. */
export interface Sample extends TrainingExample {
  /** The whole recording, which all its samples share. */
  recording: Recording;
  frames: FrameRef[];
  /** The answer's tokens, and the one that ends it. */
  targets: number[];
  /** The most tokens that its prompt and answer can have. */
  length: number;
}

export const operationsOf = (examples: readonly TrainingExample[]): string[] =>
  distinct(examples.map(({ operation, video }) => operation ?? video));

/** The frames that any of a recording's samples uses, each once and in order. */
export function framesUsed(recording: Recording, samples: readonly Pick<Sample, "frames">[]): FrameRef[] {
  const indices = distinct(samples.flatMap(({ frames }) => frames.map(({ index }) => index)));
  return recording.at(indices.sort((a, b) => a - b));
}

/** The first few of `examples`, for a message. */
export function listIds(examples: readonly TrainingExample[]): string {
  const ids = examples.map(({ id }) => JSON.stringify(id));
  return some(ids, 5);
}

function targetsOf({ name, tokenizer, format }: ModelConfig, reference: string): number[] {
  if (tokenizer.endOfTurn === undefined)
    throw badCheckpoint(name, "has no token that ends an answer", "Use a chat model.");
  if (!reference.trim()) throw new SurgkitError("BAD_DATA", "Its answer is empty. Write one, or remove the row.");
  // SmolVLM's answers follow "Assistant:" after a space, and Qwen2's begin a line.
  const space = /\s$/.test(format.conversation.afterQuestion) ? "" : " ";
  return [...tokenizer.encode(space + reference.trim()), tokenizer.endOfTurn];
}

/** Excluded frames count too. */
function hasFramesIn(recording: Recording, { from, to }: Span): boolean {
  return internalsOf(recording).parts.some(({ place, source }) =>
    source.times.some((time) => place.start + time >= from && place.start + time < to),
  );
}

function sampleOf(
  network: Network,
  settings: TrainingSettings,
  example: TrainingExample,
  recording: Recording,
): Sample {
  const { span, question, context, reference } = example;
  checkQuestion(question);
  checkContextText(context);
  const frames = (span ? overSpan(recording, span) : recording).sample(settings.frames);
  if (frames.length === 0) {
    const problem = `${recording.path} has no frames from ${span?.from} to ${span?.to} s`;
    if (!span || !hasFramesIn(recording, span)) {
      throw new SurgkitError("BAD_DATA", `${problem}. Correct the span, or remove the row.`);
    }
    const remedy = 'Build the questions again with "surgkit data build qa", or remove the row.';
    throw new SurgkitError("EXCLUDED_FOOTAGE", `${problem} that may be used: that span is wholly excluded. ${remedy}`);
  }
  const sampledTimes = frames.map(({ time }) => time);
  // The latest times take the most tokens to write.
  const shownTimes = settings.memory === "full" ? sampledTimes : sampledTimes.slice(-settings.topK);
  const prompt = promptFor(
    network,
    { duration: recording.duration, sampledTimes, shownTimes },
    settings,
    withContext(example),
  );
  const targets = targetsOf(network.config, reference);
  return { ...example, recording, frames, targets, length: promptLength(prompt) + targets.length };
}

/** Opens each recording once, into `recordings`, so that a bad row shows before any training. */
export async function prepareSamples(
  network: Network,
  settings: TrainingSettings,
  recordings: Map<string, Recording>,
  examples: readonly TrainingExample[],
  { signal, onProgress }: TaskOptions,
): Promise<Sample[]> {
  const samples: Sample[] = [];
  const excluded = new Map<TrainingExample, SurgkitError>();
  for (const example of examples) {
    signal?.throwIfAborted();
    onProgress?.({ stage: "Checking examples", done: samples.length, total: examples.length, unit: "questions" });
    try {
      if (!recordings.has(example.video)) recordings.set(example.video, await openRecording(example.video, { signal }));
      samples.push(sampleOf(network, settings, example, recordings.get(example.video)!));
    } catch (cause) {
      if (!(cause instanceof SurgkitError)) throw cause;
      const error = new SurgkitError(cause.code, `Example ${JSON.stringify(example.id)}: ${cause.message}`, { cause });
      if (cause.code !== "EXCLUDED_FOOTAGE") throw error;
      excluded.set(example, error);
    }
  }
  const [first] = excluded.values();
  if (!first) return samples;
  const all = `Examples about excluded footage: ${excluded.size} of ${examples.length} (${listIds([...excluded.keys()])}).`;
  throw new SurgkitError(first.code, `${all} ${first.message}`, { cause: first });
}

/** The samples that fit, and those that the settings allow to be left out. */
export function splitByLength(
  network: Network,
  { maxExampleTokens, tooLong }: TrainingSettings,
  samples: readonly Sample[],
): { kept: Sample[]; skipped: Sample[] } {
  const limit = Math.min(network.config.decoder.context, maxExampleTokens ?? Infinity);
  const skipped = samples.filter(({ length }) => length > limit).sort((a, b) => b.length - a.length);
  if (skipped.length > 0 && (tooLong === "refuse" || skipped.length === samples.length)) {
    const problem = `${skipped.length} of ${samples.length} examples have over ${limit} tokens, and up to ${skipped[0]!.length}`;
    const remedy = `Shorten them, or lower frames or topK${skipped.length < samples.length ? ', or set tooLong to "skip"' : ""}.`;
    throw new SurgkitError("CONTEXT_EXCEEDED", `${problem}: ${listIds(skipped)}. ${remedy}`);
  }
  return { kept: samples.filter(({ length }) => length <= limit), skipped };
}
