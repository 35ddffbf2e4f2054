import type { BenchResult } from "./benchmark.js";
import { benchAudit } from "./datasets-audit.js";
import { benchClips } from "./datasets-clips.js";
import { benchLabels } from "./datasets-labels.js";

export async function benchDatasets(): Promise<BenchResult> {
  const results = [await benchLabels(), await benchClips(), await benchAudit()];
  return { cases: results.flatMap(({ cases }) => cases), skipped: results.flatMap(({ skipped }) => skipped) };
}
