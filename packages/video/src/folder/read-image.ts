import { buffer } from "node:stream/consumers";
import { SurgkitError } from "@surgkit/base";
import { formatBytes, messageOf } from "@surgkit/base/internal";
import { imageMeta } from "image-meta";
import jpeg from "jpeg-js";
import { PNG } from "pngjs";
import { unreadable, unsupported } from "../errors.js";
import { readWholeFile } from "../file/bytes.js";
import { blankImage, formatSize, isTooLarge, MAX_SIDE, type RgbImage } from "../image/image.js";
import { exifOrientation, orient } from "../image/orientation.js";
import { Program } from "../program.js";

const MAX_BYTES = 600e6;

/** Transparent pixels become black, so that what was erased does not come back. */
function decodePng(bytes: Buffer): RgbImage {
  const { width, height, data: rgba } = PNG.sync.read(bytes);
  const image = blankImage({ width, height });
  for (let from = 0, to = 0; from < rgba.length; from += 4) {
    const opacity = rgba[from + 3]! / 255;
    for (let channel = 0; channel < 3; channel++) image.data[to++] = rgba[from + channel]! * opacity + 0.5;
  }
  return image;
}

function decodeJpeg(bytes: Buffer): RgbImage {
  const options = { useTArray: true, formatAsRGBA: false, tolerantDecoding: false, maxMemoryUsageInMB: 2048 } as const;
  const { width, height, data } = jpeg.decode(bytes, options);
  return { width, height, data };
}

/** For the rarer formats. Starting ffmpeg takes longer than decoding a PNG or JPEG here. */
async function convertToPng(bytes: Buffer, codec: string, signal: AbortSignal | undefined): Promise<Buffer> {
  const input = ["-xerror", "-noautorotate", "-f", `${codec}_pipe`, "-frame_size", String(bytes.length)];
  const output = ["-frames:v", "1", "-pix_fmt", "rgba", "-c:v", "png", "-compression_level", "0", "-f", "image2pipe"];
  await using ffmpeg = new Program([...input, "-i", "pipe:0", ...output, "pipe:1"], { signal });
  const [png, succeeded] = await Promise.all([
    buffer(ffmpeg.output()),
    ffmpeg.write(bytes).then(() => ffmpeg.succeeded()),
  ]);
  if (!succeeded) throw new Error(ffmpeg.complaint);
  return png;
}

async function decode(path: string, bytes: Buffer, signal: AbortSignal | undefined): Promise<RgbImage> {
  // By content, because tools often write one format under another's extension.
  const { type = "unknown", width, height, orientation } = imageMeta(bytes);
  if (isTooLarge({ width, height })) {
    const size = formatSize({ width, height });
    throw unsupported(path, `it is ${size}, over the limit of ${MAX_SIDE} a side. Scale the frames down.`);
  }
  if (type === "png") return decodePng(bytes);
  if (type === "jpg") return orient(decodeJpeg(bytes), exifOrientation(orientation));
  if (["bmp", "tiff", "webp"].includes(type)) return decodePng(await convertToPng(bytes, type, signal));
  throw unsupported(path, `its format is ${type}. Save the frames as PNG or JPEG.`);
}

export function readBytes(path: string): Promise<Buffer> {
  const refusal = `it is not an image file of at most ${formatBytes(MAX_BYTES)}. Move it out of the folder.`;
  return readWholeFile(path, MAX_BYTES, refusal);
}

/** An image file as it is displayed. */
export async function readImage(path: string, signal: AbortSignal | undefined): Promise<RgbImage> {
  const bytes = await readBytes(path);
  signal?.throwIfAborted();
  try {
    return await decode(path, bytes, signal);
  } catch (cause) {
    signal?.throwIfAborted();
    if (cause instanceof SurgkitError) throw cause;
    const reason = `it is damaged or is not an image (${messageOf(cause)})`;
    throw unreadable(path, `${reason}. Copy it again, or remove it to leave a gap.`, { cause });
  }
}
