import { joinResults, type BenchResult } from "./benchmark.js";
import { benchAudit } from "./datasets-audit.js";
import { benchClips } from "./datasets-clips.js";
import { benchLabels } from "./datasets-labels.js";

export async function benchDatasets(): Promise<BenchResult> {
  return joinResults({ load: await benchLabels(), clips: await benchClips(), audit: await benchAudit() });
}
