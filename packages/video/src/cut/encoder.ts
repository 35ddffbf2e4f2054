import { appendFile, writeFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { createAtomically, distinct } from "@surgkit/base/internal";
import type { Rectangle, Size } from "../image/image.js";
import { fileUrl, Program } from "../program.js";
import { countBelow, rangesOf, type Range } from "../ranges.js";
import { blankTest, PROBE_BYTES, PROBE_FILTER } from "./blank.js";
import { ANONYMOUS, finishWriting, lacksH264 } from "./stream.js";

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
  /** The filters that make those frames fit for the encoder, if they have been scaled already. */
  conversion?: string;
  /** Before any scaling. */
  size: Size;
  masks: readonly Rectangle[];
  /** For its standard input. Each chunk must have been written before the next is taken. */
  bytes: AsyncIterable<Uint8Array>;
}

export interface Settings {
  shortSide: number;
  signal: AbortSignal | undefined;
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

/** An expression that holds for the frames in these ranges. A search tree, since ffmpeg limits an expression's depth. */
function isWithin(ranges: readonly Range[]): string {
  const middle = ranges.length >> 1;
  const { start, end } = ranges[middle]!;
  if (ranges.length === 1) return end - start === 1 ? `eq(n,${start})` : `between(n,${start},${end - 1})`;
  return `if(lt(n,${start}),${isWithin(ranges.slice(0, middle))},${isWithin(ranges.slice(middle))})`;
}

export const keysOf = (outputs: readonly Output[]): number[] =>
  distinct(outputs.flatMap(({ keys }) => keys)).sort((a, b) => a - b);

export function scaledSize({ width, height }: Size, shortSide: number): Size {
  const even = (side: number): number => 2 * Math.round((side * shortSide) / Math.min(width, height) / 2);
  return { width: even(width), height: even(height) };
}

function branch({ keys, fps, padding }: Output, all: readonly number[]): string {
  const ranks = keys.map((key) => countBelow(all, key));
  return [
    `trim=end_frame=${ranks.at(-1)! + 1}`,
    `select='${isWithin(rangesOf(ranks))}'`,
    ...(padding > 0 ? [`tpad=stop=${padding}:stop_mode=clone`] : []),
    `settb=AVTB,setpts=N/${fps}/TB`,
  ].join(",");
}

/** Frames are scaled once, however many outputs take them. */
function graphOf(
  input: EncoderInput,
  outputs: readonly Output[],
  all: readonly number[],
  { width, height }: Size,
): string {
  const shared = [
    input.conversion ?? `scale=${width}:${height}:flags=bicubic:out_range=tv,format=yuv420p`,
    "setsar=1",
    // A camera's own notes travel with an image.
    "sidedata=delete",
    "settb=AVTB,setpts=N/TB",
    `split=${outputs.length + 1}[all]${outputs.map((_, i) => `[in${i}]`).join("")}`,
  ];
  return [
    `[0:v]${shared.join(",")}`,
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
  const errors: string[] = [];
  await using ffmpeg = new Program(args, { signal, onLog: (line) => errors.push(line) });
  const supply = async (): Promise<void> => {
    for await (const chunk of input.bytes) if (!(await ffmpeg.write(chunk))) break;
    await finishWriting(path, ffmpeg, errors).catch((error: unknown) => {
      throw errors.some((line) => line.includes("Unknown encoder")) ? lacksH264() : error;
    });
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
  { shortSide, signal }: Settings,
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
    if (probes.length !== all.length * PROBE_BYTES) throw new UnusableInput();
    for (const [rank, key] of all.entries()) if (isBlank(probes.subarray(rank * PROBE_BYTES))) blank.add(key);
    for (const [i, output] of outputs.entries()) await appendFile(temporaries[i]!, await output.trailer());
  });
  return outputs.map(({ keys }) => ({ ...size, blankFrames: keys.filter((key) => blank.has(key)) }));
}
