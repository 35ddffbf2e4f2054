import { existsSync } from "node:fs";
import type { TaskOptions } from "@surgkit/base";
import type { FrameRef, Span } from "@surgkit/video";
import { countBelow } from "@surgkit/video/internal";
import { footageKey, isHidden, openFootage } from "../records/footage.js";
import type { DataRecord, Dataset, Footage } from "../records/record.js";
import { runsOf, spanOf } from "./segment.js";
import { plainName } from "./phrases.js";

/** One footage of one dataset. */
export interface Source extends Pick<
  DataRecord,
  "operation" | "patient" | "presumedPatient" | "surgeon" | "part" | "footage"
> {
  dataset: Dataset;
  /** Unique in a set, and safe as a file's name. */
  name: string;
  /** What ids and files call it: `name`, or a pseudonym. Seeds go by `name`, so pseudonyms change no pair. */
  alias: string;
  /** Empty where the footage is absent. */
  sourceIds: string[];
  /** Frames that the set's own manifest leaves out. */
  unlabelled: Span[];
}

/** The time for which one label holds. */
export interface Moment extends Span {
  values: string[];
  record: DataRecord;
}

/** Seconds. A frame's label is not trusted for longer. */
const LONGEST_HOLD = 1;

/** Rounded down, so that a span never takes in the frame after its last. */
const floorTime = (seconds: number): number => Math.floor(seconds * 1e3 + 1e-6) / 1e3;

/** A source's labels, less those of frames that are missing or excluded. */
export class Evidence {
  readonly records: DataRecord[];
  readonly #timeOf: Map<number, number>;
  #times: Float64Array;

  constructor(
    readonly source: Source,
    records: readonly DataRecord[],
    frames: readonly FrameRef[],
  ) {
    this.#timeOf = new Map(frames.map(({ index, time }) => [index, time]));
    this.#times = Float64Array.from(frames, ({ time }) => time);
    this.records = records.filter(({ frame, span = { from: 0, to: Infinity } }) =>
      frame === undefined ? this.shows(span) : this.#timeOf.has(frame),
    );
    if (source.footage.kind === "frames") this.#hideUnlabelled();
  }

  /** A frame that nobody labelled may show any instrument, which would make a "no" false. */
  #hideUnlabelled(): void {
    const labelled = new Set(this.frames("instrument").map(({ from }) => from));
    if (labelled.size === 0) return;
    const all = [...this.#times].map((from, i) => ({ from, to: this.#times[i + 1] ?? from + LONGEST_HOLD }));
    const hidden = all.filter(({ from }) => !labelled.has(from));
    this.source.unlabelled = runsOf(hidden, (a, b) => a.to === b.from).map(spanOf);
    this.#times = Float64Array.from(labelled);
  }

  timeOf(frame: number): number {
    return this.#timeOf.get(frame)!;
  }

  count({ from, to }: Span = { from: 0, to: Infinity }): number {
    return countBelow(this.#times, to) - countBelow(this.#times, from);
  }

  shows(span: Span): boolean {
    return this.count(span) > 0;
  }

  /** Whether no frame at all would be shown between the two. */
  adjoins(before: Span, after: Span): boolean {
    return !this.shows({ from: before.to, to: after.from });
  }

  /** The frames that are labelled for `task`, in order. */
  frames(task: string): Moment[] {
    const records = this.records.filter(({ frame, labels }) => frame !== undefined && labels[task]);
    const times = records.map(({ frame }) => this.timeOf(frame!));
    const hold = times.reduce((least, time, i) => Math.min(least, time - (times[i - 1] ?? -Infinity)), LONGEST_HOLD);
    return records.map((record, i) => ({
      from: times[i]!,
      to: floorTime(times[i]! + hold),
      values: record.labels[task]!.map(plainName),
      record,
    }));
  }
}

/** A dataset's records, one footage at a time. */
export async function* byFootage(dataset: Dataset, task: TaskOptions): AsyncGenerator<DataRecord[], void> {
  let records: DataRecord[] = [];
  for await (const record of dataset.records(task)) {
    const first = records[0];
    if (first && (footageKey(first.footage) !== footageKey(record.footage) || first.operation !== record.operation)) {
      yield records;
      records = [];
    }
    records.push(record);
  }
  if (records.length > 0) yield records;
}

/** The footage's ids, and the frames that a model could be shown. There are none where it is absent or wholly excluded. */
export async function framesOf(
  footage: Footage,
  signal?: AbortSignal,
): Promise<{ frames: FrameRef[]; sourceIds: string[] }> {
  try {
    if (existsSync(footage.path)) {
      const recording = await openFootage(footage, { signal });
      return { frames: recording.sample(recording.frameCount), sourceIds: [...recording.sourceIds] };
    }
  } catch (error) {
    if (!isHidden(error)) throw error;
  }
  return { frames: [], sourceIds: [] };
}
