import { groupBy } from "@surgkit/base/internal";
import type { FrameRef, Recording, Span } from "@surgkit/video";
import { internalsOf, keyframeOf, positionsIn, subtract } from "@surgkit/video/internal";
import type { Look } from "./sight-text.js";

type Part = ReturnType<typeof internalsOf>["parts"][number];

/** Frames of one file that are looked at, and stored, together. */
export interface Sample {
  part: Part;
  frames: FrameRef[];
  look: Look;
}

/** Text that is up for a second is then in two frames in a row. */
const CLOSE_SECONDS = 0.5;
const PIECE_SECONDS = 120;
const [QUICK_SIDE, THOROUGH_SIDE] = [720, 1200];
/** The quick sample has a frame for so many seconds, up to this many. */
const [SPARSE_SECONDS, MOST] = [16, 120];
/** It looks closely at this share of either end, up to so many seconds. */
const [END_SHARE, END_SECONDS] = [0.004, 20];
/** It decodes at most this share of the frames to reach the end from a keyframe. */
const APPROACH_SHARE = 0.04;
const [GLANCE_SECONDS, SHORTEST_WITH_END] = [0.2, 60];

function keptPositions({ allowed, source, place }: Part, without: readonly Span[]): number[] {
  const holes = without.map((span) => positionsIn(source.times, span, place.start));
  return allowed
    .flatMap((range) => subtract(range, holes))
    .flatMap(({ start, end }) => Array.from({ length: end - start }, (_, i) => start + i));
}

/** The first in each half second of the file's clock, so that an exclusion changes only its own piece. */
function closely({ source: { times } }: Part, positions: readonly number[]): number[] {
  const tickOf = (i: number): number => Math.floor(times[positions[i]!]! / CLOSE_SECONDS);
  return positions.filter((_, i) => i === 0 || tickOf(i) !== tickOf(i - 1));
}

/** Keyframes from all over, since each is decoded alone, and both ends, where recorders show the patient's details. */
async function sparsely(part: Part, kept: readonly number[], most: number): Promise<number[]> {
  const { times } = part.source;
  const table = (await part.source.indexed?.())?.table;
  const startFor = (position: number): number => (!table ? position : table.seekable ? keyframeOf(table, position) : 0);
  const close = closely(part, kept);
  // In a folder with gaps, it is the frames that cost and not the time between them.
  const seconds = Math.min(kept.length, times[kept.at(-1)!]! - times[kept[0]!]!);
  const count = Math.max(1, Math.min(most, Math.round(seconds / SPARSE_SECONDS)));
  const keyframes = kept.filter((position) => startFor(position) === position);
  const spread = Array.from(
    { length: count },
    (_, i) => keyframes[Math.round(((i + 1) * (keyframes.length - 1)) / count)] ?? kept[0]!,
  );
  const atEnd = Math.round(Math.min(END_SECONDS, seconds * END_SHARE) / CLOSE_SECONDS);
  // A short clip can afford only a glance: two frames, a fifth of a second apart.
  const second = kept.find((position) => times[position]! >= times[kept[0]!]! + GLANCE_SECONDS) ?? kept.at(-1)!;
  const start = atEnd >= 2 ? close.slice(0, atEnd) : [kept[0]!, second];
  const end = close.slice(-Math.max(2, atEnd));
  const isNear = seconds >= SHORTEST_WITH_END && end[0]! - startFor(end[0]!) <= APPROACH_SHARE * kept.length;
  return [...new Set([...start, ...spread, ...(isNear ? end : [])])].sort((a, b) => a - b);
}

/** A thorough look includes the quick one, so it finds whatever that does. */
export async function planSamples(
  recording: Recording,
  without: readonly Span[],
  thorough: boolean,
): Promise<Sample[]> {
  const samples: Sample[] = [];
  for (const part of internalsOf(recording).parts) {
    const [{ times, duration }, kept] = [part.source, keptPositions(part, without)];
    if (kept.length === 0) continue;
    const add = (positions: readonly number[], look: Look): void =>
      void samples.push({ part, look, frames: recording.at(positions.map((position) => part.indexAt(position))) });
    add(await sparsely(part, kept, Math.ceil((MOST * duration) / recording.duration)), {
      side: QUICK_SIDE,
      singly: false,
    });
    if (!thorough) continue;
    const look = { side: THOROUGH_SIDE, singly: duration / times.length > 1.1 * CLOSE_SECONDS };
    const pieces = [
      ...groupBy(closely(part, kept), (position) => Math.floor(times[position]! / PIECE_SECONDS)).values(),
    ];
    // Each begins with the last frame of the one before, so that no pair is lost between them.
    for (const [i, piece] of pieces.entries()) add([...(pieces[i - 1]?.slice(-1) ?? []), ...piece], look);
  }
  return samples;
}
