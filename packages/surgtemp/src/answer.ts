import type { TaskOptions } from "@surgkit/base";
import { distinct } from "@surgkit/base/internal";
import { scope, type Engine, type Tensor } from "@surgkit/core";
import type { Scorer, Selector } from "@surgkit/temp-kernels/tensor";
import type { FrameRef } from "@surgkit/video";
import { tuningNotices, type Tuning } from "./adapter/tuning.js";
import type { EncodedVideo } from "./encode.js";
import { shortfallNotices } from "./fast-encoding.js";
import { checkContext, type Job } from "./forecast.js";
import { embedPrompt, generate } from "./generate.js";
import { buildMemory, selectionSeed, textOnlyPrompt, withContext } from "./memory.js";
import type { Network } from "./model/network.js";
import { promptLength } from "./prompt/prompt.js";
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
  /**
   * The probability, from 0 to 1, that the model gives to this whole answer and its ending, or 0 if it was cut off.
   * Other wordings take their share, so compare it only among answers to one kind of question.
   */
  confidence: number;
  /** What it was told besides the question. */
  context?: string;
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
  /** Text that the language model reads before the question, such as `describeSpan` gives. It does not guide selection. */
  context?: string;
  /** Gets each piece of the answer as it is written. The pieces add up to the answer. */
  onText?: (text: string) => void;
  /** Replaces the cosine similarity that scores each patch. */
  scorer?: Scorer;
  /** Replaces the rule that `select` names. */
  selector?: Selector;
}

const NO_CONTEXT = "This adapter was trained to read what a timeline knows of the span, and was told nothing.";

/** What the decoder reads, and the scored frames that it was made from. */
interface DecoderInput {
  embeddings: Tensor;
  frames: ScoredFrame[];
  memoryTokens: number;
}

function textOnlyInput(network: Network, job: Job): DecoderInput {
  const prompt = textOnlyPrompt(network, withContext(job));
  checkContext(network, job, promptLength(prompt));
  return { embeddings: embedPrompt(network.decoder, prompt), frames: [], memoryTokens: 0 };
}

/** Builds the memory for one question, and from it the embeddings of the whole prompt. */
function videoInput(
  network: Network,
  engine: Engine,
  video: EncodedVideo,
  job: Job,
  { scorer, selector }: AskOptions,
): DecoderInput {
  const { question, settings } = job;
  const { topK, select } = settings;
  const seed = selectionSeed(settings.seed, question, video.frames);
  const visual = engine.tensor(video.tokens.data, video.tokens.shape);
  let chosen: number[] | undefined;
  if (video.standIns) {
    // Selects only among the frames that were really encoded, best first. Otherwise a frame that is shown in full
    // could be a copy of its neighbour.
    const encoded = distinct(video.standIns).sort((a, b) => a - b);
    const options = { topK, select, seed, scorer, selector };
    const { selected, ranks } = network.runTemp(visual.take(0, encoded), question, options);
    chosen = selected.map((_, rank) => encoded[selected[ranks.indexOf(rank + 1)]!]!);
  }
  const { prompt, memory, pyramid } = buildMemory(
    network,
    { ...video, visual },
    job,
    { ...settings, seed, topK: chosen?.length ?? topK },
    { scorer, selector: chosen ? () => chosen : selector },
  );
  checkContext(network, job, promptLength(prompt));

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
  { network, engine, tuning }: { network: Network; engine: Engine; tuning: Tuning | undefined },
  video: EncodedVideo | null,
  job: Job,
  options: AskOptions,
): Promise<Answer> {
  const { onText, scorer, selector, signal, onProgress } = options;
  const { tokenizer } = network.config;
  const { question, context, settings } = job;
  const started = performance.now();
  const { frames, memoryTokens, ...input } = scope(() =>
    video ? videoInput(network, engine, video, job, options) : textOnlyInput(network, job),
  );
  using embeddings = input.embeddings;
  const promptTokens = embeddings.shape[1]!;
  const maxTokens = Math.min(settings.maxTokens, network.config.decoder.context - promptTokens);

  const assembled = performance.now();
  const stream = new TextStream((ids) => tokenizer.decode(ids), onText);
  let stopReason: Answer["stopReason"] = maxTokens < settings.maxTokens ? "context" : "maxTokens";
  // A product, since one doubtful finding spoils a list, and a mean would let the words around it hide that.
  let [firstToken, answerTokens, confidence] = [0, 0, 1];
  const generation = { ...settings, maxTokens, vocabulary: tokenizer.size, signal, onProgress };
  for await (const { id, probability } of generate(network.decoder, embeddings, generation)) {
    firstToken ||= performance.now();
    confidence *= probability;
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
    confidence: stopReason === "end" ? confidence : 0,
    ...(context && { context }),
    frames,
    notices: [
      ...tuningNotices(tuning),
      ...(video?.notices ?? ["The model was shown no video."]),
      ...(video && tuning?.contextTasks && !context ? [NO_CONTEXT] : []),
      ...(video?.standIns ? shortfallNotices(video.standIns, settings.topK) : []),
      ...(stopReason === "end" ? [] : [`The answer was cut off at ${limit}.`]),
    ],
    stopReason,
    model: network.config.name,
    ...(tuning && { adapter: tuning.name }),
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
