import { appendFile, writeFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { SurgkitError } from "@surgkit/base";
import { createAtomically, distinct } from "@surgkit/base/internal";
import { isWithin } from "../file/pass.js";
import type { Rectangle, Size } from "../image/image.js";
import { fileUrl, Program } from "../program.js";
import { countBelow, rangesOf } from "../ranges.js";
import { finishWriting } from "../write-video.js";
import { blankTest, PROBE_BYTES, PROBE_FILTER } from "./blank.js";

/** One file to write. `keys` are the indices of its frames, ascending. */
export interface Output {
  path: string;
  keys: readonly number[];
  fps: number;
  padding: number;
  /** Gives what to put at the end of the file, or throws if the file may no longer appear. */
  trailer(): Promise<Buffer>;
}

/** How one ffmpeg process gets exactly the frames of some outputs, each once and in order. */
export interface EncoderInput {
  args: string[];
  /** How the graph begins, such as `[0:v]`, and the filters that then give those frames as they should be seen. */
  head: string;
  filters: string[];
  /** After `filters`. */
  size: Size;
  masks: readonly Rectangle[];
  /** For its standard input. */
  bytes?: AsyncIterable<Uint8Array>;
  /** Follows the log in place of the rule that any error is a failure. `read` is false once a frame has gone wrong. */
  logCheck?: { read(line: string): boolean; sawAll(): boolean };
}

export interface CutResult {
  width: number;
  height: number;
  /** The `index` of each frame that is all black or all white, as footage from outside the body is often made. */
  blankFrames: number[];
}

/** This input cannot be trusted to give these outputs their frames. Nothing was written. */
export class UnusableInput extends Error {}

/** Linux takes 128 kB in one argument. */
const MAX_GRAPH_LENGTH = 100_000;

// x264's bytes depend on its number of threads, so that is fixed. Short groups keep a training sampler's seeks cheap.
const H264 = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "20", "-g", "60", "-threads", "2"];
const ANONYMOUS = ["-map_metadata", "-1", "-map_chapters", "-1", "-fflags", "+bitexact", "-flags:v", "+bitexact"];

/** The first and last of each run of consecutive numbers. */
export function runsOf(ascending: readonly number[]): [first: number, last: number][] {
  return rangesOf(ascending).map(({ start, end }) => [start, end - 1]);
}

export const keysOf = (outputs: readonly Output[]): number[] =>
  distinct(outputs.flatMap(({ keys }) => keys)).sort((a, b) => a - b);

function scaledSize({ width, height }: Size, shortSide: number): Size {
  const even = (side: number): number => 2 * Math.round((side * shortSide) / Math.min(width, height) / 2);
  return { width: even(width), height: even(height) };
}

function branch({ keys, fps, padding }: Output, all: readonly number[]): string {
  const ranks = keys.map((key) => countBelow(all, key));
  return [
    `trim=end_frame=${ranks.at(-1)! + 1}`,
    `select='${isWithin("n", runsOf(ranks))}'`,
    ...(padding > 0 ? [`tpad=stop=${padding}:stop_mode=clone`] : []),
    `settb=AVTB,setpts=N/${fps}/TB`,
  ].join(",");
}

/** Frames are decoded and scaled once, however many outputs take them. */
function graphOf(
  input: EncoderInput,
  outputs: readonly Output[],
  all: readonly number[],
  { width, height }: Size,
): string {
  const shared = [
    ...input.filters,
    `scale=${width}:${height}:flags=bicubic:out_range=tv,format=yuv420p,setsar=1`,
    // Captions, time codes and a camera's own notes travel with the frames.
    "sidedata=delete",
    // The source's own timestamps may be negative or go back.
    "settb=AVTB,setpts=N/TB",
    `split=${outputs.length + 1}[all]${outputs.map((_, i) => `[in${i}]`).join("")}`,
  ];
  return [
    input.head + shared.join(","),
    `[all]${PROBE_FILTER}[probe]`,
    ...outputs.map((output, i) => `[in${i}]${branch(output, all)}[out${i}]`),
  ].join(";");
}

/** Runs ffmpeg to its end, and returns its standard output. */
async function run(
  input: EncoderInput,
  args: string[],
  path: string,
  signal: AbortSignal | undefined,
): Promise<Buffer> {
  const { logCheck, bytes = [] } = input;
  const errors: string[] = [];
  const gaveUp = new AbortController();
  await using ffmpeg = new Program("ffmpeg", args, {
    signal: signal ? AbortSignal.any([signal, gaveUp.signal]) : gaveUp.signal,
    logLevel: logCheck ? "info" : "error",
    onLog: (line) => {
      if (line.includes("Unknown encoder")) {
        const message = "Clips are H.264, and this ffmpeg was built without libx264. Install a build that has it.";
        gaveUp.abort(new SurgkitError("SETUP_REQUIRED", message));
      } else if (logCheck && !logCheck.read(line)) gaveUp.abort(new UnusableInput());
      // Healthy files make a decoder complain after a seek.
      else if (!logCheck || /Error (writing|closing|muxing)|av_interleaved_write_frame/.test(line)) errors.push(line);
    },
  });
  const supply = async (): Promise<void> => {
    for await (const chunk of bytes) if (!(await ffmpeg.write(chunk))) break;
    await finishWriting(path, ffmpeg, errors);
  };
  return (await Promise.all([buffer(ffmpeg.output()), supply()]))[0];
}

function createAll(paths: readonly string[], create: (temporaries: string[]) => Promise<void>): Promise<void> {
  const [path, ...others] = paths;
  if (path === undefined) return create([]);
  return createAtomically(path, async (temporary) => {
    // Made here, so that a place that cannot be written to is reported like any other.
    await writeFile(temporary, "");
    await createAll(others, (temporaries) => create([temporary, ...temporaries]));
  });
}

/** Writes the outputs with one ffmpeg process. None appears unless the input gave exactly the frames asked for. */
export async function encode(
  input: EncoderInput,
  outputs: readonly Output[],
  { shortSide, signal }: { shortSide: number; signal: AbortSignal | undefined },
): Promise<CutResult[]> {
  const all = keysOf(outputs);
  const size = scaledSize(input.size, shortSide);
  const graph = graphOf(input, outputs, all, size);
  if (graph.length > MAX_GRAPH_LENGTH) throw new UnusableInput();
  const paths = outputs.map(({ path }) => path);
  const isBlank = blankTest(input.size, input.masks);
  const blank = new Set<number>();
  await createAll(paths, async (temporaries) => {
    const files = outputs.flatMap(({ fps }, i) => [
      ...["-map", `[out${i}]`, "-r", String(fps), ...H264, ...ANONYMOUS],
      ...["-movflags", "+faststart", "-f", "mp4", "-y", fileUrl(temporaries[i]!)],
    ]);
    const probe = ["-map", "[probe]", "-r", "1", "-threads", "1", "-flush_packets", "0", "-f", "rawvideo", "pipe:1"];
    const args = [...input.args, "-filter_complex_threads", "1", "-filter_complex", graph, ...probe, ...files];
    const probes = await run(input, args, paths[0]!, signal);
    if (probes.length !== all.length * PROBE_BYTES || input.logCheck?.sawAll() === false) throw new UnusableInput();
    for (const [rank, key] of all.entries()) if (isBlank(probes.subarray(rank * PROBE_BYTES))) blank.add(key);
    for (const [i, output] of outputs.entries()) await appendFile(temporaries[i]!, await output.trailer());
  });
  return outputs.map(({ keys }) => ({ ...size, blankFrames: keys.filter((key) => blank.has(key)) }));
}
