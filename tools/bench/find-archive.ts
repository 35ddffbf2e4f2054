// An archive for `bench find`: real recordings of about an hour each, with tracks of made-up vectors in a real store.
import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chunked, digestJson, randomNormal } from "@surgkit/base/internal";
import type { Encoder } from "@surgkit/features";
import { Indexer, TrackReader, VectorTable, type Block, type TrackPlan } from "@surgkit/features/internal";
import { storeIndex, WINDOW_DIGEST_BYTES } from "@surgkit/video/internal";
import { measureProcess } from "./process.js";

export const WIDTH = 768;
export const ENCODER_ID = "bench find";
const [HOUR, BLOCK_STEPS, POOL_STEPS] = [3600, 256, 4200];
/** The example's vector is also put here, so the best moment is known. */
export const [EXAMPLE, PLANTED] = [
  { recording: 0, time: 1000 },
  { recording: 71, time: 2000 },
];

export const nameOf = (recording: number): string => `case${recording}`;

/** Like real vectors, these have much in common and change little from one second to the next. */
function poolOf(seed: number): Float32Array {
  const pool = randomNormal({ seed, purpose: "bench find" }, POOL_STEPS * WIDTH);
  for (let i = WIDTH; i < pool.length; i++) pool[i] = 0.95 * pool[i - WIDTH]! + 0.3 * pool[i]!;
  return pool.map((value) => value + 3);
}

const pools: Float32Array[] = [];

/** Each recording reads a pool from another column, which makes its vectors unrelated to any other's. */
function vectorOf(recording: number, time: number): Float32Array {
  if (recording === PLANTED.recording && time === PLANTED.time) return vectorOf(EXAMPLE.recording, EXAMPLE.time);
  const [seed, start] = [Math.floor(recording / WIDTH), Math.floor(time) * WIDTH + (recording % WIDTH)];
  return (pools[seed] ??= poolOf(seed)).subarray(start, start + WIDTH);
}

const encoder: Encoder = { id: ENCODER_ID, frames: 1, encode: () => Promise.reject(new Error("Nothing is encoded.")) };

/** Writes blocks as they are stored, without the hour that reading and decoding 3.6 million frames would take. */
class MadeUpIndexer extends Indexer {
  recording = 0;

  override blocksOf(plan: TrackPlan): Promise<Block[]> {
    const blocks = chunked([...plan.times.keys()], BLOCK_STEPS).map((steps): Block => {
      const key = digestJson([plan.recording.id, steps[0]]);
      const digests = createHash("shake128", { outputLength: steps.length * WINDOW_DIGEST_BYTES })
        .update(key)
        .digest();
      return { plan, start: steps[0]!, end: steps.at(-1)! + 1, key, digests };
    });
    return Promise.resolve(blocks);
  }

  override fill({ plan, start, end, key, digests }: Block): Promise<VectorTable> {
    const table = VectorTable.blank(end - start, (this.width = WIDTH));
    for (let row = 0; row < table.rows; row++) {
      const digest = digests.subarray(row * WINDOW_DIGEST_BYTES, (row + 1) * WINDOW_DIGEST_BYTES);
      table.set(row, digest, vectorOf(this.recording, plan.times[start + row]!));
    }
    writeFileSync(join(this.store!.directory, key + storeIndex.LASTING), table.bytes);
    return Promise.resolve(table);
  }
}

/** Adds the recordings from `first` up to `end` to `folder`. They differ in length, and every tenth has an exclusion. */
export async function addRecordings(folder: string, first: number, end: number, fps: number): Promise<void> {
  const [recordings, store, loop] = ["recordings", "store", "loop.mp4"].map((name) => join(folder, name)) as [
    string,
    string,
    string,
  ];
  for (const path of [recordings, store]) mkdirSync(path, { recursive: true });
  const noise = `nullsrc=s=16x16:r=${fps}:d=60,geq=lum=random(1)*255:cb=128:cr=128`;
  const ffmpeg = ["ffmpeg", "-v", "error", "-y"];
  await measureProcess([...ffmpeg, "-f", "lavfi", "-i", noise, "-c:v", "libx264", "-bf", "0", "-crf", "45", loop]);
  const pathOf = (recording: number): string => join(recordings, `${nameOf(recording)}.mp4`);
  const indexer = new MadeUpIndexer(encoder, { cache: { directory: store } });
  for (const batch of chunked(
    Array.from({ length: end - first }, (_, i) => first + i),
    50,
  )) {
    const outputs = batch.flatMap((recording) => {
      const frames = HOUR * fps + recording - Math.floor((first + end) / 2);
      return ["-c", "copy", "-frames:v", `${frames}`, pathOf(recording)];
    });
    await measureProcess([...ffmpeg, "-stream_loop", "-1", "-i", loop, ...outputs]);
    const manifest = JSON.stringify({ format: "surgkit-recording", version: 1, exclude: [{ from: 60.5, to: 75 }] });
    for (const recording of batch)
      if (recording % 10 === 5) writeFileSync(`${pathOf(recording)}.surgkit.json`, manifest);
    const reader = new TrackReader(indexer);
    for (indexer.recording of batch) {
      // A file that has only just been written may not be remembered yet.
      do await reader.open(pathOf(indexer.recording));
      while (!(await reader.remembered(pathOf(indexer.recording))));
    }
  }
}
