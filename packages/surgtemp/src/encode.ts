import { existsSync, realpathSync } from "node:fs";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { scope, type Engine, type Tensor } from "@surgkit/core";
import { runStages } from "@surgkit/core/internal";
import type { Frame, FrameRef, Recording, Span } from "@surgkit/video";
import { tokensPerSide, type Blueprint } from "./blueprint.js";
import type { FeatureCache } from "./feature-cache.js";
import { preprocess } from "./preprocess.js";

/** A video as a model sees it, whatever the question. It is plain data, with nothing to dispose. */
export interface EncodedVideo {
  path: string;
  /** Of the whole recording, in seconds. */
  duration: number;
  /** The part that was sampled. */
  span: Span;
  frames: FrameRef[];
  /** The visual tokens of equation 6: [frames, rows, columns, width]. */
  tokens: { data: Float32Array; shape: [number, number, number, number] };
  /** Only the same model, at the same image size and in the same type, can answer from these tokens. */
  encodedBy: string;
  /** How many frames' features came from the cache. */
  cachedFrames: number;
  /** After a fast encoding: for each frame, the place in `frames` of the one whose tokens it was given. */
  standIns?: number[];
  seconds: number;
  notices: string[];
}

export function encoderName({ name, tuning, preprocessing }: Blueprint, engine: Engine): string {
  const sources = [name, ...(tuning ? [tuning.name] : [])].map((each) =>
    existsSync(each) ? realpathSync(each) : each,
  );
  return `${sources.join(" with ")} at ${preprocessing.size} px in ${engine.dtype}`;
}

export function pixelsOf({ preprocessing }: Blueprint, engine: Engine, frame: Frame): Tensor {
  return engine.tensor(preprocess(frame, preprocessing), [1, preprocessing.size, preprocessing.size, 3]);
}

/** One frame's features: [1, patches, the tower's width]. */
export async function runTower(
  blueprint: Blueprint,
  engine: Engine,
  frame: Frame,
  signal?: AbortSignal,
): Promise<Tensor> {
  using pixels = pixelsOf(blueprint, engine, frame);
  return await runStages(pixels, blueprint.network.tower.stages, signal);
}

/**
 * Frames go through one at a time, so memory does not grow with their number, and features do not depend on it.
 * With `standIns`, only the frames that it names do.
 */
export async function encodeFrames(
  { blueprint, engine, cache }: { blueprint: Blueprint; engine: Engine; cache: FeatureCache | undefined },
  recording: Recording,
  frames: readonly FrameRef[],
  { signal, onProgress }: TaskOptions,
  standIns?: readonly number[],
): Promise<EncodedVideo["tokens"]> {
  const { network } = blueprint;
  const side = tokensPerSide(blueprint);
  const valuesPerFrame = side * side * network.config.decoder.width;
  const data = new Float32Array(frames.length * valuesPerFrame);

  const places = [...new Set(standIns ?? frames.keys())];
  let done = 0;
  const report = (): void => onProgress?.({ stage: "Encoding frames", done, total: places.length, unit: "frames" });
  report();
  for await (const frame of recording.frames(
    places.map((place) => frames[place]!),
    { signal },
  )) {
    const compute = (): Promise<Tensor> => runTower(blueprint, engine, frame, signal);
    using features = await (cache ? cache.remember(cache.keyOf(frame), recording, compute) : compute());
    const tokens = scope(() => network.project(features).toFloat32Array());
    if (!tokens.every(Number.isFinite)) {
      const message = `${blueprint.name} turned frame ${frame.index} into values that are not finite.`;
      throw new SurgkitError("BAD_CHECKPOINT", `${message} Its weights may be damaged: fetch them again.`);
    }
    data.set(tokens, places[done++]! * valuesPerFrame);
    report();
  }
  standIns?.forEach((from, to) =>
    data.copyWithin(to * valuesPerFrame, from * valuesPerFrame, (from + 1) * valuesPerFrame),
  );
  return { data, shape: [frames.length, side, side, network.config.decoder.width] };
}
