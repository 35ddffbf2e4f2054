// How one file shows its footage, and so where a manifest's spans and rectangles fall on the pictures.
import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { deflateSync, inflateSync } from "node:zlib";
import { LRUCache } from "lru-cache";
import { regionOf } from "../image/regions.js";
import { foldName, inRealFolder } from "../manifest/finder.js";
import type { Manifest, SourcePath } from "../manifest/manifest.js";
import { rangesOf, united, type Range } from "../ranges.js";
import type { Source } from "../source.js";
import { positionsIn } from "../time.js";
import type { Rule, FootageLocation } from "./record.js";

const NANOSECONDS = 1e9;
const BLOCK = 4096;

/** The studio asks about the same long recording several times a second. */
const packed = new LRUCache<string, string>({ max: 256 });
const unpacked = new LRUCache<string, Float64Array[]>({ max: 8, memoMethod: unpack });
const inSeconds = new WeakMap<Float64Array, { rate: number; times: Float64Array }>();

/** As the items of a JSON array. A block at a time, since a whole recording's would take ten times the memory. */
function stepsIn(column: Float64Array): string {
  const blocks: string[] = [];
  for (let start = 0; start < column.length; start += BLOCK) {
    const steps = column.subarray(start, start + BLOCK).map((value, i) => value - (column[start + i - 1] ?? 0));
    blocks.push(steps.join());
  }
  return blocks.join();
}

/** Steps between neighbours repeat, so two hours pack into a few hundred bytes. */
function pack(columns: readonly Float64Array[]): string {
  const key = columns.reduce((hash, column) => hash.update(column), createHash("sha256")).digest("hex");
  if (!packed.has(key)) {
    packed.set(key, deflateSync(`[${columns.map((column) => `[${stepsIn(column)}]`).join()}]`).toString("base64"));
  }
  return packed.get(key)!;
}

function unpack(clock: string): Float64Array[] {
  const columns = JSON.parse(inflateSync(Buffer.from(clock, "base64")).toString()) as number[][];
  for (const column of columns) for (let i = 1; i < column.length; i++) column[i]! += column[i - 1]!;
  return columns.map((column) => Float64Array.from(column));
}

/** A folder's clock is its whole series' numbers, since only a manifest's rate makes those times. */
function clockOf({ series, times, pictures }: Source): string {
  if (!series) return pack([times.map((time) => Math.round(time * NANOSECONDS)), new Float64Array(pictures)]);
  const numbers = Float64Array.from(series.numbers);
  return pack([numbers, numbers.map((_, picture) => picture)]);
}

export async function locationOf(source: Source): Promise<FootageLocation> {
  const { display, series, piece } = source;
  return {
    path: await inRealFolder(source.path),
    image: series?.names[0],
    piece: piece && { paths: await Promise.all(piece.paths.map(inRealFolder)), rank: piece.rank },
    samples: series?.samples,
    ...display,
    clock: clockOf(source),
    readings: [],
  };
}

function isSameClock(a: FootageLocation, b: FootageLocation): boolean {
  // Two releases of zlib may pack the same numbers differently.
  return a.clock === b.clock || isDeepStrictEqual(unpacked.memo(a.clock), unpacked.memo(b.clock));
}

const displayOf = ({ size, orientation }: FootageLocation): string =>
  [size.width, size.height, orientation.transpose, orientation.flipX, orientation.flipY].join();

export const hasSameDisplayAndClock = (a: FootageLocation, b: FootageLocation): boolean =>
  displayOf(a) === displayOf(b) && isSameClock(a, b);

/** The pictures that a manifest's entry picks, where those are not all of the series. */
export function picturesPickedBy({ prefix }: SourcePath, source: Source): Range[] | undefined {
  const names = source.series?.names ?? [];
  const picked = names.flatMap((name, picture) => (foldName(name).startsWith(foldName(prefix ?? "")) ? picture : []));
  return picked.length < names.length ? rangesOf(picked) : undefined;
}

function secondsOf(ticks: Float64Array, rate: number): Float64Array {
  if (inSeconds.get(ticks)?.rate !== rate) inSeconds.set(ticks, { rate, times: ticks.map((tick) => tick / rate) });
  return inSeconds.get(ticks)!.times;
}

/** `starts` are when the footage may start on the manifest's clock. */
export function rulesOf(
  manifest: Manifest,
  starts: readonly number[],
  location: FootageLocation,
  only?: readonly Range[],
): Rule[] {
  const { exclude, masks, crop, fps = 1 } = manifest;
  const [ticks = new Float64Array(), numbers = new Float64Array()] =
    exclude.length > 0 ? unpacked.memo(location.clock) : [];
  const times = secondsOf(ticks, location.image ? fps : NANOSECONDS);
  const isPicked = (picture: number): boolean =>
    only?.some(({ start, end }) => picture >= start && picture < end) ?? true;
  const spans = exclude.map((span) => {
    const ranges = starts.map((start) => positionsIn(times, span, start));
    return {
      span,
      pictures: united(ranges.flatMap(({ start, end }) => rangesOf(numbers.slice(start, end).filter(isPicked)))),
    };
  });
  return [
    ...spans.filter(({ pictures }) => pictures.length > 0),
    ...masks.map((mask) => ({ mask, region: regionOf(mask, location) })),
    ...(crop ? [{ crop, region: regionOf(crop, location) }] : []),
  ];
}
