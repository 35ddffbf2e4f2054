// Building clips, beside the least work that gives the same files: one ffmpeg for each recording, which decodes it once
// and starts a new file every 10 s. It reads no label, checks no frame and cannot resume.
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { buildClips, openDataset, readClips, type Loader } from "@surgkit/datasets";
import type { BenchResult } from "./benchmark.js";
import { execa } from "execa";
import { median, seconds } from "./measure.js";
import { inScratchFolder } from "./process.js";

const [RECORDINGS, SECONDS, FPS, CLIP_SECONDS] = [2, 90, 25, 10];
const RUNS = 3;
const MOST_RATIO = 1.2;

const ffmpeg = (words: string, ...rest: string[]): Promise<unknown> =>
  execa("ffmpeg", ["-v", "error", "-nostdin", ...words.split(" "), ...rest]);

/** Cholec80's size and rate, with noise so that it is no easier to encode than a camera's picture. */
async function makeRecordings(folder: string): Promise<string[]> {
  const piece = join(folder, "piece.mp4");
  const paths = Array.from({ length: RECORDINGS }, (_, i) => join(folder, `case-${i}.mp4`));
  // Each has noise of its own, since copies would be kept on one side.
  for (const [i, path] of paths.entries()) {
    const picture = `testsrc2=size=854x480:rate=${FPS}:duration=${CLIP_SECONDS},noise=alls=8:allf=t:all_seed=${i}`;
    await ffmpeg(`-y -f lavfi -i ${picture} -c:v libx264 -preset veryfast -b:v 2M -pix_fmt yuv420p`, piece);
    await ffmpeg(`-stream_loop ${SECONDS / CLIP_SECONDS - 1} -i`, piece, "-c", "copy", path);
  }
  return paths;
}

/** A label on every frame, as in Cholec80, that changes every 30 s. */
const loaderOf = (paths: readonly string[]): Loader => ({
  name: "bench",
  licence: { name: "CC0-1.0", terms: "Any use.", credit: "Drawn by ffmpeg", redistributable: true },
  // eslint-disable-next-line @typescript-eslint/require-await -- a loader is asynchronous, and this one reads nothing
  async *read() {
    for (const [i, path] of paths.entries()) {
      for (let frame = 0; frame < SECONDS * FPS; frame++) {
        const labels = { phase: [`phase ${Math.floor(frame / FPS / 30)}`] };
        yield {
          operation: `bench/${i}`,
          footage: { path, kind: "video", fps: FPS },
          frame,
          labels,
          origin: { file: path },
        };
      }
    }
  },
});

async function ours(paths: readonly string[], sources: string, out: string): Promise<void> {
  const datasets = [await openDataset(loaderOf(paths), sources)];
  await buildClips(datasets, { out, ratios: { train: 1, test: 1 }, jobs: RECORDINGS });
}

async function bare(paths: readonly string[], out: string): Promise<void> {
  await mkdir(out);
  const encoding = "-an -map_metadata -1 -vf scale=-2:320:flags=bicubic -c:v libx264 -preset veryfast -crf 20 -g 60";
  const cutting = `-force_key_frames expr:gte(t,n_forced*${CLIP_SECONDS}) -f segment -segment_time ${CLIP_SECONDS}`;
  const options = `${encoding} ${cutting} -reset_timestamps 1 -segment_format_options movflags=+faststart`.split(" ");
  await Promise.all(paths.map((path, i) => ffmpeg("-i", path, ...options, join(out, `${i}-%03d.mp4`))));
}

async function checkWhole(out: string): Promise<void> {
  const clips = [...(await readClips(join(out, "train.jsonl"))), ...(await readClips(join(out, "test.jsonl")))];
  const frames = clips.reduce((sum, clip) => sum + clip.frames, 0);
  if (frames === RECORDINGS * SECONDS * FPS) return;
  throw new SurgkitError("BAD_DATA", `The build has ${frames} frames, so it is not the same job as ffmpeg's.`);
}

export async function benchClips(): Promise<BenchResult> {
  return inScratchFolder(async (folder) => {
    const sources = join(folder, "sources");
    await mkdir(sources);
    const paths = await makeRecordings(sources);
    const times = { ours: [] as number[], peer: [] as number[] };
    for (let run = 0; run < RUNS; run++) {
      const out = join(folder, `ours-${run}`);
      times.ours.push(await seconds(() => ours(paths, sources, out)));
      times.peer.push(await seconds(() => bare(paths, join(folder, `bare-${run}`))));
      await checkWhole(out);
    }
    const figures = { ours: median(times.ours), peer: median(times.peer) };
    return { cases: [{ name: "time", ...figures, unit: "s", target: 1 / MOST_RATIO }], skipped: [] };
  });
}
