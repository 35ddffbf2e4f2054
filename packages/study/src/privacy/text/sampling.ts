import { groupBy } from "@surgkit/base/internal";
import type { FrameRef, Recording, Span } from "@surgkit/video";
import { internalsOf, keyframeOf, positionsIn, subtract } from "@surgkit/video/internal";

export type Part = ReturnType<typeof internalsOf>["parts"][number];

/** Frames of one file that are looked at, and stored, together. */
export interface Sample {
  part: Part;
  frames: FrameRef[];
}

/** Text that is up for a second is then in two frames in a row. */
const CLOSE_SECONDS = 0.5;
const PIECE_SECONDS = 120;
/** The quick sample has a frame for so many seconds, within these numbers for the whole recording. */
const [SPARSE_SECONDS, FEWEST, MOST] = [8, 3, 120];
/** It looks closely at this share of either end, up to so many seconds. */
const [END_SHARE, END_SECONDS] = [0.005, 20];
/** In a shorter file, decoding from the last keyframe to the end would cost more than all the rest. */
const SHORTEST_WITH_END = 180;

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

async function sparsely(part: Part, kept: readonly number[], count: number): Promise<number[]> {
  const { times } = part.source;
  const [from, to] = [times[kept[0]!]!, times[kept.at(-1)!]!];
  const table = (await part.source.indexed?.())?.table;
  const keyframes = table ? kept.filter((position) => keyframeOf(table, position) === position) : kept;
  // A keyframe is decoded alone, and any other only after all those since the last.
  const cheap = keyframes.length >= 2 ? keyframes : closely(part, kept).slice(0, FEWEST);
  const spread = Array.from({ length: count }, (_, i) => cheap[Math.round((i * (cheap.length - 1)) / (count - 1))]!);
  const seconds = Math.min(END_SECONDS, Math.max(CLOSE_SECONDS * 1.5, (to - from) * END_SHARE));
  const hasEnd = !table || to - from >= SHORTEST_WITH_END;
  const ends = kept.filter((at) => times[at]! < from + seconds || (hasEnd && times[at]! > to - seconds));
  return [...new Set([...spread, ...closely(part, ends)])].sort((a, b) => a - b);
}

/** A thorough look includes the quick one, so it finds whatever that does. */
export async function planSamples(
  recording: Recording,
  without: readonly Span[],
  thorough: boolean,
): Promise<Sample[]> {
  const samples: Sample[] = [];
  const seconds = Math.max(SPARSE_SECONDS, recording.duration / MOST);
  for (const part of internalsOf(recording).parts) {
    const kept = keptPositions(part, without);
    if (kept.length === 0) continue;
    const pieces = [await sparsely(part, kept, Math.max(FEWEST, Math.round(part.source.duration / seconds)))];
    if (thorough) {
      const close = [
        ...groupBy(closely(part, kept), (at) => Math.floor(part.source.times[at]! / PIECE_SECONDS)).values(),
      ];
      pieces.push(...close.map((piece, i) => [...(close[i - 1]?.slice(-1) ?? []), ...piece]));
    }
    for (const piece of pieces) samples.push({ part, frames: recording.at(piece.map((at) => part.indexAt(at))) });
  }
  return samples;
}
