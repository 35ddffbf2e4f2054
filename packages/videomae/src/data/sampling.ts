// Which of a clip's frames a model is given.
import { distinct } from "@surgkit/base/internal";
import type { FrameRef } from "@surgkit/video";

export interface Sampling {
  frames: number;
  /** Every this many frames of a clip, unless `frameSeconds` asks for a real time between them. */
  stride: number;
  frameSeconds: number | null;
}

export function median(values: readonly number[]): number {
  return Float64Array.from(values).sort()[(values.length - 1) >> 1]!;
}

/** The usual time between neighbouring frames. A lone frame is taken to last a second. */
export function intervalOf(frames: readonly FrameRef[]): number {
  return (frames.length > 1 && median(frames.slice(1).map(({ time }, i) => time - frames[i]!.time))) || 1;
}

export function strideFor({ stride, frameSeconds }: Omit<Sampling, "frames">, interval: number): number {
  return frameSeconds === null ? stride : Math.max(1, Math.round(frameSeconds / interval));
}

/** `count` numbers spread evenly from 0 to `last`, without repeats. One alone is in the middle. */
export function evenly(count: number, last: number): number[] {
  const places = Array.from({ length: count }, (_, i) => Math.round(count === 1 ? last / 2 : (i * last) / (count - 1)));
  return distinct(places);
}

/** The last frame that a window can start at. A clip that is shorter than a window has only its first. */
export const lastStart = (length: number, frames: number, stride: number): number =>
  Math.max(0, length - 1 - (frames - 1) * stride);

/** A short clip's last frame is repeated. */
export const windowFrom = (start: number, length: number, frames: number, stride: number): number[] =>
  Array.from({ length: frames }, (_, i) => Math.min(start + i * stride, length - 1));
