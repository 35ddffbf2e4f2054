// What a build plans before it cuts. A source has segments, each is divided into clips, and a clip gives samples.
import type { Recording } from "@surgkit/video";
import type { Source } from "../building/source.js";
import type { DataRecord, Dataset, Part } from "../records/record.js";
import type { Ratios } from "../splits/split-groups.js";
import type { DropReason } from "./drop-counter.js";
import { isStills, type Sampling } from "./sampling.js";
import type { ClipBuildSummary } from "./summary.js";

/** How one task of one source is cut. */
export interface CutRule {
  /** The most that a clip plays for. */
  seconds: number;
  /** The real seconds in one second of a clip. The default is 1. */
  speed?: number;
  /** The label is about the clip as a whole, and may not hold for a part of it. */
  indivisible?: boolean;
  /** A class that a video only has somewhere. Such a video is cut into 2 to 4 parts, each sped up to fit a clip. */
  weakLabel?: string;
}

export interface LabelRule extends CutRule {
  /** With a label, these name a `ClipClass`. */
  source?: string;
  task: string;
  /** The class that the source's label stands for, if any. */
  classOf(label: string): string | undefined;
}

/** A recording, and what can be cut from it. */
export interface ClipSource extends Source, Pick<DataRecord, "dataset" | "licence"> {
  /** Its path within its dataset. */
  name: string;
  /** Unique in a build, and the same wherever the dataset lies. */
  id: string;
  /** Equal for two sources that read the same files. */
  files: string[];
  fingerprint: string;
  segments: Segment[];
  /** Kept from planning, while memory allows. */
  recording?: Recording;
}

/** Frames with no gap between them and the same classes throughout. `start` and `end` count a source's usable frames. */
export interface LabelledRange {
  start: number;
  end: number;
  labels: string[];
}

/** A range, and how to cut it. */
export interface Segment extends LabelledRange {
  source: ClipSource;
  /** Absent from a segment for pretraining. */
  labelRule?: LabelRule;
  seconds: number;
  indivisible: boolean;
  sampling: Sampling;
  /** How many frames are sampled. */
  length: number;
}

/** One clip's share of a segment, counted in sampled frames. */
export interface PlannedClip {
  segment: Segment;
  offset: number;
  length: number;
}

/** One class of a build. */
export type ClipClass = Omit<ClipBuildSummary["classes"][number], "rows">;

/** A row of a manifest, before its clip is cut. */
export interface Sample {
  clip: PlannedClip;
  part: Part;
  classes: ClipClass[];
  repeat?: number;
}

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

export const sourceOf = ({ clip }: Sample): ClipSource => clip.segment.source;

/** The frames in one second, which is the shortest clip. */
const shortest = ({ sampling }: Segment): number => Math.ceil(sampling.fps);

export const paddingOf = (segment: Segment, length: number): number => Math.max(0, shortest(segment) - length);

/**
 * Whether this many frames are worth a clip. A labelled event is kept however brief it is, and so are stills, of which
 * a few cover many seconds. What is left over from longer video is not, and pretraining needs two frames to see motion.
 */
export function isWorthCutting(segment: Segment, length: number): boolean {
  if (!segment.labelRule) return length >= (isStills(segment.sampling) ? 2 : shortest(segment));
  return length >= (isStills(segment.sampling) || length === segment.length ? 1 : shortest(segment));
}

/** Divides a segment into clips of at most `seconds`, from its start. */
export function planClips(segment: Segment, seconds = segment.seconds): PlannedClip[] {
  const most = Math.max(shortest(segment), Math.floor(seconds * segment.sampling.fps + 1e-6));
  return Array.from({ length: Math.ceil(segment.length / most) }, (_, i) => ({
    segment,
    offset: i * most,
    length: Math.min(most, segment.length - i * most),
  })).filter(({ length }) => isWorthCutting(segment, length));
}
