// From a recording's frames to visual tokens, in two halves: one that waits for files, and one that has gradients.
import type { TaskOptions } from "@surgkit/base";
import { groupBy } from "@surgkit/base/internal";
import { checkpoint, concat, scope, type Engine, type Tensor } from "@surgkit/core";
import type { Frame, FrameRef, Recording } from "@surgkit/video";
import type { Blueprint } from "../blueprint.js";
import { pixelsOf, runTower } from "../encode.js";
import type { FeatureCache } from "../feature-cache.js";
import type { Sample } from "./examples.js";
import type { TrainingSettings } from "./settings.js";

/** How many frames pass through a tower that is being trained at once. By the forecast, four would overfill the `24gb` preset. */
export const framesAtOnce = ({ device }: Engine): number => (device === "cpu" ? 1 : 2);

export const trainsTower = ({ learningRates, memory }: TrainingSettings): boolean =>
  learningRates.tower > 0 && memory !== "none";

export const readsFrozenTower = (settings: TrainingSettings): boolean =>
  !trainsTower(settings) && settings.memory !== "none";

export class Sight {
  /** The cache's keys by frame index. With them, a frame is decoded once in a run. */
  readonly #keys = new Map<Recording, Map<number, string>>();

  constructor(
    private readonly blueprint: Blueprint,
    private readonly engine: Engine,
    private readonly settings: TrainingSettings,
    /** Only for a frozen tower. */
    private readonly cache: FeatureCache | undefined,
  ) {}

  /** Puts every sample's frames in the cache, so that an unreadable one shows early, and later steps keep one pace. */
  async fillCache(
    samples: readonly Pick<Sample, "recording" | "frames">[],
    { signal, onProgress }: TaskOptions,
  ): Promise<void> {
    if (!this.cache) return;
    const wanted = [...groupBy(samples, ({ recording }) => recording)].map(([recording, windows]) => {
      const indices = new Set(windows.flatMap(({ frames }) => frames.map(({ index }) => index)));
      return { recording, frames: recording.at([...indices].sort((a, b) => a - b)) };
    });
    // Each rank begins at another recording, and then finds the rest already cached.
    wanted.push(...wanted.splice(0, Math.floor((wanted.length * this.engine.rank) / this.engine.ranks)));
    const total = wanted.reduce((sum, { frames }) => sum + frames.length, 0);
    let done = 0;
    for (const { recording, frames } of wanted) {
      for await (const frame of recording.frames(frames, { signal })) {
        onProgress?.({ stage: "Caching the tower's features", done: done++, total, unit: "frames" });
        (await this.#inputOf(recording, frame, signal)).dispose();
        // What is computed from here on could not be kept.
        if (this.cache.overflow > 0) return;
      }
    }
  }

  /** The frames' pixels if the tower is trained, and otherwise its features, along the first axis. */
  async load(recording: Recording, frames: readonly FrameRef[], signal?: AbortSignal): Promise<Tensor> {
    const inputs = new Map<number, Tensor>();
    try {
      for (const { index } of frames) {
        const key = this.#keys.get(recording)?.get(index);
        const cached = key && (await this.cache?.recall(key));
        if (cached) inputs.set(index, cached);
      }
      const missing = frames.filter(({ index }) => !inputs.has(index));
      for await (const frame of recording.frames(missing, { signal })) {
        inputs.set(frame.index, await this.#inputOf(recording, frame, signal));
      }
      return concat(frames.map(({ index }) => inputs.get(index)!));
    } finally {
      for (const input of inputs.values()) input.dispose();
    }
  }

  /** What `load` gave, as visual tokens: [T, H, H, D]. */
  tokens(input: Tensor): Tensor {
    const { network } = this.blueprint;
    if (!trainsTower(this.settings)) return scope(() => network.project(input));
    const encode = ([pixels]: Tensor[]): Tensor => scope(() => network.project(network.tower.forward(pixels!)));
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

  async #inputOf(recording: Recording, frame: Frame, signal?: AbortSignal): Promise<Tensor> {
    const { blueprint, engine, cache } = this;
    if (trainsTower(this.settings)) return pixelsOf(blueprint, engine, frame);
    const compute = (): Promise<Tensor> => runTower(blueprint, engine, frame, signal);
    if (!cache) return compute();
    const key = cache.keyOf(frame);
    this.#keys.set(recording, (this.#keys.get(recording) ?? new Map<number, string>()).set(frame.index, key));
    return cache.remember(key, recording, compute);
  }
}
