import type { TaskOptions } from "@surgkit/base";
import { checkInteger, Queue } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import type { Encoder } from "@surgkit/features";
import type { Provenance, Span } from "@surgkit/video";
import { openSource } from "./checkpoint/open.js";
import type { VideoClip } from "./data/clip.js";
import { encoderOf } from "./encoder.js";
import { loadModel, type LoadedModel } from "./loaded-model.js";
import type { Architecture } from "./model/config.js";
import { testClips, type TestOptions, type TestResult } from "./test-clips.js";
import { classify, type ClassifyOptions } from "./timeline/classify.js";
import { planScan, type ScanOptions } from "./timeline/scan.js";
import type { Timeline } from "./timeline/timeline.js";

export interface LoadOptions extends TaskOptions {
  engine: Engine;
  /** A folder, a name on the Hub, or a `.pth` file. An image ViT is inflated. */
  model: string;
  /** For a `.pth` file of no published size. */
  architecture?: Architecture;
  /** The default is the model's own, or 16. */
  frames?: number;
}

export interface RecordingEmbeddings {
  spans: Span[];
  /** One for each span: the mean of the encoder's tokens. */
  embeddings: Float32Array[];
  /** The footage that they were made from, for `whyWithdrawn` of `@surgkit/video`. */
  footage: Provenance;
  notices: string[];
}

/** A loaded VideoMAE. Calls on it queue. Get one from `loadVideoMae`. */
export class VideoMae implements Disposable {
  /** Empty for a model that is only pretrained. */
  readonly classes: readonly string[];
  readonly task: string | undefined;
  /** Those that it was trained on, in pretraining too, and those that it was validated on, as far as it records them. They are pseudonyms, unless this user trained it. */
  readonly operations: { readonly trained: readonly string[]; readonly validated: readonly string[] };
  readonly #model: LoadedModel;
  readonly #queue = new Queue();

  /** @internal */
  constructor(model: LoadedModel) {
    this.#model = model;
    this.classes = model.source.classes?.names ?? [];
    this.task = model.source.record.task;
    this.operations = model.source.record.seen.operations;
  }

  /** Scores labelled clips from several views of each, as VideoMAE is tested. */
  test(clips: readonly VideoClip[], options: TestOptions = {}): Promise<TestResult> {
    return this.#queue.run(options.signal, () => testClips(this.#model, clips, options));
  }

  /** Turns a whole recording into a timeline. Memory grows with the result alone. */
  classify(video: string, options: ClassifyOptions = {}): Promise<Timeline> {
    return this.#queue.run(options.signal, () => classify(this.#model, video, options));
  }

  /** An embedding of each step of a recording. It needs no classifier. */
  embed(video: string, options: ScanOptions = {}): Promise<RecordingEmbeddings> {
    return this.#queue.run(options.signal, async () => {
      const { spans, footage, notices, run } = await planScan(this.#model, video, options);
      const embeddings: Float32Array[] = [];
      await run(({ mean }) => embeddings.push(mean()));
      return { spans, embeddings, footage, notices };
    });
  }

  /** For `embed` or an `Extraction` of `@surgkit/features`. A window's features are the mean of its tokens in each crop: [crops, width]. */
  encoder({ crops = 1 }: { crops?: number } = {}): Encoder {
    checkInteger("crops", crops, 1, 5);
    const encoder = encoderOf(this.#model, crops);
    return {
      ...encoder,
      frameSeconds: this.#model.frameSeconds,
      encode: (frames, task) => this.#queue.run(task.signal, () => encoder.encode(frames, task)),
    };
  }

  dispose(): void {
    this.#model.network.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}

/** Loads a classifier, or a pretrained encoder to take embeddings from. */
export async function loadVideoMae(options: LoadOptions): Promise<VideoMae> {
  return new VideoMae(await loadModel(await openSource(options), {}, options));
}
