import { SURGBENCH_TASKS } from "../loaders/sources/surgbench-taxonomy.js";
import type { Dataset } from "../records/record.js";
import { dropScarceAndCap, shortenRare } from "./balance.js";
import { build, type ClipBuild } from "./build.js";
import { contextFor, type ClipBuildOptions } from "./options.js";
import type { ClipStrategy } from "./plan.js";
import { ASSUMED_FPS, presetFor, PRETRAINING } from "./presets.js";
import { fourStages } from "./stages.js";

export interface SurgBenchOptions extends ClipBuildOptions {
  /** False builds the labelled clips alone. */
  pretraining?: boolean;
}

/**
 * Builds SurgBench-E and the four stages of SurgBench-P from whichever of the paper's sources are given.
 * Calling it again with the same arguments resumes it.
 */
export async function buildSurgBench(datasets: readonly Dataset[], options: SurgBenchOptions): Promise<ClipBuild> {
  const { pretraining = true } = options;
  const strategy: ClipStrategy = {
    kind: "surgbench",
    settings: { pretraining },
    ratios: { train: 5, test: 5 },
    ruleFor: presetFor,
    assumedFps: ASSUMED_FPS,
    pretraining: pretraining ? PRETRAINING : undefined,
    multiLabel: false,
    classes: () =>
      SURGBENCH_TASKS.map(({ id, listId, task, label, source, code }) => ({ id, listId, task, label, source, code })),
    lengths: shortenRare,
    balance: dropScarceAndCap,
    stages: fourStages,
  };
  return build(datasets, contextFor(options, strategy));
}
