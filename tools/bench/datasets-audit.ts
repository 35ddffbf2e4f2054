// How the audit's time grows: by names from two lists, and by the looks of clips that have been decoded.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { randomUniform } from "@surgkit/base/internal";
import { auditSplit } from "@surgkit/datasets";
import { findNearHashes, HASH_WORDS } from "@surgkit/datasets/internal";
import type { BenchCase, BenchResult } from "./benchmark.js";
import { seconds } from "./measure.js";
import { inScratchFolder } from "./process.js";
import { showProgress } from "./progress.js";

const CLIPS = 100_000;
const LOOKS_A_CLIP = 8;
/** Ten times the clips may take thirty times as long, as they outgrow the processor's caches. Quadratic is a hundred. */
const MOST_GROWTH = 30;

async function timeNames(folder: string, clips: number): Promise<number> {
  const [train, test] = [join(folder, "train.csv"), join(folder, "test.csv")];
  const rows = Array.from({ length: clips }, (_, i) => `clips/${i}.mp4,case ${Math.floor(i / 50)}\n`);
  // The cut falls in the middle of one operation.
  const cut = clips / 2 - 25;
  await writeFile(train, `path,operation\n${rows.slice(0, cut).join("")}`);
  await writeFile(test, `path,operation\n${rows.slice(cut).join("")}`);
  return seconds(async () => {
    const { leakedRows } = await auditSplit(train, test);
    if (leakedRows !== 25) throw new SurgkitError("BAD_DATA", `The audit found ${leakedRows} of 25 leaked rows.`);
  });
}

function timeLooks(clips: number): Promise<number> {
  const looks = (purpose: string): Int32Array => {
    const draws = randomUniform({ seed: 0, purpose }, clips * LOOKS_A_CLIP * HASH_WORDS);
    return Int32Array.from(
      { length: draws.length / 2 },
      (_, i) => ((draws[2 * i]! * 2 ** 16) << 16) | (draws[2 * i + 1]! * 2 ** 16),
    );
  };
  const [train, test] = [looks("train"), looks("test")];
  return seconds(() => findNearHashes(train, test));
}

export async function benchAudit(): Promise<BenchResult> {
  showProgress({ stage: `Auditing ${CLIPS} clips` });
  const growth = async (name: string, time: (clips: number) => Promise<number>): Promise<BenchCase> => {
    // Once for the compiler, whose work would make the small job look slow.
    await time(CLIPS / 10);
    return { name, peer: MOST_GROWTH * (await time(CLIPS / 10)), ours: await time(CLIPS), unit: "s", target: 1 };
  };
  return inScratchFolder(async (folder) => {
    const names = await growth("names time", (clips) => timeNames(folder, clips));
    return { cases: [names, await growth("looks time", timeLooks)], skipped: [] };
  });
}
