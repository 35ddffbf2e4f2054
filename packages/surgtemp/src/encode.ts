import { existsSync, realpathSync } from "node:fs";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { scope, type Engine, type Tensor } from "@surgkit/core";
import type { Frame, FrameRef, Recording, Span } from "@surgkit/video";
import { tokensPerSide, type Blueprint } from "./blueprint.js";
import type { FeatureCache } from "./feature-cache.js";
import { runStages } from "./model/stages.js";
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
  seconds: number;
  notices: string[];
}

export function encoderName({ name, preprocessing }: Blueprint, engine: Engine): string {
  return `${existsSync(name) ? realpathSync(name) : name} at ${preprocessing.size} px in ${engine.dtype}`;
}

/** Frames go through one at a time, so memory does not grow with their number, and features do not depend on it. */
export async function encodeFrames(
  { blueprint, engine, cache }: { blueprint: Blueprint; engine: Engine; cache: FeatureCache | undefined },
  recording: Recording,
  frames: readonly FrameRef[],
  { signal, onProgress }: TaskOptions,
): Promise<EncodedVideo["tokens"]> {
  const { network, preprocessing } = blueprint;
  const [patches, side] = [network.tower.patchesPerSide(preprocessing.size), tokensPerSide(blueprint)];
  const valuesPerFrame = side * side * network.config.decoder.width;
  const data = new Float32Array(frames.length * valuesPerFrame);
  const runTower = async (frame: Frame): Promise<Tensor> => {
    using pixels = engine.tensor(preprocess(frame, preprocessing), [1, preprocessing.size, preprocessing.size, 3]);
    return await runStages(pixels, network.tower.stages, signal);
  };

  let done = 0;
  const report = (): void => onProgress?.({ stage: "Encoding frames", done, total: frames.length, unit: "frames" });
  report();
  for await (const frame of recording.frames(frames, { signal })) {
    using features = await (cache ? cache.remember(frame, () => runTower(frame)) : runTower(frame));
    const tokens = scope(() => network.projector.forward(features.reshape([1, patches, patches, -1])).toFloat32Array());
    if (!tokens.every(Number.isFinite)) {
      const message = `${blueprint.name} turned frame ${frame.index} into values that are not finite.`;
      throw new SurgkitError("BAD_CHECKPOINT", `${message} Its weights may be damaged: fetch them again.`);
    }
    data.set(tokens, done++ * valuesPerFrame);
    report();
  }
  return { data, shape: [frames.length, side, side, network.config.decoder.width] };
}
