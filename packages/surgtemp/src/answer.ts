import type { TaskOptions } from "@surgkit/base";
import { scope, type Engine, type Tensor } from "@surgkit/core";
import type { Scorer, Selector } from "@surgkit/temp-kernels/tensor";
import type { FrameRef } from "@surgkit/video";
import { tuningNotices } from "./adapter/tuning.js";
import type { Blueprint } from "./blueprint.js";
import type { EncodedVideo } from "./encode.js";
import { contextError, type Job } from "./forecast.js";
import { embedPrompt, generate } from "./generate.js";
import { shortfallNotices } from "./look-alikes.js";
import { buildMemory, runTemp, selectionSeed } from "./memory.js";
import { buildPrompt, promptLength } from "./prompt/prompt.js";
import { TextStream } from "./prompt/text-stream.js";
import type { AnswerSettings } from "./settings.js";

export interface ScoredFrame extends FrameRef {
  /** The mean of its patches' scores (equation 9): by default, their cosine similarity to the question. */
  score: number;
  /** From 1 among the selected frames, and null for the rest. The `full` memory selects none: it shows them all. */
  rank: number | null;
}

export interface Answer {
  question: string;
  answer: string;
  /** Every sampled frame, in time order. */
  frames: ScoredFrame[];
  /** What to tell whoever reads the answer. */
  notices: string[];
  /** `end` when the model finished. Otherwise the limit that stopped it, which a notice also names. */
  stopReason: "end" | "maxTokens" | "context";
  model: string;
  adapter?: string;
  /** As used, and whether the scorer or the selector was the caller's own. */
  settings: AnswerSettings & { customScorer: boolean; customSelector: boolean };
  tokens: { memory: number; prompt: number; answer: number };
  /** In seconds. `encode` is the video's, which its questions share. */
  timings: { encode: number; memory: number; prompt: number; generate: number };
}

export interface AskOptions extends Partial<AnswerSettings>, TaskOptions {
  /** Gets each piece of the answer as it is written. The pieces add up to the answer. */
  onText?: (text: string) => void;
  /** Replaces the cosine similarity that scores each patch. */
  scorer?: Scorer;
  /** Replaces the rule that `select` names. */
  selector?: Selector;
}

interface Prepared {
  embeddings: Tensor;
  frames: ScoredFrame[];
  memoryTokens: number;
}

function prepareWithoutVideo(blueprint: Blueprint, job: Job): Prepared {
  const { network, format, tokenizer } = blueprint;
  const prompt = buildPrompt(format, tokenizer, undefined, job.question);
  if (promptLength(prompt) >= network.config.decoder.context) throw contextError(blueprint, job, promptLength(prompt));
  return { embeddings: embedPrompt(network.decoder, prompt), frames: [], memoryTokens: 0 };
}

/** Selects among the frames that were really encoded, so that each one that is shown in full is the frame that it is said to be. */
function selectAmong(
  places: readonly number[],
  blueprint: Blueprint,
  visual: Tensor,
  job: Job,
  { scorer, selector }: AskOptions,
): number[] {
  const { topK, select, seed } = job.settings;
  const { selected, ranks } = runTemp(blueprint, visual.take(0, places), job.question, {
    topK,
    select,
    seed,
    scorer,
    selector,
  });
  return selected.map((_, rank) => places[selected[ranks.indexOf(rank + 1)]!]!);
}

/** Builds the memory for one question, and from it the embeddings of the whole prompt. */
function prepare(blueprint: Blueprint, engine: Engine, video: EncodedVideo, job: Job, options: AskOptions): Prepared {
  const { network } = blueprint;
  const { question } = job;
  const settings = { ...job.settings, seed: selectionSeed(job.settings.seed, question, video.frames) };
  const visual = engine.tensor(video.tokens.data, video.tokens.shape);
  const chosen =
    video.standIns &&
    selectAmong(
      [...new Set(video.standIns)].sort((a, b) => a - b),
      blueprint,
      visual,
      { ...job, settings },
      options,
    );
  const { prompt, memory, pyramid } = buildMemory(
    blueprint,
    { ...video, visual },
    question,
    { ...settings, topK: chosen?.length ?? settings.topK },
    {
      scorer: options.scorer,
      selector: chosen ? () => chosen : options.selector,
    },
  );
  if (promptLength(prompt) >= network.config.decoder.context) throw contextError(blueprint, job, promptLength(prompt));

  const scores = pyramid.frameScores.toFloat32Array();
  const ranks = new Map(
    settings.memory === "full" ? [] : pyramid.selected.map((frame, i) => [frame, pyramid.ranks[i]]),
  );
  const frames = video.frames.map(({ index, time }, i) => ({
    index,
    time,
    score: scores[i]!,
    rank: ranks.get(i) ?? null,
  }));
  return { embeddings: embedPrompt(network.decoder, prompt, memory), frames, memoryTokens: memory.shape[0]! };
}

export async function answerQuestion(
  { blueprint, engine }: { blueprint: Blueprint; engine: Engine },
  video: EncodedVideo | null,
  job: Job,
  options: AskOptions,
): Promise<Answer> {
  const { onText, scorer, selector, signal, onProgress } = options;
  const { network, tokenizer } = blueprint;
  const { question, settings } = job;
  const started = performance.now();
  const { frames, memoryTokens, ...prepared } = scope(() =>
    video ? prepare(blueprint, engine, video, job, options) : prepareWithoutVideo(blueprint, job),
  );
  using embeddings = prepared.embeddings;
  const promptTokens = embeddings.shape[1]!;
  const maxTokens = Math.min(settings.maxTokens, network.config.decoder.context - promptTokens);

  const assembled = performance.now();
  const stream = new TextStream((ids) => tokenizer.decode(ids), onText);
  let stopReason: Answer["stopReason"] = maxTokens < settings.maxTokens ? "context" : "maxTokens";
  let [firstToken, answerTokens] = [0, 0];
  for await (const id of generate(network.decoder, embeddings, {
    ...settings,
    maxTokens,
    vocabulary: tokenizer.size,
    signal,
    onProgress,
  })) {
    firstToken ||= performance.now();
    if (tokenizer.endsAnswer(id)) {
      stopReason = "end";
      break;
    }
    answerTokens++;
    stream.push(id);
  }
  stream.flush();

  const limit = stopReason === "context" ? "the end of the model's context" : `the limit of ${maxTokens} tokens`;
  const seconds = (from: number, to: number): number => (to - from) / 1000;
  return {
    question,
    answer: stream.text,
    frames,
    notices: [
      ...tuningNotices(blueprint.tuning),
      ...(video?.notices ?? ["The model was shown no video."]),
      ...(video?.standIns ? shortfallNotices(video.standIns, settings.topK) : []),
      ...(stopReason === "end" ? [] : [`The answer was cut off at ${limit}.`]),
    ],
    stopReason,
    model: blueprint.name,
    ...(blueprint.tuning && { adapter: blueprint.tuning.name }),
    settings: { ...settings, customScorer: !!scorer, customSelector: !!selector },
    tokens: { memory: memoryTokens, prompt: promptTokens, answer: answerTokens },
    timings: {
      encode: video?.seconds ?? 0,
      memory: seconds(started, assembled),
      prompt: seconds(assembled, firstToken),
      generate: seconds(firstToken, performance.now()),
    },
  };
}
