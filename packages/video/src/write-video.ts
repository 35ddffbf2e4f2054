import { writeFile } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { createAtomically, invalidArgument } from "@surgkit/base/internal";
import { checkImage, formatSize, sameSize, type RgbImage, type Size } from "./image/image.js";
import { fileUrl, Program } from "./program.js";

export interface WriteVideoOptions extends TaskOptions {
  fps: number;
}

type Images = Iterable<RgbImage> | AsyncIterable<RgbImage>;

/** Some distributions leave x264 out. */
export async function hasX264(signal: AbortSignal | undefined): Promise<boolean> {
  await using ffmpeg = new Program(["-encoders"], { signal });
  const encoders = await text(ffmpeg.output());
  await ffmpeg.succeeded();
  return encoders.includes(" libx264 ");
}

export function lacksH264(): SurgkitError {
  const message =
    "Clips and previews are H.264, and this ffmpeg was built without libx264. Install a build that has it.";
  return new SurgkitError("SETUP_REQUIRED", message);
}

/** Every build has MPEG-4 part 2. */
async function codecArguments(signal: AbortSignal | undefined): Promise<string[]> {
  return (await hasX264(signal))
    ? ["-c:v", "libx264", "-preset", "veryfast", "-crf", "18"]
    : ["-c:v", "mpeg4", "-q:v", "2"];
}

function encoderArguments(target: string, size: Size, fps: number, codec: readonly string[]): string[] {
  return [
    ...["-xerror", "-f", "rawvideo", "-pixel_format", "rgb24", "-video_size", formatSize(size)],
    ...["-framerate", String(fps), "-i", "pipe:0"],
    ...["-vf", "scale=out_color_matrix=bt709:out_range=tv:flags=bicubic+accurate_rnd,format=yuv420p", ...codec],
    ...["-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "bt709", "-color_range", "tv"],
    ...["-movflags", "+faststart", "-f", "mp4", "-y", fileUrl(target)],
  ];
}

function checkFrame(image: RgbImage, size: Size, index: number): void {
  checkImage("writeVideo", image);
  if (!sameSize(image, size)) {
    throw invalidArgument(
      `writeVideo: frame ${index} is ${formatSize(image)}, not ${formatSize(size)} like the first.`,
    );
  }
  if (image.width % 2 !== 0 || image.height % 2 !== 0) {
    throw invalidArgument(`writeVideo: players need an even width and height, not ${formatSize(image)}. Resize first.`);
  }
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

async function encode(path: string, temporary: string, images: Images, options: WriteVideoOptions): Promise<void> {
  const { fps, signal, onProgress } = options;
  // Made here, so that a place that cannot be written to is reported like any other.
  await writeFile(temporary, "");
  const codec = await codecArguments(signal);
  let ffmpeg: Program | undefined;
  let size: Size | undefined;
  let done = 0;
  const log: string[] = [];
  try {
    for await (const image of images) {
      size ??= { width: image.width, height: image.height };
      checkFrame(image, size, done);
      ffmpeg ??= new Program(encoderArguments(temporary, size, fps, codec), {
        signal,
        onLog: (line) => log.push(line),
      });
      if (!(await ffmpeg.write(image.data))) break;
      done++;
      onProgress?.({ stage: `Writing ${path}`, done, unit: "frames" });
    }
    if (!ffmpeg) throw invalidArgument(`writeVideo: there are no frames to write to ${path}. Give at least one.`);
    await finishWriting(path, ffmpeg, log);
  } finally {
    await ffmpeg?.[Symbol.asyncDispose]();
  }
}

/** Saves images of one even size as an MP4 file. The file appears whole or not at all. */
export async function writeVideo(path: string, frames: Images, options: WriteVideoOptions): Promise<void> {
  const { fps } = options;
  if (!(fps >= 0.01 && fps <= 1000)) throw invalidArgument(`writeVideo: fps must be from 0.01 to 1000, not ${fps}.`);
  if (!/\.mp4$/i.test(path)) throw invalidArgument(`writeVideo writes MP4 files, so ${path} must end in ".mp4".`);
  await createAtomically(path, (temporary) => encode(path, temporary, frames, options));
}
