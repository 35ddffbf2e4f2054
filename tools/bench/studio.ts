// The studio on 2,000 operations: listing them, serving many clients while it computes, and editing a long one.
import { copyFile, link, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { BenchCase, BenchResult } from "./benchmark.js";
import { findClip, JOB, warmUp, WITHOUT_CLIP } from "./first-answer.js";
import { seconds } from "./measure.js";
import { inScratchFolder, measureProcess } from "./process.js";
import { showProgress } from "./progress.js";
import { failure, readJson, serving } from "./studio-client.js";
import { nameOf, whileAnswering, whileIndexing } from "./studio-load.js";
import { inBrowser, LONG } from "./studio-page.js";

const LABELLED = 2000;
const CLIP_SECONDS = 32;
const PHASES: [from: number, to: number, label: string][] = [
  [0, 4, "Preparation"],
  [4, 14, "Dissection"],
  [14, 16, "Clipping"],
  [16, 26, "Dissection"],
  [26, 28, "Packaging"],
  [28, 30, "Cleaning"],
  [30, 32, "Retraction"],
];

async function fill(folder: string, clip: string): Promise<void> {
  showProgress({ stage: "Making the recordings" });
  for (let i = 0; i <= LABELLED; i++) {
    await mkdir(join(folder, nameOf(i), ".."), { recursive: true });
    await (i === 0 ? copyFile(clip, join(folder, nameOf(0))) : link(join(folder, nameOf(0)), join(folder, nameOf(i))));
  }
  const repeating = ["-stream_loop", `${Math.ceil(LONG.seconds / CLIP_SECONDS) - 1}`, "-i", clip];
  const long = join(folder, LONG.recording);
  await measureProcess(["ffmpeg", "-v", "error", ...repeating, "-map", "0:v", "-c", "copy", long]);
  await measureProcess(["sync", long]);
}

/** The first recording has no labels, so that the model looks at all of it. */
async function label(path: string): Promise<string> {
  const rows = Array.from({ length: LABELLED }, (_, i) => PHASES.map((row) => `case-${i + 1},${row.join()}\n`));
  await writeFile(path, `operation,start,end,phase\n${rows.flat().join("")}`);
  return path;
}

/** From the first request to a server that has never seen the folder, until a reply has every ribbon. */
async function timeListing(url: string): Promise<BenchCase> {
  type Listing = { pending: number; operations: { ribbon: { marks: unknown[] } | null }[] };
  async function list(): Promise<void> {
    const { operations, pending } = await readJson<Listing>(`${url}api/operations`);
    const drawn = operations.filter(({ ribbon }) => ribbon?.marks.length === PHASES.length).length;
    if (drawn === LABELLED) return;
    if (pending === 0) throw failure(`It listed the ribbons of ${drawn} of ${LABELLED} operations.`);
    await sleep(100);
    return list();
  }
  return { name: "listing", ours: 1000 * (await seconds(list)), peer: 1000, unit: "ms", target: 1 };
}

export async function benchStudio(): Promise<BenchResult> {
  const clip = findClip();
  if (!clip) return WITHOUT_CLIP;
  await warmUp(clip, []);
  return inScratchFolder(async (scratch) => {
    const folder = join(scratch, "recordings");
    await fill(folder, clip);
    const flags = ["--labels", await label(join(scratch, "phases.csv")), "--model", JOB.model, "--no-cache"];
    const begun = performance.now();
    return serving(scratch, [folder, ...flags], async (served) => {
      // It reads the labels before it gives its address.
      const start = { name: "start", ours: performance.now() - begun, peer: 10_000, unit: "ms", target: 0 };
      const listing = await timeListing(served.url);
      const answering = await whileAnswering(served.url);
      const indexing = await whileIndexing(served.url, LONG.recording);
      const { cases, skipped } = await inBrowser(served);
      return { cases: [...indexing, ...answering, start, listing, ...cases], skipped };
    });
  });
}
