import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { scope, type Engine } from "@surgkit/core";
import type { Extraction } from "@surgkit/features";
import type { FrameRef, Provenance, Recording, Span } from "@surgkit/video";
import { tokensPerSide, type Blueprint } from "./blueprint.js";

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
  /** A hash of the weights, image size and type that made the tokens. Only a model with the same can answer from them. */
  encodedBy: string;
  /** Which footage the frames are. No question is answered once any of them is excluded or masked. */
  provenance: Provenance;
  /** How many frames' features came from the cache. */
  cachedFrames: number;
  /** After a fast encoding: for each frame, the place in `frames` of the one whose tokens it was given. */
  standIns?: number[];
  seconds: number;
  notices: string[];
}

/**
 * Frames go through one at a time, so memory does not grow with their number, and features do not depend on it.
 * With `standIns`, only the frames that it names do.
 */
export async function encodeFrames(
  { blueprint, engine, tower }: { blueprint: Blueprint; engine: Engine; tower: Extraction },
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
  const windows = places.map((place) => [frames[place]!]);
  for await (const { data: features, shape } of tower.of(recording, windows, { signal })) {
    const tokens = scope(() => network.project(engine.tensor(features, [1, ...shape])).toFloat32Array());
    if (!tokens.every(Number.isFinite)) {
      const message = `${blueprint.name} turned frame ${windows[done]![0]!.index} into values that are not finite.`;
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
