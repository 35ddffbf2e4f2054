import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { distinct } from "@surgkit/base/internal";
import { scope, type Engine } from "@surgkit/core";
import { Extraction, type Store } from "@surgkit/features";
import { openRecording, provenanceOf } from "@surgkit/video";
import type { FrameRef, OpenOptions, Provenance, Recording, Span } from "@surgkit/video";
import { findStandIns, standInNotice } from "./fast-encoding.js";
import { checkContext, checkMemory } from "./forecast.js";
import { towerEncoder, type EncodingIds } from "./frame-encoder.js";
import type { Network } from "./model/network.js";
import { resolveSettings } from "./settings.js";

/** `fps`, `from`, `to` and `exclude` go with a path. A recording that is already open has its own. */
export interface EncodeOptions extends OpenOptions {
  /** How many frames to sample evenly. The default is the adapter's, or 64; a shorter video gives each of its frames once. */
  frames?: number;
  /** Approximates: encodes a quarter of the frames, each standing in for the neighbours that look like it. */
  fast?: boolean;
}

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
  /** After a fast encoding: for each frame, the position in `frames` of the one whose tokens it was given. */
  standIns?: number[];
  seconds: number;
  notices: string[];
}

/**
 * Frames go through one at a time, so memory does not grow with their number, and features do not depend on it.
 * With `standIns`, only the frames that it names do.
 */
async function encodeFrames(
  { network, engine, tower }: { network: Network; engine: Engine; tower: Extraction },
  recording: Recording,
  frames: readonly FrameRef[],
  { signal, onProgress }: TaskOptions,
  standIns?: readonly number[],
): Promise<EncodedVideo["tokens"]> {
  const side = network.tokensPerSide;
  const valuesPerFrame = side * side * network.config.decoder.width;
  const data = new Float32Array(frames.length * valuesPerFrame);

  const positions = distinct(standIns ?? frames.keys());
  let done = 0;
  const report = (): void => onProgress?.({ stage: "Encoding frames", done, total: positions.length, unit: "frames" });
  report();
  const windows = positions.map((place) => [frames[place]!]);
  for await (const { data: features, shape } of tower.of(recording, windows, { signal })) {
    const tokens = scope(() => network.project(engine.tensor(features, [1, ...shape])).toFloat32Array());
    if (!tokens.every(Number.isFinite)) {
      const message = `${network.config.name} turned frame ${windows[done]![0]!.index} into values that are not finite.`;
      throw new SurgkitError("BAD_CHECKPOINT", `${message} Its weights may be damaged: fetch them again.`);
    }
    data.set(tokens, positions[done++]! * valuesPerFrame);
    report();
  }
  standIns?.forEach((from, to) =>
    data.copyWithin(to * valuesPerFrame, from * valuesPerFrame, (from + 1) * valuesPerFrame),
  );
  return { data, shape: [frames.length, side, side, network.config.decoder.width] };
}

/** Samples `count` frames, and runs them through the encoder, or takes their features from the store, and the projector. */
export async function encodeVideo(
  { network, engine, ids, store }: { network: Network; engine: Engine; ids: EncodingIds; store?: Store },
  source: string | Recording,
  count: number,
  options: EncodeOptions,
): Promise<EncodedVideo> {
  const started = performance.now();
  const recording = typeof source === "string" ? await openRecording(source, options) : source;
  const { path, duration, span, notices } = recording;
  const frames = recording.sample(count);
  // The least that any question will need.
  const job = { frames: frames.length, recording, question: "", settings: resolveSettings({ topK: 1, maxTokens: 1 }) };
  checkContext(network, job);
  checkMemory(network, engine, job, { loaded: true });
  const tower = new Extraction(towerEncoder(network, engine, ids.tower), store);
  const standIns = options.fast ? await findStandIns(recording, frames, store, options) : undefined;
  const tokens = await encodeFrames({ network, engine, tower }, recording, frames, options, standIns);
  return {
    path,
    duration,
    span: { ...span },
    frames,
    tokens,
    encodedBy: ids.tokens,
    provenance: await provenanceOf(recording, frames),
    cachedFrames: tower.hits,
    ...(standIns && { standIns }),
    seconds: (performance.now() - started) / 1000,
    notices: [
      ...notices,
      ...(standIns ? [standInNotice(standIns)] : []),
      ...(tower.overflow > 0
        ? [`${tower.overflow} frames did not fit the feature cache. Raise SURGKIT_CACHE_GB to keep them.`]
        : []),
    ],
  };
}
