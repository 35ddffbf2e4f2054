import { SurgkitError } from "@surgkit/base";
import { checkChoice, invalidArgument, Queue } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import type { Encoder, Store } from "@surgkit/features";
import { whyWithdrawn, type Recording } from "@surgkit/video";
import type { Adapter } from "./adapter/read.js";
import type { Tuning } from "./adapter/tuning.js";
import { answerQuestion, type Answer, type AskOptions } from "./answer.js";
import { answerWith, seenChecks, type AnswererOptions, type ModelAnswerer } from "./answerer.js";
import { encodeVideo, type EncodedVideo, type EncodeOptions } from "./encode.js";
import { checkFastMemory } from "./fast-encoding.js";
import { checkMemory, NO_RECORDING } from "./forecast.js";
import { towerEncoder, type EncodingIds } from "./frame-encoder.js";
import type { Network } from "./model/network.js";
import { checkContextText, checkFrameCount, checkQuestion, DEFAULT_FRAMES, resolveSettings } from "./settings.js";

/** What a network's weights came from, and where its features are kept. */
type LoadedWith = { ids: EncodingIds; store?: Store; weightFiles: string[]; adapter?: Adapter; tuning?: Tuning };

/** A loaded model, from `loadSurgTemp`. Calls made at the same time run one after the other. */
export class SurgTemp implements Disposable {
  readonly engine: Engine;
  /** How many frames it samples by default. */
  readonly frames: number;
  readonly #network: Network;
  readonly #loaded: LoadedWith;
  readonly #queue = new Queue();
  #disposed = false;

  /** @internal */
  constructor(engine: Engine, network: Network, loaded: LoadedWith) {
    this.engine = engine;
    this.frames = loaded.adapter?.record?.settings.frames ?? DEFAULT_FRAMES;
    this.#network = network;
    this.#loaded = loaded;
  }

  /** The folder or Hub name that it was loaded from. */
  get name(): string {
    return this.#network.config.name;
  }

  /** The adapter that it was loaded with, if any. */
  get adapter(): Tuning | undefined {
    return this.#loaded.tuning;
  }

  /** The tasks whose timelines its adapter was trained to read, which is none for most. Give `ask` their `describeSpan` as `context`. */
  get contextTasks(): readonly string[] {
    return this.#loaded.tuning?.contextTasks ?? [];
  }

  /**
   * Its vision tower alone, which gives one embedding for a frame: the mean of its patch tokens. With `pooling: "none"`
   * it gives every token, as [patches, width], and shares what `encode` stores.
   */
  encoder({ pooling = "mean" }: { pooling?: "mean" | "none" } = {}): Encoder {
    checkChoice("pooling", pooling, ["mean", "none"]);
    return towerEncoder(this.#network, this.engine, this.#loaded.ids.tower, {
      isPooled: pooling === "mean",
      inTurn: (signal, work) => this.#inTurn(signal, work),
    });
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
    const model = { network: this.#network, engine: this.engine, ...this.#loaded };
    return this.#inTurn(signal, () => encodeVideo(model, source, count, options));
  }

  /**
   * Answers one question. The question is always read as text, even where it spells the model's special tokens.
   * With `null` for the video, the model answers from the question alone, which shows what it can guess.
   */
  async ask(video: EncodedVideo | null, question: string, options: AskOptions = {}): Promise<Answer> {
    const [network, engine, tuning] = [this.#network, this.engine, this.#loaded.tuning];
    checkQuestion(question);
    checkContextText(options.context);
    if (video !== null && (video as Partial<EncodedVideo> | undefined)?.encodedBy !== this.#loaded.ids.tokens) {
      const ours = `the weights of ${this.name} at ${network.config.preprocessing.size} px in ${engine.dtype}`;
      throw invalidArgument(`ask: the video must be what encode() returned for ${ours}. Encode it with this model.`);
    }
    const recording = video ?? NO_RECORDING;
    const settings = resolveSettings(options, this.#loaded.adapter?.record?.settings);
    if (video?.standIns) checkFastMemory(settings);
    const job = { frames: video?.frames.length ?? 1, recording, question, context: options.context, settings };
    return this.#inTurn(options.signal, async () => {
      const withdrawal = video && (await whyWithdrawn(video.provenance, options));
      if (withdrawal) {
        const message = `ask: footage of ${video.path} has been ${withdrawal} since it was encoded. Encode it again.`;
        throw new SurgkitError("EXCLUDED_FOOTAGE", message);
      }
      checkMemory(network, engine, job, { loaded: true });
      return answerQuestion({ network, engine, tuning }, settings.memory === "none" ? null : video, job, options);
    });
  }

  /** This model with fixed settings, as `predict` from `@surgkit/eval` takes it. */
  answerer({ frames = this.frames, fast, ...given }: AnswererOptions = {}): ModelAnswerer {
    checkFrameCount(frames);
    const { adapter, tuning, weightFiles } = this.#loaded;
    const { name, preprocessing } = this.#network.config;
    const { name: engine, dtype } = this.engine;
    const settings = resolveSettings(given, adapter?.record?.settings);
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
      contextTasks: tuning?.contextTasks,
      trainedOn: tuning?.trainedOn,
      validatedOn: tuning?.validatedOn,
      ...(adapter?.seen && seenChecks(adapter.seen)),
      answer: answerWith(this, settings, fast),
    };
  }

  /** Frees the weights. Calls that have not finished are rejected. */
  dispose(): void {
    this.#disposed = true;
    this.#network.dispose();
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
