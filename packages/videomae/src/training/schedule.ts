import type { RandomKey } from "@surgkit/base/internal";
import type { BatchPosition, TrainingStage } from "@surgkit/core/training";
import type { VideoClip } from "../data/clip.js";
import { ClipOrder, type Mix } from "../data/order.js";

/** One use of a clip in a run. */
export interface ClipSample {
  clip: VideoClip;
  /** The key of this sample's randomness. It does not depend on how many clips run at once. */
  keyFor: (purpose: string) => RandomKey;
}

export interface StageClips {
  name: string;
  clips: readonly VideoClip[];
  epochs: number;
}

/** Which clips each batch of a run holds. Every step is full: a stage's last one runs on into its next epoch. */
export class Schedule {
  readonly stages: (TrainingStage & { steps: number; clips: number })[];
  /** The most that divides a step evenly. */
  readonly clipsAtOnce: number;
  /** All that may be drawn. */
  readonly clips: VideoClip[];
  /** How many are drawn in the whole run. */
  readonly samples: number;
  /** One for each stage. */
  readonly orders: ClipOrder<VideoClip>[];

  constructor(
    stageClips: readonly StageClips[],
    private readonly settings: { batchSize: number; clipsAtOnce: number; seed: number; mix?: Mix },
  ) {
    const { batchSize, seed, mix = null } = settings;
    this.clipsAtOnce = Math.min(settings.clipsAtOnce, batchSize);
    while (batchSize % this.clipsAtOnce !== 0) this.clipsAtOnce--;
    const accumulation = batchSize / this.clipsAtOnce;
    this.orders = stageClips.map(
      ({ clips }, stage) => new ClipOrder(clips, mix, { seed, purpose: `order of stage ${stage}` }),
    );
    this.stages = stageClips.map(({ name, clips, epochs }) => {
      const steps = Math.ceil((epochs * clips.length) / batchSize);
      return { name, batches: steps * accumulation, accumulation, steps, clips: clips.length };
    });
    this.clips = this.orders.flatMap(({ clips }) => clips);
    this.samples = this.stages.reduce((sum, { steps }) => sum + steps * batchSize, 0);
  }

  samplesAt({ stage, batch, step, sample }: BatchPosition): ClipSample[] {
    const { clipsAtOnce, settings } = this;
    return Array.from({ length: clipsAtOnce }, (_, i) => ({
      clip: this.orders[stage]!.at(batch * clipsAtOnce + i),
      keyFor: (purpose) => ({ seed: settings.seed, purpose, step, sample: sample * clipsAtOnce + i }),
    }));
  }
}
