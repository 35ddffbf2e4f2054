// How one file shows its footage, and so where a manifest's spans and rectangles fall on the pictures.
import { deflateSync, inflateSync } from "node:zlib";
import { fold, inRealFolder } from "../manifest/catalogue.js";
import type { Manifest, Place } from "../manifest/manifest.js";
import { rangesOf, type Range } from "../ranges.js";
import type { Source } from "../source.js";
import { positionsIn } from "../time.js";
import type { Rule, Sighting } from "./record.js";
import { regionOf } from "./regions.js";

const NANOSECONDS = 1e9;

/** Steps between neighbours repeat, so two hours pack into a few hundred bytes. */
function pack(columns: readonly ArrayLike<number>[]): string {
  const steps = columns.map((column) => Array.from(column, (value, i) => value - (column[i - 1] ?? 0)));
  return deflateSync(JSON.stringify(steps)).toString("base64");
}

function unpack(packed: string): number[][] {
  const columns = JSON.parse(inflateSync(Buffer.from(packed, "base64")).toString()) as number[][];
  for (const column of columns) for (let i = 1; i < column.length; i++) column[i]! += column[i - 1]!;
  return columns;
}

const clocks = new WeakMap<Source, string>();

/** A folder's clock is its whole series' numbers, since only a manifest's rate makes those times. */
function clockOf(source: Source): string {
  const { series, times, pictures } = source;
  const columns = (): ArrayLike<number>[] =>
    series
      ? [series.numbers, series.numbers.map((_, i) => i)]
      : [times.map((time) => Math.round(time * NANOSECONDS)), pictures];
  if (!clocks.has(source)) clocks.set(source, pack(columns()));
  return clocks.get(source)!;
}

export async function sightingOf(source: Source): Promise<Sighting> {
  const { display, series } = source;
  return {
    path: await inRealFolder(source.path),
    image: series?.names[0],
    samples: series?.samples,
    ...display,
    clock: clockOf(source),
    readings: [],
  };
}

function isSameClock(a: Sighting, b: Sighting): boolean {
  // Two releases of zlib may pack the same numbers differently.
  return a.clock === b.clock || JSON.stringify(unpack(a.clock)) === JSON.stringify(unpack(b.clock));
}

const displayOf = ({ size, orientation }: Sighting): string =>
  [size.width, size.height, orientation.transpose, orientation.flipX, orientation.flipY].join();

export const showsAlike = (a: Sighting, b: Sighting): boolean => displayOf(a) === displayOf(b) && isSameClock(a, b);

/** The pictures that a manifest's entry picks, where those are not all of the series. */
export function pickedBy({ prefix }: Place, source: Source): Range[] | undefined {
  const names = source.series?.names ?? [];
  const picked = names.flatMap((name, picture) => (fold(name).startsWith(fold(prefix ?? "")) ? picture : []));
  return picked.length < names.length ? rangesOf(picked) : undefined;
}

/** `start` is when the footage starts on the manifest's clock. */
export function rulesOf(manifest: Manifest, start: number, sighting: Sighting, only?: readonly Range[]): Rule[] {
  const { exclude, masks, crop, fps = 1 } = manifest;
  const [ticks = [], numbers = []] = exclude.length > 0 ? unpack(sighting.clock) : [];
  const times = ticks.map((tick) => tick / (sighting.image ? fps : NANOSECONDS));
  const isPicked = (picture: number): boolean =>
    only?.some(({ start, end }) => picture >= start && picture < end) ?? true;
  const spans = exclude.map((span) => {
    const positions = positionsIn(times, span, start);
    return { span, pictures: rangesOf(numbers.slice(positions.start, positions.end).filter(isPicked)) };
  });
  return [
    ...spans.filter(({ pictures }) => pictures.length > 0),
    ...masks.map((mask) => ({ mask, region: regionOf(mask, sighting) })),
    ...(crop ? [{ crop, region: regionOf(crop, sighting) }] : []),
  ];
}
