// Which of a clip's frames a model is given.
import { distinct } from "@surgkit/base/internal";
import type { FrameRef } from "@surgkit/video";
import type { Settings } from "../training/settings.js";

export type Sampling = Pick<Settings, "stride" | "frameSeconds">;

export function median(values: readonly number[]): number {
  return Float64Array.from(values).sort()[(values.length - 1) >> 1]!;
}

/** The usual time between neighbouring frames. A lone frame is taken to last a second. */
export function intervalOf(frames: readonly FrameRef[]): number {
  return (frames.length > 1 && median(frames.slice(1).map(({ time }, i) => time - frames[i]!.time))) || 1;
}

export function strideFor({ stride, frameSeconds }: Sampling, interval: number): number {
  return frameSeconds === null ? stride : Math.max(1, Math.round(frameSeconds / interval));
}

/** `count` numbers spread evenly from 0 to `last`, without repeats. One alone is in the middle. */
export function evenly(count: number, last: number): number[] {
  const places = Array.from({ length: count }, (_, i) => Math.round(count === 1 ? last / 2 : (i * last) / (count - 1)));
  return distinct(places);
}

/** At most `count` of `items`, evenly spread. */
export const pickEvenly = <Item>(items: readonly Item[], count: number): Item[] =>
  items.length > 0 ? evenly(count, items.length - 1).map((place) => items[place]!) : [];
