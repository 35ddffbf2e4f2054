import type { TaskOptions } from "@surgkit/base";
import { registerLocations } from "../derived/provenance.js";
import type { IndexedFile } from "../file/planner.js";
import { readFrames } from "../file/read-frames.js";
import { sameSize, type Rectangle, type RgbImage, type Size } from "../image/image.js";
import { regionOf } from "../image/regions.js";
import type { ViewOf } from "../image/view.js";
import type { Part } from "../part.js";
import type { Range } from "../ranges.js";
import type { OpenedRecording } from "../recording.js";
import type { Span } from "../time.js";
import type { CopyClock } from "./copy-clock.js";
import { encodeStream, hasX264, lacksH264, type RawStream } from "./stream.js";

/** In pixels of the whole displayed frame of the file in which it was first seen. It is painted on every frame. */
export type FurtherMask = Rectangle & { seen: Span };

type Format = RawStream["format"];

/** For each plane: bytes a sample, pixels a sample each way, and black. */
const PLANES: Record<Format, [bytes: number, step: number, black: number][]> = {
  rgb24: [[3, 1, 0]],
  yuv420p: [
    [1, 1, 16],
    [1, 2, 128],
    [1, 2, 128],
  ],
};

/** Decoding spreads a pixel's colour this far before any mask is painted. Fields and stretched pixels double it. */
const BLEED = 4;

/** Scaled from a frame of one size to another, grown by `margin`, and taken outwards to whole samples of colour. */
function placed({ x, y, width, height }: Rectangle, from: Size, to: Size, margin: number): Rectangle {
  const along = (start: number, length: number, side: keyof Size): [number, number] => {
    const [scale, limit] = [to[side] / from[side], (edge: number): number => Math.max(0, Math.min(to[side], edge))];
    const near = limit(2 * Math.floor((start * scale - margin) / 2));
    return [near, limit(2 * Math.ceil(((start + length) * scale + margin) / 2)) - near];
  };
  const [across, down] = [along(x, width, "width"), along(y, height, "height")];
  return { x: across[0], y: down[0], width: across[1], height: down[1] };
}

/** Where the further masks lie on a whole frame of some size, in this file or another. */
export function furtherMasksOn(
  { parts }: OpenedRecording,
  masks: readonly FurtherMask[],
  size: Size,
  margin = 0,
): Rectangle[] {
  return masks.map((mask) => {
    const { source } = parts.findLast(({ place }) => place.start <= mask.seen.from + 1e-6) ?? parts[0]!;
    return placed(mask, source.size, size, margin);
  });
}

/** That of the largest file. H.264 in 4:2:0 has only even sizes, so an odd side gains a black line. */
export function sizeOfCopy({ kept }: CopyClock): Size {
  const area = ({ width, height }: Size): number => width * height;
  const { width, height } = kept.map(({ part }) => part.size).reduce((a, b) => (area(b) > area(a) ? b : a));
  return { width: width + (width % 2), height: height + (height % 2) };
}

/** As large as fits, in its own shape. */
function fitted({ width, height }: Size, canvas: Size): Size {
  if (sameSize({ width: width + (width % 2), height: height + (height % 2) }, canvas)) return { width, height };
  const scale = Math.min(canvas.width / width, canvas.height / height);
  const even = (side: number): number => Math.max(2, 2 * Math.round((side * scale) / 2));
  return { width: even(width), height: even(height) };
}

/** In the middle of a black canvas. */
function centred(frame: RgbImage, canvas: Size, format: Format): Uint8Array {
  if (sameSize(frame, canvas)) return frame.data;
  const [left, top] = [2 * ((canvas.width - frame.width) >> 2), 2 * ((canvas.height - frame.height) >> 2)];
  let read = 0;
  const planes = PLANES[format].map(([bytes, step, black]) => {
    const [stride, length] = [(bytes * canvas.width) / step, bytes * Math.ceil(frame.width / step)];
    const plane = Buffer.alloc((stride * canvas.height) / step, black);
    for (let row = 0; row < frame.height / step; row++, read += length)
      plane.set(frame.data.subarray(read, read + length), (top / step + row) * stride + (bytes * left) / step);
    return plane;
  });
  return Buffer.concat(planes);
}

/** Footage that names no matrix is left so, and players then guess as they did for the original. */
function matrixOf(files: readonly IndexedFile[]): RawStream["matrix"] {
  const named = files.flatMap(({ header }) => /bt470bg|smpte170m/.exec(header.colour) ?? []);
  if (files.some(({ header }) => header.isBt709 || header.hdr)) return "bt709";
  return named.length > 0 ? "smpte170m" : undefined;
}

const positionsOf = (ranges: readonly Range[]): number[] =>
  ranges.flatMap(({ start, end }) => Array.from({ length: end - start }, (_, i) => start + i));

/**
 * Writes the frames that `clock` keeps, each once and at its real speed, as H.264 at the recording's own size. They are
 * upright, with square pixels, and with the recording's crop and masks and the further `masks`. It must keep a frame.
 */
export async function writeCopy(
  path: string,
  recording: OpenedRecording,
  clock: CopyClock,
  { masks, signal, onProgress }: TaskOptions & { masks: readonly FurtherMask[] },
): Promise<void> {
  if (!(await hasX264(signal))) throw lacksH264();
  await registerLocations(recording);
  const canvas = sizeOfCopy(clock);
  const files = await Promise.all(clock.kept.map(async ({ part }) => part.source.indexed?.()));
  const videos = files.filter((file) => file !== undefined);
  // Only the reader of video files gives YUV, and an encoder takes one format.
  const [format, matrix] = [videos.length === files.length ? "yuv420p" : "rgb24", matrixOf(videos)] as const;

  function read(part: Part, file: IndexedFile | undefined, positions: number[]): AsyncIterable<RgbImage> {
    const margin = BLEED * (file && (file.table.isInterlaced || file.header.pixelAspect !== 1) ? 2 : 1);
    const own = part.viewWith(
      format === "rgb24" ? (size) => [{ ...fitted(size, canvas), filter: "bicubic" }] : undefined,
    );
    const viewOf: ViewOf = (size) => {
      const view = own(size);
      const saved = view.masks.map((mask) => placed(mask, size, size, margin));
      const resizes = view.resizes.filter((resized) => !sameSize(resized, view.crop ?? size));
      return { ...view, resizes, masks: [...saved, ...furtherMasksOn(recording, masks, size, margin)] };
    };
    if (!file || format === "rgb24") return part.source.read(positions, signal, viewOf);
    const inFile = positions.map((position) => position + (part.source.piece?.first ?? 0));
    const yuv = (size: Size): Size & { isBt709: boolean } => ({ ...fitted(size, canvas), isBt709: matrix === "bt709" });
    return readFrames(file, inFile, { viewOf, yuv }, signal);
  }

  async function* frames(): AsyncGenerator<Uint8Array> {
    let done = 0;
    for (const [rank, { part, ranges }] of clock.kept.entries()) {
      const positions = positionsOf(ranges);
      for await (const frame of part.guarded(positions, read(part, files[rank], positions))) {
        yield centred(frame, canvas, format);
        onProgress?.({ stage: `Copying ${recording.path}`, done: ++done, total: clock.frameCount, unit: "frames" });
      }
    }
  }

  // The further masks count as hidden, so that saving one does not withdraw the copy.
  const origins: RawStream["origins"] = () =>
    clock.kept.flatMap(({ part, ranges }) => {
      const { size, display } = part.source;
      const further = furtherMasksOn(recording, masks, size).map((mask) => regionOf(mask, display));
      const [own, ...others] = part.originsOf(positionsOf(ranges));
      return [{ ...own!, hidden: [...own!.hidden, ...further] }, ...others];
    });
  await encodeStream(path, { ...canvas, format, matrix, timing: clock.timing, frames: frames(), origins }, signal);
}
