// A classifier's loss and validation, from pixels or from embeddings.
import type { TaskOptions } from "@surgkit/base";
import { scope, type Tensor } from "@surgkit/core";
import { chain } from "@surgkit/core/internal";
import type { Classes } from "../checkpoint/source.js";
import type { VideoClip } from "../data/clip.js";
import type { ViewCounts } from "../data/read-views.js";
import { embedClips } from "../embed-clips.js";
import { below, randomStream } from "../random.js";
import { LabelLoss } from "./labels.js";
import { dropPaths, mixBatch } from "./regularise.js";
import type { ClipSample } from "./schedule.js";
import type { FinetuningSettings } from "./settings.js";
import type { Objective, Trainer, DecodedSample } from "./trainer.js";
import { accuraciesOf } from "./validation-scores.js";

type Embeddings = Map<VideoClip, Float32Array>;

export class Classification {
  readonly #loss: LabelLoss;
  readonly #settings: FinetuningSettings;
  #validated: Embeddings | undefined;

  constructor(
    private readonly trainer: Trainer<FinetuningSettings>,
    private readonly classes: Classes,
    private readonly cache: boolean | string,
  ) {
    const { plan, schedule } = trainer.setup;
    this.#settings = plan.settings;
    this.#loss = new LabelLoss(classes, plan.settings.balance ? schedule.clips : undefined);
  }

  /** Trains the head alone, on embeddings that are computed first. */
  fromEmbeddings(): Pick<Objective<ClipSample[], FinetuningSettings>, "prepare" | "batch" | "loss"> {
    const { engine, network, setup } = this.trainer;
    const { width } = network.config.encoder;
    let embeddings: Embeddings;
    return {
      prepare: async (task) => {
        embeddings = await this.#embed(setup.schedule.clips, this.#settings.views, { ...task, shared: true });
      },
      batch: (at) => setup.schedule.samplesAt(at).filter(({ clip }) => embeddings.has(clip)),
      loss: (samples) =>
        this.#lossOn(samples, (targets) => {
          const values = new Float32Array(samples.length * width);
          for (const [i, { clip, keyFor }] of samples.entries()) {
            const views = embeddings.get(clip)!;
            const start = width * below(randomStream(keyFor("view")), views.length / width);
            values.set(views.subarray(start, start + width), i * width);
          }
          return { embedded: engine.tensor(values, [samples.length, width]), targets };
        }),
    };
  }

  fromPixels(): Pick<Objective<DecodedSample[], FinetuningSettings>, "batch" | "loss"> {
    const { trainer } = this;
    const { network, setup } = trainer;
    const { augmentation, dropPath, checkpointing, seed } = this.#settings;
    return {
      batch: (at, { signal }) => trainer.decode(setup.schedule.samplesAt(at), augmentation, signal),
      loss: (decoded, { step, sample }) =>
        this.#lossOn(decoded, (own) => {
          const plain = trainer.pixelsIn(decoded);
          const { pixels, targets } = mixBatch(plain, own, augmentation, { seed, purpose: "mixing", step, sample });
          const scalesAt = dropPaths(decoded, network.config.encoder.layers, dropPath);
          const stages = network.embedding((layer) => ({ recompute: checkpointing, scales: scalesAt(layer) }));
          return { embedded: chain(pixels, stages), targets };
        }),
    };
  }

  async validate(task: TaskOptions): Promise<Record<string, number>> {
    const { engine, network, setup } = this.trainer;
    const embeddings = this.#validated ?? (await this.#embed(setup.validation, { segments: 1, crops: 1 }, task));
    if (this.#settings.backbone === "frozen") this.#validated = embeddings;
    const clips = [...embeddings.keys()];
    return scope(() => {
      const values = [...embeddings.values()].flatMap((embedding) => [...embedding]);
      const logits = network.logits(engine.tensor(values, [clips.length, network.config.encoder.width]));
      const loss = this.#loss
        .of(
          logits,
          clips.map((clip) => this.#loss.targetsOf(clip, 0)),
        )
        .item();
      const [all, count] = [logits.toArray(), this.classes.names.length];
      const scored = clips.map(({ labels }, i) => ({ labels: labels!, logits: all.slice(i * count, (i + 1) * count) }));
      return { loss, ...accuraciesOf(scored, this.classes) };
    });
  }

  #embed(
    clips: readonly VideoClip[],
    views: ViewCounts,
    task: TaskOptions & { shared?: boolean },
  ): Promise<Embeddings> {
    const { engine, network, loader, unreadable, setup, fingerprint, notices } = this.trainer;
    const cache = this.#settings.backbone === "frozen" ? { where: this.cache, fingerprint } : undefined;
    return embedClips(clips, {
      engine,
      network,
      loader,
      unreadable,
      viewConfig: setup.viewConfig,
      views,
      cache,
      notices,
      ...task,
    });
  }

  #lossOn(
    samples: readonly ClipSample[],
    forward: (targets: number[][]) => { embedded: Tensor; targets: readonly number[][] },
  ): { loss: Tensor; metrics?: { loss: number } } {
    const { engine, network } = this.trainer;
    if (samples.length === 0) return { loss: engine.zeros([]) };
    const loss = scope(() => {
      const { embedded, targets } = forward(
        samples.map(({ clip }) => this.#loss.targetsOf(clip, this.#settings.smoothing)),
      );
      return this.#loss.of(network.logits(embedded), targets);
    });
    return { loss, metrics: { loss: loss.item() } };
  }
}
