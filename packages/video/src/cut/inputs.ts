import { join } from "node:path";
import { imageMeta } from "image-meta";
import type { IndexedFile } from "../file/planner.js";
import { readFrames } from "../file/read-frames.js";
import { readBytes } from "../folder/read-image.js";
import { formatSize, sameSize, type Rectangle, type Size } from "../image/image.js";
import { resize } from "../image/resize.js";
import type { Part } from "../part.js";
import type { Frame } from "../recording.js";
import { scaledSize, UnusableInput, type EncoderInput, type Settings } from "./encoder.js";

/** Where the masks lie once the frame is cropped. */
function masksOf({ masks, crop }: Part): Rectangle[] {
  return masks.map((mask) => ({ ...mask, x: mask.x - (crop?.x ?? 0), y: mask.y - (crop?.y ?? 0) }));
}

const rawInput = (format: string, size: Size): string[] => [
  ...["-xerror", "-f", "rawvideo", "-pixel_format", format, "-video_size", formatSize(size)],
  ...["-probesize", "32", "-i", "pipe:0"],
];

/** The reader's threads scale each frame to what the encoder takes, so few bytes pass through this one. */
function videoInput(part: Part, file: IndexedFile, positions: readonly number[], settings: Settings): EncoderInput {
  const yuv = { ...scaledSize(part.size, settings.shortSide), isBt709: file.header.isBt709 || !!file.header.hdr };
  async function* bytes(): AsyncGenerator<Uint8Array> {
    const inFile = positions.map((position) => position + (part.source.piece?.first ?? 0));
    const frames = readFrames(file, inFile, { viewOf: part.viewWith(), yuv: () => yuv }, settings.signal);
    for await (const { data } of part.guarded(positions, frames)) yield data;
  }
  const tags = yuv.isBt709 ? ":colorspace=bt709:color_primaries=bt709:color_trc=bt709" : "";
  const conversion = `setparams=range=tv${tags}`;
  return { args: rawInput("yuv420p", yuv), conversion, size: part.size, masks: masksOf(part), bytes: bytes() };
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
  return { args, size, masks: [], bytes: bytes() };
}

/** The fast way to the frames at these ascending positions. It may turn out to be an `UnusableInput`. */
export async function directInput(part: Part, positions: readonly number[], settings: Settings): Promise<EncoderInput> {
  const file = await part.source.indexed?.();
  return file ? videoInput(part, file, positions, settings) : imageInput(part, positions);
}

/** The way that always works. All frames take the size of the first, which belongs to `part`. */
export function decodedInput(part: Part, first: Frame, rest: AsyncIterable<Frame>): EncoderInput {
  const size = { width: first.width, height: first.height };
  async function* bytes(): AsyncGenerator<Uint8Array> {
    yield first.data;
    for await (const frame of rest)
      yield (sameSize(frame, size) ? frame : resize(frame, { ...size, filter: "bicubic" })).data;
  }
  return { args: rawInput("rgb24", size), size, masks: masksOf(part), bytes: bytes() };
}
