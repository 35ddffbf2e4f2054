// The studio on 2,000 operations: listing them, serving many clients while it computes, and editing a long one.
import { copyFile, link, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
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

/** The first request of a server that has never seen the folder. */
async function timeListing(url: string): Promise<BenchCase> {
  type Listing = { operations: { ribbon: { marks: unknown[] } | null }[] };
  let listing: Listing | undefined;
  const ours = 1000 * (await seconds(async () => (listing = await readJson<Listing>(`${url}api/operations`))));
  const drawn = listing!.operations.filter(({ ribbon }) => ribbon?.marks.length === PHASES.length).length;
  if (drawn !== LABELLED) throw failure(`It listed the ribbons of ${drawn} of ${LABELLED} operations.`);
  return { name: "listing", ours, peer: 1000, unit: "ms", target: 1 };
}

export async function benchStudio(): Promise<BenchResult> {
  const clip = findClip();
  if (!clip) return WITHOUT_CLIP;
  await warmUp(clip, []);
  return inScratchFolder(async (scratch) => {
    const folder = join(scratch, "recordings");
    await fill(folder, clip);
    const flags = ["--labels", await label(join(scratch, "phases.csv")), "--model", JOB.model, "--no-cache"];
    return serving(scratch, [folder, ...flags], async (served) => {
      const listing = await timeListing(served.url);
      const answering = await whileAnswering(served.url);
      const indexing = await whileIndexing(served.url, LONG.recording);
      const { cases, skipped } = await inBrowser(served);
      return { cases: [...indexing, ...answering, listing, ...cases], skipped };
    });
  });
}
