// `study.find` on 100 and 1,000 hours of tracks, beside one read of their files. It needs 12 GB of disk.
import { join } from "node:path";
import { setup } from "@surgkit/temp-kernels";
import type { BenchCase, BenchResult } from "./benchmark.js";
import { benchCohort } from "./cohort.js";
import type { SearchTimes } from "./find-ours.js";
import { inScratchFolder, measureProcess, type ProcessRun } from "./process.js";
import { showProgress } from "./progress.js";

async function benchSearch(folder: string): Promise<BenchResult> {
  const run = (...args: number[]): Promise<ProcessRun> =>
    measureProcess(
      [process.execPath, "--import", "tsx", join(import.meta.dirname, "find-ours.ts"), folder, ...args.map(String)],
      {
        SURGKIT_HOME: join(folder, "home"),
      },
    );
  async function grownTo(hours: number, from: number, fps: number): Promise<SearchTimes & ProcessRun> {
    showProgress({ stage: `Making ${hours} hours of recordings and tracks` });
    await run(from, hours, fps);
    // Or the disk would still be busy with them.
    await measureProcess(["sync"]);
    showProgress({ stage: `Searching ${hours} hours` });
    const searched = await run();
    return { ...searched, ...(JSON.parse(searched.stdout) as SearchTimes) };
  }
  // A search costs the same at any frame rate, but making the recordings does not.
  const [small, large] = [await grownTo(100, 0, 25), await grownTo(1000, 100, 1)];
  const cases: BenchCase[] = [
    { name: "100 hours", ours: small.search, peer: small.read, unit: "s", target: 0.5 },
    { name: "100 hours beside readFile", ours: small.search, peer: small.readFiles, unit: "s", target: 0 },
    { name: "100 hours, first in a process", ours: small.first, peer: small.read, unit: "s", target: 0 },
    { name: "100 hours, with the daily checksums", ours: small.checking, peer: small.read, unit: "s", target: 0 },
    { name: "1,000 hours", ours: large.search, peer: large.read, unit: "s", target: 0 },
    { name: "1,000 hours beside ten times 100", ours: large.search, peer: 10 * small.search, unit: "s", target: 1 },
  ];
  if (!large.peakBytes) return { cases, skipped: [{ name: "memory", reason: "needs Linux" }] };
  const memory = { name: "memory at 1,000 hours", ours: large.peakBytes / 1e6, peer: 1000, unit: "MB", target: 1 };
  return { cases: [...cases, memory], skipped: [] };
}

export async function benchFind(): Promise<BenchResult> {
  await setup({ onProgress: showProgress });
  const [search, cohort] = [await inScratchFolder(benchSearch), await benchCohort()];
  return { cases: [...search.cases, ...cohort.cases], skipped: [...search.skipped, ...cohort.skipped] };
}
