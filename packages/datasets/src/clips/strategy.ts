import type { Dataset, Part } from "../records/record.js";
import type { Ratios } from "../splits/split-groups.js";
import type { Reason } from "./drop-counter.js";
import type { Piece } from "./plan.js";
import type { Run } from "./segmenter.js";
import type { ClipBuildSummary } from "./summary.js";

/** How one task of one source is cut. */
export interface Rule {
  /** The most that a clip plays for. */
  seconds: number;
  /** The real seconds in one second of a clip. The default is 1. */
  speed?: number;
  /** The label is about the clip as a whole, and may not hold for a piece of it. */
  indivisible?: boolean;
  /** A class that a video only has somewhere. Such a video is cut into 2 to 4 parts, each sped up to fit a clip. */
  squeeze?: string;
}

export interface LabelRule extends Rule {
  /** With a label, these name a `ClipClass`. */
  source?: string;
  task: string;
  /** The class that the source's label stands for, if any. */
  classOf(label: string): string | undefined;
}

/** One class of a build. */
export type ClipClass = Omit<ClipBuildSummary["classes"][number], "rows">;

/** A row of a manifest, before its clip is cut. */
export interface Sample {
  piece: Piece;
  part: Part;
  classes: ClipClass[];
  repeat?: number;
}

/** The samples to use, and those to leave out. */
export interface Choice {
  chosen: Sample[];
  rejected: { sample: Sample; reason: Reason }[];
}

/** All that differs between building SurgBench and building a user's own clips. */
export interface Recipe {
  kind: ClipBuildSummary["kind"];
  /** Its options. A build resumes only with the same ones. */
  settings: Record<string, unknown>;
  ratios: Ratios;
  /** Undefined for a task that is not built. */
  ruleFor(dataset: string, task: string): LabelRule | undefined;
  /** By dataset, the rate of folders whose loader gives none. */
  assumedFps?: ReadonlyMap<string, number>;
  /** Absent if no pretraining clips are wanted. */
  pretraining?: Rule;
  /** Whether a clip's classes stay in one row, and a clip of no class is kept. */
  multiLabel: boolean;
  /** Called once the datasets have been read. */
  classes(datasets: readonly Dataset[]): ClipClass[];
  /** The length in seconds of one class's clips, where it is not the rule's. */
  lengths?(runsByClass: ReadonlyMap<ClipClass, Run[]>): (run: Run, of: ClipClass) => number;
  /** `samples` come in the order in which they should be taken. */
  balance(samples: readonly Sample[]): Choice;
  /** The pretraining manifests by name, given all such samples, in the same kind of order, and the labelled ones. */
  stages(samples: Sample[], labelled: readonly Sample[]): Map<string, Sample[]>;
}
