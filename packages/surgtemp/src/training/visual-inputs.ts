// From a recording's frames to visual tokens, in two halves: one that waits for files, and one that has gradients.
import type { TaskOptions } from "@surgkit/base";
import { groupBy } from "@surgkit/base/internal";
import { checkpoint, concat, scope, type Engine, type Tensor } from "@surgkit/core";
import type { Extraction } from "@surgkit/features";
import type { FrameRef, Recording } from "@surgkit/video";
import { pixelsOf } from "../frame-encoder.js";
import { resizesOf } from "../preprocess.js";
import type { Network } from "../model/network.js";
import { framesUsed, type Sample } from "./examples.js";
import type { TrainingSettings } from "./settings.js";

/** How many frames pass through a tower that is being trained at once. By the forecast, four would overfill the `24gb` preset. */
export const framesAtOnce = ({ device }: Engine): number => (device === "cpu" ? 1 : 2);

export const trainsTower = ({ learningRates, memory }: TrainingSettings): boolean =>
  learningRates.tower > 0 && memory !== "none";

export const readsFrozenTower = (settings: TrainingSettings): boolean =>
  !trainsTower(settings) && settings.memory !== "none";

/** `load` reads frames, or their cached features, and `tokens` runs the differentiable rest. */
export class VisualInputs {
  constructor(
    private readonly network: Network,
    private readonly engine: Engine,
    private readonly settings: TrainingSettings,
    /** It has a store only if the tower is frozen. */
    private readonly tower: Extraction,
  ) {}

  /** Puts every sample's frames in the cache, so that an unreadable one shows early, and all steps take about as long. */
  async fillCache(
    samples: readonly Pick<Sample, "recording" | "frames">[],
    { signal, onProgress }: TaskOptions,
  ): Promise<void> {
    if (!this.tower.store) return;
    const wanted = [...groupBy(samples, ({ recording }) => recording)].map(([recording, own]) => ({
      recording,
      frames: framesUsed(recording, own),
    }));
    // Each rank begins at another recording, and then finds the rest already cached.
    wanted.push(...wanted.splice(0, Math.floor((wanted.length * this.engine.rank) / this.engine.ranks)));
    const total = wanted.reduce((sum, { frames }) => sum + frames.length, 0);
    let done = 0;
    const report = (): void =>
      onProgress?.({ stage: "Caching the tower's features", done: ++done, total, unit: "frames" });
    for (const { recording, frames } of wanted) {
      const windows: FrameRef[][] = [];
      for (const frame of frames) {
        signal?.throwIfAborted();
        if ((await this.tower.slot(recording, [frame])).exists()) report();
        else windows.push([frame]);
      }
      const features = this.tower.of(recording, windows, { signal });
      // After an overflow, what is computed could not be kept.
      while (this.tower.overflow === 0 && !(await features.next()).done) report();
      await features.return();
    }
  }

  /** The frames' pixels if the tower is trained, and otherwise its features, along the first axis. */
  async load(recording: Recording, frames: readonly FrameRef[], signal?: AbortSignal): Promise<Tensor> {
    const { network, engine } = this;
    // Each frame becomes a tensor at once. Arrays that were kept until the last would set off full garbage collections.
    const inputs: Tensor[] = [];
    try {
      if (trainsTower(this.settings)) {
        const resize = resizesOf(network.config.preprocessing);
        for await (const frame of recording.frames(frames, { signal, resize }))
          inputs.push(pixelsOf(network, engine, frame));
      } else {
        const windows = frames.map((frame) => [frame]);
        for await (const { data, shape } of this.tower.of(recording, windows, { signal }))
          inputs.push(engine.tensor(data, [1, ...shape]));
      }
      return concat(inputs);
    } finally {
      for (const input of inputs) input.dispose();
    }
  }

  /** What `load` gave, as visual tokens: [T, H, H, D]. */
  tokens(input: Tensor): Tensor {
    const { network } = this;
    if (!trainsTower(this.settings)) return scope(() => network.project(input));
    const encode = ([pixels]: Tensor[]): Tensor => network.visualTokens(pixels!);
    // One checkpoint around the whole tower keeps nothing of a frame but its pixels.
    const parameters = [
      ...network.lora!.parameters.under("tower").entries(),
      ...network.parameters.under("projector").entries(),
    ].map(([, parameter]) => parameter);
    const [count, size] = [input.shape[0]!, framesAtOnce(this.engine)];
    return scope(() => {
      const chunks = Array.from({ length: Math.ceil(count / size) }, (_, i) => {
        const pixels = [input.slice(0, i * size, Math.min(count, (i + 1) * size))];
        return this.settings.checkpointing ? checkpoint(encode, pixels, parameters) : encode(pixels);
      });
      return concat(chunks);
    });
  }
}
