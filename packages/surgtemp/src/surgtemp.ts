import { SurgkitError } from "@surgkit/base";
import { invalidArgument, Queue } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import { openRecording, type OpenOptions, type Recording } from "@surgkit/video";
import type { Tuning } from "./adapter/tuning.js";
import { answerQuestion, type Answer, type AskOptions } from "./answer.js";
import { answerWith, recogniser, type AnswererOptions, type ModelAnswerer } from "./answerer.js";
import type { Blueprint } from "./blueprint.js";
import { encodeFrames, encoderName, type EncodedVideo } from "./encode.js";
import type { FeatureCache } from "./feature-cache.js";
import { checkContext, checkMemory } from "./forecast.js";
import { checkFastMemory, findStandIns, standInNotice } from "./look-alikes.js";
import { checkFrameCount, checkQuestion, DEFAULT_FRAMES, resolveSettings, type AnswerSettings } from "./settings.js";

/** `fps`, `from`, `to` and `exclude` go with a path. A recording that is already open has its own. */
export interface EncodeOptions extends OpenOptions {
  /** How many frames to sample evenly. The default is the adapter's, or 64; a shorter video gives each of its frames once. */
  frames?: number;
  /** Approximates: encodes a quarter of the frames, each standing in for the neighbours that look like it. */
  fast?: boolean;
}

/** A loaded model, from `loadSurgTemp`. Calls made at the same time run one after the other. */
export class SurgTemp implements Disposable {
  readonly #queue = new Queue();
  readonly #blueprint: Blueprint;
  readonly #openCache: ((signal?: AbortSignal) => Promise<FeatureCache>) | undefined;
  #disposed = false;
  readonly #trained: Partial<AnswerSettings>;
  readonly engine: Engine;
  /** How many frames it samples by default. */
  readonly frames: number;

  /** @internal */
  constructor(
    engine: Engine,
    blueprint: Blueprint,
    trained: Partial<AnswerSettings> & { frames?: number },
    openCache?: (signal?: AbortSignal) => Promise<FeatureCache>,
  ) {
    this.engine = engine;
    this.#blueprint = blueprint;
    this.#openCache = openCache;
    this.#trained = trained;
    this.frames = trained.frames ?? DEFAULT_FRAMES;
  }

  /** The folder or Hub name that it was loaded from. */
  get name(): string {
    return this.#blueprint.name;
  }

  /** The adapter that it was loaded with, if any. */
  get adapter(): Tuning | undefined {
    return this.#blueprint.tuning;
  }

  /** Samples a video file, a folder of numbered frames or a manifest, and turns its frames into visual tokens. */
  async encode(source: string | Recording, options: EncodeOptions = {}): Promise<EncodedVideo> {
    const { frames: count = this.frames, fps, from, to, exclude, signal } = options;
    checkFrameCount(count);
    if (typeof source !== "string" && !(source as Partial<Recording> | undefined)?.sample) {
      throw invalidArgument("encode: the video must be a path, or a recording from openRecording.");
    }
    if (typeof source !== "string" && [fps, from, to, exclude].some((option) => option !== undefined)) {
      throw invalidArgument("encode: for an open recording, give fps, from, to and exclude to openRecording instead.");
    }
    return this.#inTurn(signal, async () => {
      const [blueprint, engine, started] = [this.#blueprint, this.engine, performance.now()];
      const recording = typeof source === "string" ? await openRecording(source, options) : source;
      const { path, duration, span, notices } = recording;
      const frames = recording.sample(count);
      // The least that any question will need.
      const job = {
        frames: frames.length,
        recording,
        question: "",
        settings: resolveSettings({ topK: 1, maxTokens: 1 }),
      };
      checkContext(blueprint, job);
      checkMemory(blueprint, engine, job, { loaded: true });
      const cache = await this.#openCache?.(signal);
      const standIns = options.fast ? await findStandIns(recording, frames, options) : undefined;
      const tokens = await encodeFrames({ blueprint, engine, cache }, recording, frames, options, standIns);
      return {
        path,
        duration,
        span: { ...span },
        frames,
        tokens,
        encodedBy: encoderName(blueprint, engine),
        cachedFrames: cache?.hits ?? 0,
        ...(standIns && { standIns }),
        seconds: (performance.now() - started) / 1000,
        notices: [
          ...notices,
          ...(standIns ? [standInNotice(standIns)] : []),
          ...(cache?.overflow
            ? [`${cache.overflow} frames did not fit the feature cache. Raise SURGKIT_CACHE_GB to keep them.`]
            : []),
        ],
      };
    });
  }

  /**
   * Answers one question. The question is always read as text, even where it spells the model's special tokens.
   * With `null` for the video, the model answers from the question alone, which shows what it can guess.
   */
  async ask(video: EncodedVideo | null, question: string, options: AskOptions = {}): Promise<Answer> {
    const [blueprint, engine] = [this.#blueprint, this.engine];
    checkQuestion(question);
    const ours = encoderName(blueprint, engine);
    if (video !== null && (video as Partial<EncodedVideo> | undefined)?.encodedBy !== ours) {
      throw invalidArgument(`ask: the video must be what encode() returned for ${ours}. Encode it with this model.`);
    }
    const recording = video ?? { duration: 0, span: { from: 0, to: 0 } };
    const settings = resolveSettings(options, this.#trained);
    if (video?.standIns) checkFastMemory(settings);
    const job = { frames: video?.frames.length ?? 1, recording, question, settings };
    return this.#inTurn(options.signal, () => {
      checkMemory(blueprint, engine, job, { loaded: true });
      return answerQuestion({ blueprint, engine }, settings.memory === "none" ? null : video, job, options);
    });
  }

  /** This model with fixed settings, as `predict` from `@surgkit/eval` takes it. */
  answerer({ frames = this.frames, fast, ...given }: AnswererOptions = {}): ModelAnswerer {
    checkFrameCount(frames);
    const { name, preprocessing, tuning, seenSources, weightFiles = [] } = this.#blueprint;
    const { name: engine, dtype } = this.engine;
    const settings = resolveSettings(given, this.#trained);
    if (fast) checkFastMemory(settings);
    const recorded = {
      ...settings,
      imageSize: preprocessing.size,
      engine,
      dtype,
      ...(fast && { fast }),
      ...(tuning?.drift && { merged: true }),
    };
    return {
      name: tuning ? `${name} with ${tuning.name}` : name,
      frames,
      weightFiles,
      settings: recorded,
      trainedOn: tuning?.trainedOn,
      validatedOn: tuning?.validatedOn,
      recognise: seenSources && recogniser(seenSources),
      answer: answerWith(this, settings, fast),
    };
  }

  /** Frees the weights. Calls that have not finished are rejected. */
  dispose(): void {
    this.#disposed = true;
    this.#blueprint.network.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #inTurn<T>(signal: AbortSignal | undefined, job: () => Promise<T>): Promise<T> {
    return this.#queue.run(signal, () => {
      if (this.#disposed) throw new SurgkitError("DISPOSED", `${this.name} has been disposed. Load it again.`);
      return job();
    });
  }
}
