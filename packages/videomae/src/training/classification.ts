// A classifier's loss and validation, from pixels or from embeddings.
import type { TaskOptions } from "@surgkit/base";
import { scope, type Tensor } from "@surgkit/core";
import { chain } from "@surgkit/core/internal";
import type { Classes } from "../checkpoint/source.js";
import type { VideoClip } from "../data/clip.js";
import type { ViewCounts } from "../data/read-views.js";
import { embedClips } from "../embed.js";
import { below, randomStream } from "../random.js";
import { LabelLoss } from "./labels.js";
import { dropPaths, mixBatch } from "./regularise.js";
import type { Draw } from "./schedule.js";
import type { Objective, Session, Shown } from "./session.js";
import type { FinetuningSettings } from "./settings.js";
import { accuraciesOf } from "./validation-scores.js";

type Embeddings = Map<VideoClip, Float32Array>;

export class Classification {
  readonly #loss: LabelLoss;
  readonly #settings: FinetuningSettings;
  #validated: Embeddings | undefined;

  constructor(
    private readonly session: Session<FinetuningSettings>,
    private readonly classes: Classes,
    private readonly cache: boolean | string,
  ) {
    const { plan, schedule } = session.course;
    this.#settings = plan.settings;
    this.#loss = new LabelLoss(classes, plan.settings.balance ? schedule.clips : undefined);
  }

  /** Trains the head alone, on embeddings that are computed first. */
  fromEmbeddings(): Pick<Objective<Draw[], FinetuningSettings>, "prepare" | "batch" | "loss"> {
    const { engine, network, course } = this.session;
    const { width } = network.config.encoder;
    let embeddings: Embeddings;
    return {
      prepare: async (task) => {
        embeddings = await this.#embed(course.schedule.clips, this.#settings.views, { ...task, shared: true });
      },
      batch: (at) => course.schedule.drawsAt(at).filter(({ clip }) => embeddings.has(clip)),
      loss: (draws) =>
        this.#lossOn(draws, (targets) => {
          const values = new Float32Array(draws.length * width);
          for (const [i, { clip, keyFor }] of draws.entries()) {
            const views = embeddings.get(clip)!;
            const start = width * below(randomStream(keyFor("view")), views.length / width);
            values.set(views.subarray(start, start + width), i * width);
          }
          return { embedded: engine.tensor(values, [draws.length, width]), targets };
        }),
    };
  }

  fromPixels(): Pick<Objective<Shown[], FinetuningSettings>, "batch" | "loss"> {
    const { session } = this;
    const { network, course } = session;
    const { augmentation, dropPath, checkpointing, seed } = this.#settings;
    return {
      batch: (at, { signal }) => session.show(course.schedule.drawsAt(at), augmentation, signal),
      loss: (shown, { step, sample }) =>
        this.#lossOn(shown, (own) => {
          const plain = session.pixelsIn(shown);
          const { pixels, targets } = mixBatch(plain, own, augmentation, { seed, purpose: "mixing", step, sample });
          const scalesAt = dropPaths(shown, network.config.encoder.layers, dropPath);
          const stages = network.embedding((layer) => ({ recompute: checkpointing, scales: scalesAt(layer) }));
          return { embedded: chain(pixels, stages), targets };
        }),
    };
  }

  async validate(task: TaskOptions): Promise<Record<string, number>> {
    const { engine, network, course } = this.session;
    const embeddings = this.#validated ?? (await this.#embed(course.validation, { segments: 1, crops: 1 }, task));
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
    const { engine, network, loader, unreadable, course, fingerprint, notices } = this.session;
    const cache = this.#settings.backbone === "frozen" ? { where: this.cache, fingerprint } : undefined;
    return embedClips(clips, {
      engine,
      network,
      loader,
      unreadable,
      look: course.look,
      views,
      cache,
      notices,
      ...task,
    });
  }

  #lossOn(
    draws: readonly Draw[],
    forward: (targets: number[][]) => { embedded: Tensor; targets: readonly number[][] },
  ): { loss: Tensor; metrics?: { loss: number } } {
    const { engine, network } = this.session;
    if (draws.length === 0) return { loss: engine.zeros([]) };
    const loss = scope(() => {
      const { embedded, targets } = forward(
        draws.map(({ clip }) => this.#loss.targetsOf(clip, this.#settings.smoothing)),
      );
      return this.#loss.of(network.logits(embedded), targets);
    });
    return { loss, metrics: { loss: loss.item() } };
  }
}
