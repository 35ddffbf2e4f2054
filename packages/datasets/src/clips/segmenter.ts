import { byCodeUnit, distinct, getOrInsert } from "@surgkit/base/internal";
import type { FrameRef } from "@surgkit/video";
import { countBelow, follows, positionsIn, type Cadence } from "@surgkit/video/internal";
import type { DataRecord } from "../records/record.js";
import type { DropCounter } from "./drop-counter.js";
import type { ClipSource, ClipStrategy, CutRule, LabelledRange, LabelRule, Segment } from "./plan.js";
import { samplingFor, subsample } from "./sampling.js";

const UNLABELLED = -1;
/** A weakly labelled video has a part for each of these seconds, within the paper's 2 to 4. */
const WEAK_PART_SECONDS = 30;

/** One task's classes at each frame. */
class FrameClasses {
  readonly sets: string[][] = [];
  readonly ids: Int32Array;
  readonly #known = new Map<string, number>();

  constructor(length: number) {
    this.ids = new Int32Array(length).fill(UNLABELLED);
  }

  idOf(labels: readonly string[]): number {
    const set = distinct(labels).sort(byCodeUnit);
    return getOrInsert(this.#known, JSON.stringify(set), () => this.sets.push(set) - 1);
  }

  /** Where labels overlap, all of them hold. */
  add(start: number, end: number, id: number): void {
    let [before, after] = [UNLABELLED, id];
    for (let i = start; i < end; i++) {
      const old = this.ids[i]!;
      if (old !== before) [before, after] = [old, this.idOf([...(this.sets[old] ?? []), ...this.sets[id]!])];
      this.ids[i] = after;
    }
  }
}

/** One recording's labels for one task that is built. */
interface LabelledTask {
  task: string;
  rule: LabelRule;
  records: DataRecord[];
}

export function labelledTasks(all: readonly DataRecord[], strategy: ClipStrategy, drops: DropCounter): LabelledTask[] {
  const { dataset } = all[0]!;
  return distinct(all.flatMap(({ labels }) => Object.keys(labels)))
    .sort(byCodeUnit)
    .flatMap((task) => {
      const records = all.filter(({ labels }) => Object.hasOwn(labels, task));
      const rule = strategy.ruleFor(dataset, task);
      if (!rule) drops.add(dataset, "task is not built", records.length);
      return rule ? [{ task, rule, records }] : [];
    });
}

/** Finds the segments of one recording. */
export class Segmenter {
  readonly #indices: number[];
  readonly #times: number[];

  constructor(
    private readonly source: ClipSource,
    private readonly frames: readonly FrameRef[],
    private readonly cadence: Cadence,
    private readonly drops: DropCounter,
  ) {
    this.#indices = frames.map(({ index }) => index);
    this.#times = frames.map(({ time }) => time);
  }

  find(tasks: readonly LabelledTask[], strategy: ClipStrategy): Segment[] {
    const segments: Segment[] = [];
    for (const { task, rule, records } of tasks) {
      for (const range of this.#ranges(this.#labelFrames(records, task, rule))) {
        if (range.labels.length > 0 || strategy.multiLabel)
          segments.push({ ...this.#segment(range, rule), labelRule: rule });
        else this.drops.add(this.source.dataset, "no class to learn", range.end - range.start);
      }
    }
    const { pretraining } = strategy;
    if (!pretraining) return segments;
    const whole = new FrameClasses(this.frames.length);
    whole.add(0, this.frames.length, whole.idOf([]));
    return [...segments, ...this.#ranges(whole).map((range) => this.#segment(range, pretraining))];
  }

  #positionsOf({ span, frame }: DataRecord): { start: number; end: number } {
    if (span) return positionsIn(this.#times, span, 0);
    if (frame === undefined) return { start: 0, end: this.frames.length };
    return { start: countBelow(this.#indices, frame), end: countBelow(this.#indices, frame + 1) };
  }

  #labelFrames(records: readonly DataRecord[], task: string, rule: LabelRule): FrameClasses {
    const frameClasses = new FrameClasses(this.frames.length);
    const stride = this.#labelStride(records);
    let previous: { frame?: number; start: number; id: number } | undefined;
    for (const record of records) {
      const labels = record.labels[task]!;
      const classes = labels.flatMap((label) => rule.classOf(label) ?? []);
      const id = frameClasses.idOf(classes);
      const { start, end } = this.#positionsOf(record);
      this.drops.add(this.source.dataset, "class is not in the taxonomy", labels.length - classes.length);
      if (end === start) this.drops.add(this.source.dataset, "frames are absent or excluded");
      // Between two samples that differ, nobody knows where the change came, so those frames stay unlabelled.
      const continues = previous?.id === id && !record.span && record.frame === (previous.frame ?? NaN) + stride;
      frameClasses.add(continues ? previous!.start : start, end, id);
      previous = { frame: record.frame, start, id };
    }
    return frameClasses;
  }

  /** How many frames apart the labels are, in a source that labels a regular sample, such as one frame a second. */
  #labelStride(records: readonly DataRecord[]): number {
    const labelled = records.flatMap(({ frame }) => frame ?? []);
    const steps = labelled.slice(1).map((frame, i) => frame - labelled[i]!);
    const least = steps.reduce((a, b) => Math.min(a, b), Infinity);
    const isRegular = steps.filter((step) => step === least).length >= Math.max(2, steps.length / 2);
    return isRegular && (least / this.cadence.stride) * this.cadence.interval < 1.05 ? least : 1;
  }

  #ranges({ ids, sets }: FrameClasses): LabelledRange[] {
    const ranges: LabelledRange[] = [];
    for (const [i, id] of ids.entries()) {
      if (id === UNLABELLED) continue;
      if (id === ids[i - 1] && follows(this.frames[i - 1]!, this.frames[i]!, this.cadence)) ranges.at(-1)!.end++;
      else ranges.push({ start: i, end: i + 1, labels: sets[id]! });
    }
    return ranges;
  }

  #segment(range: LabelledRange, rule: CutRule): Segment {
    const { interval } = this.cadence;
    const frames = this.frames.slice(range.start, range.end);
    const isWeak = this.source.footage.kind === "video" && range.labels.some((label) => label === rule.weakLabel);
    const duration = frames.length * interval;
    const parts = Math.min(4, Math.max(2, Math.ceil(duration / WEAK_PART_SECONDS)));
    const sampling = samplingFor(interval, isWeak ? Math.max(1, duration / parts / rule.seconds) : (rule.speed ?? 1));
    const { length } = subsample(frames, sampling);
    const seconds = isWeak ? Math.min(rule.seconds, Math.ceil(length / parts) / sampling.fps) : rule.seconds;
    const indivisible = isWeak || Boolean(rule.indivisible);
    return { ...range, source: this.source, seconds, indivisible, sampling, length };
  }
}
