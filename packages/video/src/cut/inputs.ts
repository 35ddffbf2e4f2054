import { join } from "node:path";
import { imageMeta } from "image-meta";
import { keyframeOf } from "../file/frame-table.js";
import { decoderArguments, isWithin, logFor, squareSize } from "../file/pass.js";
import type { IndexedFile } from "../file/read-frames.js";
import { readBytes } from "../folder/read-image.js";
import { formatSize, sameSize, type Rectangle, type Size } from "../image/image.js";
import { resize } from "../image/resize.js";
import type { Part } from "../part.js";
import type { Frame } from "../recording.js";
import { runsOf, UnusableInput, type EncoderInput } from "./encoder.js";

/** Where the masks lie once the frame is cropped. */
function masksOf({ masks, crop }: Part): Rectangle[] {
  return masks.map((mask) => ({ ...mask, x: mask.x - (crop?.x ?? 0), y: mask.y - (crop?.y ?? 0) }));
}

/** What `Part.read` does to a stored frame. Masks come before any shrinking, which would smear what they hide. */
function displayFilters({ masks, crop }: Part, { header, shape }: IndexedFile): string[] {
  const { transpose, flipX, flipY } = header.orientation;
  const { width, height } = squareSize(shape);
  return [
    (crop ?? masks[0]) && `scale=${width}:${height}:flags=bicubic:out_range=tv,format=yuv420p|yuv422p|yuv444p`,
    transpose && "transpose=cclock_flip",
    flipX && "hflip",
    flipY && "vflip",
    ...masks.map((mask) => `drawbox=${mask.x}:${mask.y}:${mask.width}:${mask.height}:color=black:t=fill`),
    crop && `crop=${crop.width}:${crop.height}:${crop.x}:${crop.y}:exact=1`,
  ].filter((filter) => typeof filter === "string");
}

/** The pixels stay inside ffmpeg, while its log shows that each frame is the one that was asked for, and undamaged. */
function videoInput(part: Part, file: IndexedFile, wanted: readonly number[]): EncoderInput {
  const { header, table, shape } = file;
  const plan = { start: table.seekable ? keyframeOf(table, wanted[0]!) : 0, wanted, shape };
  const nameOf = (position: number): number => (table.seekable ? table.stamps[position]! : position);
  const bounds = runsOf(wanted).map(([first, last]) => [nameOf(first), nameOf(last)] as const);
  const log = logFor(header, table, plan);
  let exact = 0;
  const stream = `[0:${header.streamIndex}]`;
  // Frames are turned here, so the clip must not say that they still need it. Since release 6 an option sees to that.
  // Earlier ones copy the stream's rotation to the outputs of any graph that has only one input.
  const isRecent = header.libavformatMajor >= 60;
  const needsDecoy = !isRecent && Object.values(header.orientation).includes(true);
  return {
    args: [...(isRecent ? ["-display_rotation", "0"] : []), ...decoderArguments(header, table, plan)],
    head: needsDecoy ? `${stream}trim=end_frame=1,nullsink;${stream}` : stream,
    filters: [
      "showinfo=checksum=0",
      `trim=${table.seekable ? "end_pts" : "end_frame"}=${nameOf(wanted.at(-1)!) + 1}`,
      `select='${isWithin(table.seekable ? "pts" : "n", bounds)}'`,
      ...displayFilters(part, file),
    ],
    size: part.size,
    masks: masksOf(part),
    logCheck: {
      read(line) {
        log.read(line);
        while (log.statuses[exact]?.kind === "exact") exact++;
        return exact === log.statuses.length;
      },
      sawAll: () => exact === wanted.length,
    },
  };
}

/** ffmpeg's name for the format, if it shows this image as `readImage` would: upright, opaque and of this size. */
function plainCodec(bytes: Buffer, size: Size): string {
  try {
    const { type, width, height, orientation = 1 } = imageMeta(bytes);
    // The 26th byte of a PNG is its colour type, in which 4 stands for transparency.
    const isOpaquePng = type === "png" && (bytes[25]! & 4) === 0 && !bytes.includes("tRNS");
    if (sameSize({ width, height }, size) && orientation === 1 && (type === "jpg" || isOpaquePng)) {
      return type === "jpg" ? "mjpeg" : "png";
    }
  } catch {
    // Reading it in the ordinary way will say what is wrong.
  }
  throw new UnusableInput();
}

/** ffmpeg decodes image files several times faster than JavaScript does. */
async function imageInput({ source, size, masks, crop }: Part, positions: readonly number[]): Promise<EncoderInput> {
  if (crop ?? masks[0]) throw new UnusableInput();
  const read = (position: number): Promise<Buffer> => readBytes(join(source.path, source.names![position]!));
  const codec = plainCodec(await read(positions[0]!), size);
  async function* bytes(): AsyncGenerator<Buffer> {
    for (const position of positions) {
      const image = await read(position);
      if (plainCodec(image, size) !== codec) throw new UnusableInput();
      yield image;
    }
  }
  const strictly = ["-xerror", "-err_detect", "explode", "-reinit_filter", "0"];
  const args = [...strictly, "-probesize", "32", "-f", "image2pipe", "-c:v", codec, "-i", "pipe:0"];
  return { args, head: "[0:v]", filters: [], size, masks: [], bytes: bytes() };
}

/** The fast way to the frames at these ascending positions. It may turn out to be an `UnusableInput`. */
export async function directInput(part: Part, positions: readonly number[]): Promise<EncoderInput> {
  const file = await part.source.indexed?.();
  return file ? videoInput(part, file, positions) : imageInput(part, positions);
}

/** The way that always works. All frames take the size of the first, which belongs to `part`. */
export function decodedInput(part: Part, first: Frame, rest: AsyncIterable<Frame>): EncoderInput {
  const size = { width: first.width, height: first.height };
  async function* bytes(): AsyncGenerator<Uint8Array> {
    yield first.data;
    for await (const frame of rest)
      yield (sameSize(frame, size) ? frame : resize(frame, { ...size, filter: "bicubic" })).data;
  }
  const args = ["-xerror", "-f", "rawvideo", "-pixel_format", "rgb24", "-video_size", formatSize(size), "-i", "pipe:0"];
  return { args, head: "[0:v]", filters: [], size, masks: masksOf(part), bytes: bytes() };
}
