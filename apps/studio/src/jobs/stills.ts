// Single pictures of a recording, by time.
import { encodeImage, type FrameRef, type Resizing, type RgbImage } from "@surgkit/video";
import { ApiError, invalid } from "../api-error.js";
import type { StillsQuery } from "../schemas.js";
import type { OpenRecording } from "./recording-cache.js";

/** A time that was rounded down to the millisecond still names its frame. */
const REACH = 0.99e-3;
const BMP_HEADER = 54;

/** Never larger than the footage, but for a thumbnail. */
export const toWidth =
  (wanted: number, { enlarges = false } = {}): Resizing =>
  (size) => {
    const width = enlarges ? wanted : Math.min(wanted, size.width);
    return [{ width, height: Math.ceil((width * size.height) / size.width), filter: "bilinear" }];
  };

/** The frame that lasts through `time`. It is refused where that is excluded. */
export function frameAt({ info, pieces }: OpenRecording, time: number): FrameRef {
  if (time > info.duration + REACH) throw invalid(`${info.recording} ends at ${info.duration} s, before ${time} s.`);
  // The very end is the last frame's.
  const reach = Math.min(time + REACH, info.duration - 1e-6);
  if (info.hidden.some(({ from, to }) => from <= reach && reach < to))
    throw new ApiError(410, "EXCLUDED_FOOTAGE", `That moment of ${info.recording} is excluded.`);
  const piece = pieces.findLast(([first]) => first!.time <= reach) ?? pieces[0]!;
  return piece.findLast((own) => own.time <= reach) ?? piece[0]!;
}

/** Uncompressed, which takes a twentieth of the time that a JPEG does. */
function encodeBmp({ width, height, data }: RgbImage): Uint8Array {
  const row = 4 * Math.ceil((3 * width) / 4);
  const file = Buffer.alloc(BMP_HEADER + row * height);
  file.write("BM");
  // A negative height puts the top row first. The last field is one plane, of 24 bits.
  const fields = [file.length, 0, BMP_HEADER, 40, width, -height, 1 + (24 << 16)];
  for (const [i, field] of fields.entries()) file.writeInt32LE(field, 2 + 4 * i);
  for (let y = 0, from = 0; y < height; y++) {
    for (let x = 0, to = BMP_HEADER + y * row; x < width; x++, from += 3, to += 3) {
      file[to] = data[from + 2]!;
      file[to + 1] = data[from + 1]!;
      file[to + 2] = data[from]!;
    }
  }
  return file;
}

/** A multipart form, with each picture under its frame's time. They are decoded in one pass, and never stored. */
export async function drawStills(
  opened: OpenRecording,
  { times, width, form }: StillsQuery,
  signal: AbortSignal,
): Promise<Uint8Array> {
  const frames = [...new Set(times.map((time) => frameAt(opened, time)))].sort((a, b) => a.time - b.time);
  const parts: Uint8Array[] = [];
  for await (const frame of opened.recording.frames(frames, { signal, resize: toWidth(width) })) {
    const head = `Content-Disposition: form-data; name="${frame.time}"; filename="frame"\r\nContent-Type: image/${form}`;
    const image = form === "bmp" ? encodeBmp(frame) : encodeImage(frame, form);
    parts.push(Buffer.from(`--${opened.info.version}\r\n${head}\r\n\r\n`), image, Buffer.from("\r\n"));
  }
  return Buffer.concat([...parts, Buffer.from(`--${opened.info.version}--\r\n`)]);
}
