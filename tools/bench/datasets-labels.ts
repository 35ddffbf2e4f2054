// A million label rows in Cholec80's layout, loaded, checked and counted by a whole `surgkit data inspect` process.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { CLI } from "../workspace.js";
import type { BenchResult } from "./benchmark.js";
import { inScratchFolder, compareProcesses, measureProcess } from "./process.js";
import { showProgress } from "./progress.js";

/** Each is 67 minutes at 25 frames a second. */
const [OPERATIONS, FRAMES] = [10, 100_000];
const PHASES = ["Preparation", "CalotTriangleDissection", "ClippingCutting", "GallbladderDissection"];
const LIMITS = { seconds: 10, peakBytes: 1e9, stdout: "" };

export async function benchLabels(): Promise<BenchResult> {
  showProgress({ stage: "Loading a million label rows" });
  return inScratchFolder(async (folder) => {
    const rows = Array.from(
      { length: FRAMES },
      (_, i) => `${i}\t${PHASES[Math.floor((i * PHASES.length) / FRAMES)]!}\n`,
    );
    for (let video = 1; video <= OPERATIONS; video++) {
      await writeFile(join(folder, `video${video}-phase.txt`), `Frame\tPhase\n${rows.join("")}`);
    }
    const run = await measureProcess([process.execPath, CLI, "data", "inspect", "cholec80", folder, "--json"]);
    const { records } = JSON.parse(run.stdout) as { records: number };
    if (records !== OPERATIONS * FRAMES) throw new SurgkitError("BAD_DATA", `Only ${records} rows were loaded.`);
    return compareProcesses(run, LIMITS, { time: 1, memory: 1 });
  });
}
