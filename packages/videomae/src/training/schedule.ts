import type { RandomKey } from "@surgkit/base/internal";
import type { BatchPosition, TrainingStage } from "@surgkit/core/training";
import type { VideoClip } from "../data/clip.js";
import { Order, type Mix } from "../data/order.js";

/** One clip's turn in a run. */
export interface Draw {
  clip: VideoClip;
  /** Names the randomness of this turn. It does not depend on how many clips run at once. */
  keyFor: (purpose: string) => RandomKey;
}

export interface Lesson {
  name: string;
  clips: readonly VideoClip[];
  epochs: number;
}

/** Which clips each batch of a run holds. Every step is full: a stage's last one runs on into its next epoch. */
export class Schedule {
  readonly stages: (TrainingStage & { steps: number; clips: number })[];
  /** The most that divides a step evenly. */
  readonly clipsAtOnce: number;
  readonly #orders: Order<VideoClip>[];

  constructor(
    lessons: readonly Lesson[],
    private readonly settings: { batchSize: number; clipsAtOnce: number; seed: number; mix?: Mix },
  ) {
    const { batchSize, seed, mix = null } = settings;
    this.clipsAtOnce = Math.min(settings.clipsAtOnce, batchSize);
    while (batchSize % this.clipsAtOnce !== 0) this.clipsAtOnce--;
    const accumulation = batchSize / this.clipsAtOnce;
    this.#orders = lessons.map(
      ({ clips }, stage) => new Order(clips, mix, { seed, purpose: `order of stage ${stage}` }),
    );
    this.stages = lessons.map(({ name, clips, epochs }) => {
      const steps = Math.ceil((epochs * clips.length) / batchSize);
      return { name, batches: steps * accumulation, accumulation, steps, clips: clips.length };
    });
  }

  /** All that may be drawn. */
  get clips(): VideoClip[] {
    return this.#orders.flatMap(({ clips }) => clips);
  }

  get clipsByStage(): (readonly VideoClip[])[] {
    return this.#orders.map(({ clips }) => clips);
  }

  get draws(): number {
    return this.stages.reduce((sum, { steps }) => sum + steps * this.settings.batchSize, 0);
  }

  drawsAt({ stage, batch, step, sample }: BatchPosition): Draw[] {
    const { clipsAtOnce, settings } = this;
    return Array.from({ length: clipsAtOnce }, (_, i) => ({
      clip: this.#orders[stage]!.at(batch * clipsAtOnce + i),
      keyFor: (purpose) => ({ seed: settings.seed, purpose, step, sample: sample * clipsAtOnce + i }),
    }));
  }
}
