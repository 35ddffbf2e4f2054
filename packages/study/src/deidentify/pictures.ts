// Chooses and decodes the pictures of a contact sheet.
import type { TaskOptions } from "@surgkit/base";
import { distinct } from "@surgkit/base/internal";
import { encodeImage, provenanceOf, type FrameRef, type Provenance, type Recording } from "@surgkit/video";
import type { Rectangle, Resizing, Size, Span } from "@surgkit/video";
import { furtherMasksOn, internalsOf, positionsIn, type CopyClock } from "@surgkit/video/internal";
import type { ScreenedRecording } from "./result.js";

export interface Picture extends FrameRef {
  jpeg: Uint8Array;
}

/** In shares of a picture's width and height. */
export type Outline = Rectangle & { isSaved: boolean };

export interface SheetPictures {
  /** Of the copy itself, about `every` so many seconds, and on both sides of the longest cuts. */
  kept: Picture[];
  every: number;
  /** Of the original, for the longest spans that were suggested. */
  suggested: { span: Span; pictures: Picture[] }[];
  /** Large enough to read text in: the original where something is masked, and the copy. */
  masked: (Picture & { outlines: Outline[] })[];
  large: Picture[];
  shown: Provenance;
}

const [SMALL, LARGE] = [224, 960];
/** A short copy has a picture of each second, and a long one of every fifth. */
const [ENOUGH_KEPT, LONGEST_BETWEEN] = [300, 5];
const [REMOVED_EVERY, MOST_OF_A_SPAN, MOST_MASKED] = [2, 12, 6];
/** Nobody reads more, and jpeg-js spends about 20 ms on its tables for each picture, however small. */
export const MOST_CUTS = 100;

/** In their own order. */
function longestOf<T extends { span: Span }>(cuts: readonly T[]): T[] {
  const secondsOf = ({ span }: T): number => span.to - span.from;
  const chosen = new Set(cuts.toSorted((a, b) => secondsOf(b) - secondsOf(a)).slice(0, MOST_CUTS));
  return cuts.filter((cut) => chosen.has(cut));
}

const within =
  (side: number): Resizing =>
  ({ width, height }: Size) => {
    const scale = Math.min(1, side / Math.max(width, height));
    const scaled = (length: number): number => Math.max(1, Math.round(length * scale));
    return [{ width: scaled(width), height: scaled(height), filter: "bilinear" }];
  };

async function read(recording: Recording, indices: number[], side: number, task: TaskOptions): Promise<Picture[]> {
  const [pictures, refs]: [Picture[], FrameRef[]] = [[], recording.at(distinct(indices).sort((a, b) => a - b))];
  for await (const frame of recording.frames(refs, { ...task, resize: within(side) }))
    pictures.push({ index: frame.index, time: frame.time, jpeg: encodeImage(frame, "jpeg") });
  return pictures;
}

function outlinesOn(recording: Recording, index: number, masks: ScreenedRecording["masks"]): Outline[] {
  const opened = internalsOf(recording);
  const { source, size, crop, masks: saved } = opened.find(index).part;
  return [...saved, ...furtherMasksOn(opened, masks, source.size)].map(({ x, y, width, height }, i) => ({
    x: (x - (crop?.x ?? 0)) / size.width,
    y: (y - (crop?.y ?? 0)) / size.height,
    width: width / size.width,
    height: height / size.height,
    isSaved: i < saved.length,
  }));
}

/** The original is read as any job reads it, so nothing that is saved as hidden can be pictured. */
export async function picturesFor(
  { removed, masks }: Pick<ScreenedRecording, "removed" | "masks">,
  { original, copy, clock }: { original: Recording; copy: Recording | undefined; clock: CopyClock },
  { signal, onProgress }: TaskOptions,
): Promise<SheetPictures> {
  const stage = `Drawing the contact sheet of ${original.path}`;
  const task: TaskOptions = { signal, onProgress: (progress) => onProgress?.({ ...progress, stage }) };
  const allowed = original.sample(original.frameCount);
  const times = allowed.map(({ time }) => time);

  const suggested = removed.flatMap(({ reason, ...span }) => {
    const { start, end } = positionsIn(times, span, 0);
    if (reason === "saved" || end <= start) return [];
    const steps = Math.max(2, Math.min(MOST_OF_A_SPAN - 1, Math.ceil((span.to - span.from) / REMOVED_EVERY)));
    const ranks = Array.from({ length: steps + 1 }, (_, i) => start + Math.round((i * (end - 1 - start)) / steps));
    return { span, indices: distinct(ranks).map((rank) => allowed[rank]!.index) };
  });
  const spans = longestOf(suggested);
  const wanted = spans.flatMap(({ indices }) => indices);
  const byIndex = new Map((await read(original, wanted, SMALL, task)).map((picture) => [picture.index, picture]));

  const firstIn = (span: Span): number => (allowed[positionsIn(times, span, 0).start] ?? allowed.at(-1)!).index;
  const hasSaved = internalsOf(original).parts.some((part) => part.masks.length > 0);
  const seen = [...masks.map((mask) => mask.seen), ...(hasSaved && masks.length === 0 ? [original.span] : [])];
  const masked = await read(original, distinct(seen.map(firstIn)).slice(0, MOST_MASKED), LARGE, task);

  const every = Math.min(LONGEST_BETWEEN, Math.ceil(clock.duration / ENOUGH_KEPT) || 1);
  const regular = Array.from({ length: Math.ceil(clock.duration / every) }, (_, i) => clock.frameAt(i * every));
  const cuts = clock.stretches.slice(1).map(({ frames, original: { from } }, i) => ({
    span: { from: clock.stretches[i]!.original.to, to: from },
    sides: [frames.start - 1, frames.start],
  }));
  const atCuts = [0, ...longestOf(cuts).flatMap(({ sides }) => sides), clock.frameCount - 1];
  const made = [await provenanceOf(original, [...byIndex.values(), ...masked])];
  if (copy) made.push(await provenanceOf(copy));
  return {
    kept: copy ? await read(copy, [...regular, ...atCuts], SMALL, task) : [],
    every,
    suggested: spans.map(({ span, indices }) => ({ span, pictures: indices.map((index) => byIndex.get(index)!) })),
    masked: masked.map((picture) => ({ ...picture, outlines: outlinesOn(original, picture.index, masks) })),
    large: copy ? await read(copy, [0, copy.frameCount >> 1], LARGE, task) : [],
    shown: { origins: made.flatMap(({ origins }) => origins).filter(({ pictures }) => pictures.length > 0) },
  };
}
