import type { Dataset } from "../records/record.js";
import type { Ratios } from "../splits/split-groups.js";
import type { DropReason } from "./drop-counter.js";
import type { ClipClass, CutRule, LabelRule, Sample, Segment } from "./plan.js";
import type { ClipBuildSummary } from "./summary.js";

/** The samples to use, and those to leave out. */
export interface Selection {
  chosen: Sample[];
  rejected: { sample: Sample; reason: DropReason }[];
}

/** All that differs between building SurgBench and building a user's own clips. */
export interface ClipStrategy {
  kind: ClipBuildSummary["kind"];
  /** Its options. A build resumes only with the same ones. */
  settings: Record<string, unknown>;
  ratios: Ratios;
  /** Undefined for a task that is not built. */
  ruleFor(dataset: string, task: string): LabelRule | undefined;
  /** By dataset, the rate of folders whose loader gives none. */
  assumedFps?: ReadonlyMap<string, number>;
  /** Absent if no pretraining clips are wanted. */
  pretraining?: CutRule;
  /** Whether a clip's classes stay in one row, and a clip of no class is kept. */
  multiLabel: boolean;
  /** Called once the datasets have been read. */
  classes(datasets: readonly Dataset[]): ClipClass[];
  /** The length in seconds of one class's clips, where it is not the rule's. */
  lengths?(segmentsByClass: ReadonlyMap<ClipClass, Segment[]>): (segment: Segment, clipClass: ClipClass) => number;
  /** `samples` come in the order in which they should be taken. */
  balance(samples: readonly Sample[]): Selection;
  /** The pretraining manifests by name, given all such samples, in the same kind of order, and the labelled ones. */
  stages(samples: Sample[], labelled: readonly Sample[]): Map<string, Sample[]>;
}
