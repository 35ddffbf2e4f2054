// Test footage in which every frame shows its own number, so that a wrong, turned or mirrored frame cannot pass.
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { SurgkitError, type ErrorCode } from "@surgkit/base";
import { encodeImage, type Frame, type Recording, type RgbImage } from "@surgkit/video";
import { afterAll, expect } from "vitest";

export const [WIDTH, HEIGHT] = [192, 64];
const COLUMNS = 12;

export const H264 = "-c:v libx264 -preset veryfast -pix_fmt yuv420p -g 20 -sc_threshold 0 -bf 3 -x264-params b-adapt=0";

/** A white column, ten bits over their opposites, and a black column. */
function isLit(number: number, column: number, isTop: boolean): boolean {
  if (column === 0 || column === COLUMNS - 1) return column === 0;
  return Boolean((number >> (column - 1)) & 1) === isTop;
}

export function drawNumber(number: number, width = WIDTH, height = HEIGHT): RgbImage {
  const row = (isTop: boolean): Uint8Array =>
    new Uint8Array(width * 3).map((_, i) =>
      isLit(number, Math.floor((Math.floor(i / 3) * COLUMNS) / width), isTop) ? 255 : 0,
    );
  const data = Buffer.alloc(width * height * 3, row(false)).fill(row(true), 0, Math.ceil((width * height) / 2) * 3);
  return { width, height, data: new Uint8Array(data) };
}

export function pixelAt({ width, data }: RgbImage, x: number, y: number): number[] {
  const start = (Math.floor(y) * width + Math.floor(x)) * 3;
  return [...data.subarray(start, start + 3)];
}

/** NaN unless every cell is clearly what that number calls for. */
export function readNumber(image: RgbImage): number {
  const level = (column: number, isTop: boolean): number =>
    pixelAt(image, ((column + 0.5) * image.width) / COLUMNS, image.height * (isTop ? 0.25 : 0.75))[1]!;
  const number = count(10).reduce((sum, bit) => sum + (level(bit + 1, true) > 128 ? 2 ** bit : 0), 0);
  const isClean = count(COLUMNS).every((column) =>
    [true, false].every((isTop) => Math.abs(level(column, isTop) - (isLit(number, column, isTop) ? 255 : 0)) < 60),
  );
  return isClean ? number : NaN;
}

export function count(length: number, first = 0): number[] {
  return Array.from({ length }, (_, i) => first + i);
}

/** A folder that is removed after the test file's last test. */
export function scratchFolder(): (...names: string[]) => string {
  const folder = mkdtempSync(join(tmpdir(), "surgkit-video-"));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return (...names) => join(folder, ...names);
}

/** Strings are split at spaces. What is in an array, such as a path, is passed as it is. */
export async function ffmpeg(words: (string | string[])[], input?: Uint8Array): Promise<Buffer> {
  const args = words.flatMap((word) => (typeof word === "string" ? word.split(" ").filter(Boolean) : word));
  const run = promisify(execFile)("ffmpeg", ["-v", "error", "-y", ...args], { encoding: "buffer", maxBuffer: 1e9 });
  run.child.stdin!.on("error", () => undefined).end(input);
  return (await run).stdout;
}

interface VideoOptions {
  frames?: number;
  first?: number;
  rate?: string;
}

export async function makeVideo(path: string, args = H264, options: VideoOptions = {}): Promise<string> {
  const { frames = 70, first = 0, rate = "25" } = options;
  const pixels = Buffer.concat(count(frames, first).map((number) => drawNumber(number).data));
  await ffmpeg([`-f rawvideo -pixel_format rgb24 -s ${WIDTH}x${HEIGHT} -framerate ${rate} -i -`, args, [path]], pixels);
  return path;
}

/** Folders that show the same numbers are the same footage. A `shift` is added to what each frame shows. */
export async function makeFolder(path: string, numbers: number[], shift = 0): Promise<string> {
  await mkdir(path, { recursive: true });
  for (const number of numbers)
    await writeFile(join(path, `${number}.png`), encodeImage(drawNumber(number + shift), "png"));
  return path;
}

export async function writeManifest(path: string, fields: object): Promise<string> {
  await writeFile(path, JSON.stringify({ format: "surgkit-recording", version: 1, ...fields }));
  return path;
}

export function allIndices(recording: Recording): number[] {
  return recording.sample(recording.frameCount).map(({ index }) => index);
}

export async function framesAt(recording: Recording, indices = allIndices(recording)): Promise<Frame[]> {
  const frames: Frame[] = [];
  for await (const frame of recording.frames(recording.at(indices))) frames.push(frame);
  return frames;
}

export async function numbersAt(recording: Recording, indices?: number[]): Promise<number[]> {
  return (await framesAt(recording, indices)).map(readNumber);
}

export async function expectRefusal(work: Promise<unknown>, code: ErrorCode, ...phrases: string[]): Promise<string> {
  const error = await work.then(
    () => "it was accepted",
    (error: unknown) => error,
  );
  expect(error).toBeInstanceOf(SurgkitError);
  const { message } = error as SurgkitError;
  for (const phrase of phrases) expect(message).toContain(phrase);
  expect(error).toHaveProperty("code", code);
  return message;
}
