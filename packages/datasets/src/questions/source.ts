import type { FrameRef, Span } from "@surgkit/video";
import { countBelow } from "@surgkit/video/internal";
import type { Source } from "../building/source.js";
import type { DataRecord, Dataset } from "../records/record.js";
import { LONGEST_HOLD } from "../spans/account.js";
import { plainName } from "./phrases.js";
import { runsOf, spanOf, touches } from "./spans.js";

/** One footage of one dataset. */
export interface QuestionSource extends Source {
  dataset: Dataset;
  /** Unique in a set, and safe as a file's name. */
  name: string;
  /** What ids and files call it: `name`, or a pseudonym. Seeds go by `name`, so pseudonyms change no pair. */
  alias: string;
  /** Frames that the set's own manifest leaves out. */
  unlabelled: Span[];
}

/** One frame's label, and the time for which it holds. */
export interface FrameLabel extends Span {
  values: string[];
  record: DataRecord;
}

export interface Phase extends Span {
  name: string;
  /** No part of it is unlabelled. */
  isWhole: boolean;
}

/** Rounded down, so that a span never takes in the frame after its last. */
const floorTime = (seconds: number): number => Math.floor(seconds * 1e3 + 1e-6) / 1e3;

/** A source's labels, less those of frames that are missing or excluded. */
export class SourceLabels {
  readonly records: DataRecord[];
  readonly phases: Phase[];
  readonly #timeOf: Map<number, number>;
  #times: Float64Array;

  constructor(
    readonly source: QuestionSource,
    records: readonly DataRecord[],
    frames: readonly FrameRef[],
  ) {
    this.#timeOf = new Map(frames.map(({ index, time }) => [index, time]));
    this.#times = Float64Array.from(frames, ({ time }) => time);
    this.records = records.filter(({ frame, span = { from: 0, to: Infinity } }) =>
      frame === undefined ? this.shows(span) : this.#timeOf.has(frame),
    );
    if (source.footage.kind === "frames") this.#hideUnlabelled();
    this.phases = this.#findPhases();
  }

  /** From labelled frames or from spans. */
  #findPhases(): Phase[] {
    const listed = this.records.flatMap(({ span, labels }) =>
      span && labels.phase ? { ...span, values: labels.phase.map(plainName) } : [],
    );
    const spans = [...this.frames("phase"), ...listed]
      .filter(({ values }) => values.length === 1)
      .sort((a, b) => a.from - b.from || b.to - a.to);
    // A row on an event may name the phase that it lies in.
    let end = 0;
    const outer = spans.filter(({ to }) => to > end && (end = to));
    return runsOf(outer, (a, b) => a.values[0] === b.values[0] && this.adjoins(a, b)).map((run) => ({
      ...spanOf(run),
      name: run[0]!.values[0]!,
      isWhole: runsOf(run, touches).length === 1,
    }));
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
  frames(task: string): FrameLabel[] {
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
