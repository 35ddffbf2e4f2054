import { SurgkitError } from "@surgkit/base";
import { checkChoice, invalidArgument, Queue } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import { Extraction, type Encoder, type Store } from "@surgkit/features";
import { openRecording, provenanceOf, whyWithdrawn, type OpenOptions, type Recording } from "@surgkit/video";
import type { Tuning } from "./adapter/tuning.js";
import { answerQuestion, type Answer, type AskOptions } from "./answer.js";
import { answerWith, seenChecks, type AnswererOptions, type ModelAnswerer } from "./answerer.js";
import type { Blueprint } from "./blueprint.js";
import { encodeFrames, type EncodedVideo } from "./encode.js";
import { checkContext, checkMemory } from "./forecast.js";
import { checkFastMemory, findStandIns, standInNotice } from "./look-alikes.js";
import { checkFrameCount, checkQuestion, DEFAULT_FRAMES, resolveSettings, type AnswerSettings } from "./settings.js";
import { meanPooled, towerEncoder, type EncodingIds } from "./tower.js";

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
  readonly #ids: EncodingIds;
  readonly #store: Store | undefined;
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
    ids: EncodingIds,
    store: Store | undefined,
  ) {
    this.engine = engine;
    this.#blueprint = blueprint;
    this.#ids = ids;
    this.#store = store;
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

  /**
   * Its vision tower alone, which gives one embedding for a frame: the mean of its patch tokens. With `pooling: "none"`
   * it gives every token, as [patches, width], and shares what `encode` stores.
   */
  encoder({ pooling = "mean" }: { pooling?: "mean" | "none" } = {}): Encoder {
    checkChoice("pooling", pooling, ["mean", "none"]);
    const tower = towerEncoder(this.#blueprint, this.engine, this.#ids.tower);
    const encoder = pooling === "mean" ? meanPooled(tower) : tower;
    return { ...encoder, encode: (frames, task) => this.#inTurn(task.signal, () => encoder.encode(frames, task)) };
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
      const tower = new Extraction(towerEncoder(blueprint, engine, this.#ids.tower), this.#store);
      const standIns = options.fast ? await findStandIns(recording, frames, this.#store, options) : undefined;
      const tokens = await encodeFrames({ blueprint, engine, tower }, recording, frames, options, standIns);
      return {
        path,
        duration,
        span: { ...span },
        frames,
        tokens,
        encodedBy: this.#ids.tokens,
        provenance: await provenanceOf(recording, frames),
        cachedFrames: tower.hits,
        ...(standIns && { standIns }),
        seconds: (performance.now() - started) / 1000,
        notices: [
          ...notices,
          ...(standIns ? [standInNotice(standIns)] : []),
          ...(tower.overflow > 0
            ? [`${tower.overflow} frames did not fit the feature cache. Raise SURGKIT_CACHE_GB to keep them.`]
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
    if (video !== null && (video as Partial<EncodedVideo> | undefined)?.encodedBy !== this.#ids.tokens) {
      const ours = `the weights of ${this.name} at ${blueprint.preprocessing.size} px in ${engine.dtype}`;
      throw invalidArgument(`ask: the video must be what encode() returned for ${ours}. Encode it with this model.`);
    }
    const recording = video ?? { duration: 0, span: { from: 0, to: 0 } };
    const settings = resolveSettings(options, this.#trained);
    if (video?.standIns) checkFastMemory(settings);
    const job = { frames: video?.frames.length ?? 1, recording, question, settings };
    return this.#inTurn(options.signal, async () => {
      const withdrawal = video && (await whyWithdrawn(video.provenance, options));
      if (withdrawal) {
        const message = `ask: footage of ${video.path} has been ${withdrawal} since it was encoded. Encode it again.`;
        throw new SurgkitError("EXCLUDED_FOOTAGE", message);
      }
      checkMemory(blueprint, engine, job, { loaded: true });
      return answerQuestion({ blueprint, engine }, settings.memory === "none" ? null : video, job, options);
    });
  }

  /** This model with fixed settings, as `predict` from `@surgkit/eval` takes it. */
  answerer({ frames = this.frames, fast, ...given }: AnswererOptions = {}): ModelAnswerer {
    checkFrameCount(frames);
    const { name, preprocessing, tuning, seen, weightFiles = [] } = this.#blueprint;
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
      ...(seen && seenChecks(seen)),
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
