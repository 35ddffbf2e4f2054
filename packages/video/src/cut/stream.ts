// One MP4 from one stream of raw frames, of any length. `encoder.ts` makes many short clips from one decoding.
import { appendFile, writeFile } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { SurgkitError } from "@surgkit/base";
import { createAtomically } from "@surgkit/base/internal";
import { originsBox } from "../derived/embedded.js";
import type { Origin } from "../derived/origin.js";
import { withdrawalsOf } from "../derived/provenance.js";
import { withBytes } from "../file/bytes.js";
import { readSampleTable } from "../identity/mp4.js";
import { formatSize, type Size } from "../image/image.js";
import { fileUrl, Program } from "../program.js";

/** Frame `n` is shown at `ticks[n]`, or else at tick `n`. A tick lasts `1 / rate` seconds. */
export interface Timing {
  /** A number, or a fraction such as `30000/1001`. */
  rate: string;
  /** One more than there are frames, to say when the last ends. Then `rate` is a whole number. */
  ticks?: Float64Array;
}

export interface RawStream extends Size {
  /** RGB is encoded as BT.709. YUV is of limited range, and is tagged with its `matrix` if that is known. */
  format: "rgb24" | "yuv420p";
  matrix?: "bt709" | "smpte170m";
  timing: Timing;
  /** Each is written before the next is taken. */
  frames: AsyncIterable<Uint8Array>;
  /** Asked for once the frames have ended. */
  origins(): readonly Origin[];
  isReel?: boolean;
}

export const ANONYMOUS = [
  "-map_metadata",
  "-1",
  "-map_chapters",
  "-1",
  "-fflags",
  "+bitexact",
  "-flags:v",
  "+bitexact",
];
/** x264 writes its release and settings into the stream, as a message of type 6. */
const X264 = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "18", "-bsf:v", "filter_units=remove_types=6"];
/** Every build has MPEG-4 part 2. */
const MPEG4 = ["-c:v", "mpeg4", "-q:v", "2"];

async function printedBy(args: readonly string[], signal: AbortSignal | undefined): Promise<string> {
  await using ffmpeg = new Program(args, { signal });
  const printed = await text(ffmpeg.output());
  await ffmpeg.succeeded();
  return printed;
}

/** Some distributions leave x264 out. */
export async function hasX264(signal: AbortSignal | undefined): Promise<boolean> {
  return (await printedBy(["-encoders"], signal)).includes(" libx264 ");
}

export function lacksH264(): SurgkitError {
  const message =
    "Clips, reels and previews are H.264, and this ffmpeg was built without libx264. Install a build that has it.";
  return new SurgkitError("SETUP_REQUIRED", message);
}

/** Waits for an ffmpeg that writes to `path`, and throws if it failed. `errors` is filled from its log. */
export async function finishWriting(path: string, ffmpeg: Program, errors: readonly string[]): Promise<void> {
  const succeeded = await ffmpeg.succeeded();
  // Older releases exit with success when only the closing write fails.
  if (errors.some((line) => /No space left|quota exceeded/i.test(line))) {
    throw new SurgkitError("DISK_FULL", `Cannot write ${path}: the disk is full. Free some space and try again.`);
  }
  if (!succeeded || errors.length > 0) {
    throw new SurgkitError("WRITE_FAILED", `Cannot write ${path}: ffmpeg failed (${ffmpeg.complaint}).`);
  }
}

/** Raw frames have no times, so uneven ones are wrapped in IVF, the plainest container that ffmpeg reads. */
function ivfHeader({ width, height, format, timing }: RawStream): Buffer {
  const header = Buffer.alloc(32);
  header.write("DKIF");
  header.writeUInt16LE(header.length, 6);
  header.write(format === "rgb24" ? "RGB\x18" : "I420", 8);
  header.writeUInt16LE(width, 12);
  header.writeUInt16LE(height, 14);
  header.writeUInt32LE(Number(timing.rate), 16);
  header.writeUInt32LE(1, 20);
  return header;
}

function ivfFrameHeader(bytes: number, tick: number): Buffer {
  const header = Buffer.alloc(12);
  header.writeUInt32LE(bytes);
  header.writeBigUInt64LE(BigInt(tick), 4);
  return header;
}

async function inputArguments(stream: RawStream, signal: AbortSignal | undefined): Promise<string[]> {
  const { rate, ticks } = stream.timing;
  if (!ticks) {
    const frames = ["-pixel_format", stream.format, "-video_size", formatSize(stream), "-framerate", rate];
    return ["-f", "rawvideo", ...frames, "-i", "pipe:0"];
  }
  // Release 5.1 renamed it.
  const mode = (await printedBy(["-h", "long"], signal)).includes("-fps_mode") ? "-fps_mode" : "-vsync";
  return ["-f", "ivf", "-c:v", "rawvideo", "-i", "pipe:0", mode, "passthrough", "-enc_time_base", `1:${rate}`];
}

function colourArguments({ format, matrix }: RawStream): string[] {
  const isRgb = format === "rgb24";
  const named = isRgb ? "bt709" : matrix;
  const tags = named ? `:colorspace=${named}${named === "bt709" ? ":color_primaries=bt709:color_trc=bt709" : ""}` : "";
  const conversion = isRgb
    ? "scale=out_color_matrix=bt709:out_range=tv:flags=bicubic+accurate_rnd,format=yuv420p,"
    : "";
  return ["-vf", `${conversion}setparams=range=tv${tags}`];
}

async function feed(ffmpeg: Program, stream: RawStream): Promise<number> {
  const { ticks } = stream.timing;
  let count = 0;
  if (ticks) await ffmpeg.write(ivfHeader(stream));
  for await (const frame of stream.frames) {
    if (ticks) await ffmpeg.write(ivfFrameHeader(frame.length, ticks[count]!));
    count++;
    if (!(await ffmpeg.write(frame))) break;
  }
  return count;
}

/** The file has no metadata but its origins. It appears only if it has every frame, and none has been hidden since. */
export async function encodeStream(path: string, stream: RawStream, signal: AbortSignal | undefined): Promise<void> {
  await createAtomically(path, async (temporary) => {
    // Made here, so that a place that cannot be written to is reported like any other.
    await writeFile(temporary, "");
    const args = [
      ...["-xerror", ...(await inputArguments(stream, signal)), ...colourArguments(stream)],
      ...[...((await hasX264(signal)) ? X264 : MPEG4), ...ANONYMOUS, "-metadata:s:v", "encoder= "],
      ...["-movflags", "+faststart", "-f", "mp4", "-y", fileUrl(temporary)],
    ];
    const errors: string[] = [];
    await using ffmpeg = new Program(args, { signal, onLog: (line) => errors.push(line) });
    const count = await feed(ffmpeg, stream);
    await finishWriting(path, ffmpeg, errors);
    if ((await withBytes(temporary, readSampleTable))?.sizes.length !== count) {
      throw new SurgkitError("WRITE_FAILED", `Cannot write ${path}: ffmpeg lost frames. Try another release of it.`);
    }
    const origins = stream.origins();
    await appendFile(temporary, origins.length > 0 ? originsBox(origins, stream.isReel) : "", { flush: true });
    const [withdrawal] = await withdrawalsOf([{ origins }]);
    if (withdrawal) {
      const message = `Cannot write ${path}: its footage has been ${withdrawal} since it was opened. Run this again.`;
      throw new SurgkitError("EXCLUDED_FOOTAGE", message);
    }
  });
}
