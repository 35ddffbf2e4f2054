import { byCodeUnit } from "@surgkit/base/internal";
import type { FrameRef } from "@surgkit/video";
import { countBelow, follows, type Cadence } from "@surgkit/video/internal";
import type { DataRecord } from "../records/record.js";
import type { Drops } from "./drop-counter.js";
import { paceFor, thin, type Pace } from "./sampling.js";
import type { LabelRule, Recipe, Rule } from "./strategy.js";
import type { Reel } from "./sources.js";

/** Frames with no gap between them and the same classes throughout. `start` and `end` count a reel's usable frames. */
interface Stretch {
  start: number;
  end: number;
  labels: string[];
}

export interface Run extends Stretch {
  reel: Reel;
  /** Absent from a run for pretraining. */
  labelRule?: LabelRule;
  seconds: number;
  indivisible: boolean;
  pace: Pace;
  /** How many frames the pace takes. */
  length: number;
}

const UNLABELLED = -1;
/** A time that was written with six decimals still names its frame. */
const TOLERANCE = 1e-6;
/** A squeezed video has a part for each of these seconds, within the paper's 2 to 4. */
const SQUEEZED_SECONDS = 30;

/** One task's classes at each frame. */
class Track {
  readonly sets: string[][] = [];
  readonly ids: Int32Array;
  readonly #known = new Map<string, number>();

  constructor(length: number) {
    this.ids = new Int32Array(length).fill(UNLABELLED);
  }

  idOf(labels: readonly string[]): number {
    const set = [...new Set(labels)].sort(byCodeUnit);
    const key = JSON.stringify(set);
    if (!this.#known.has(key)) this.#known.set(key, this.sets.push(set) - 1);
    return this.#known.get(key)!;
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

export function labelledTasks(all: readonly DataRecord[], recipe: Recipe, drops: Drops): LabelledTask[] {
  const { dataset } = all[0]!;
  return [...new Set(all.flatMap(({ labels }) => Object.keys(labels)))].sort(byCodeUnit).flatMap((task) => {
    const records = all.filter(({ labels }) => Object.hasOwn(labels, task));
    const rule = recipe.ruleFor(dataset, task);
    if (!rule) drops.add(dataset, "task is not built", records.length);
    return rule ? [{ task, rule, records }] : [];
  });
}

/** Finds the runs of one recording. */
export class RunFinder {
  readonly #indices: number[];
  readonly #times: number[];

  constructor(
    private readonly reel: Reel,
    private readonly frames: readonly FrameRef[],
    private readonly cadence: Cadence,
    private readonly drops: Drops,
  ) {
    this.#indices = frames.map(({ index }) => index);
    this.#times = frames.map(({ time }) => time);
  }

  find(tasks: readonly LabelledTask[], recipe: Recipe): Run[] {
    const runs: Run[] = [];
    for (const { task, rule, records } of tasks) {
      for (const stretch of this.#stretches(this.#track(records, task, rule))) {
        if (stretch.labels.length > 0 || recipe.multiLabel) runs.push({ ...this.#run(stretch, rule), labelRule: rule });
        else this.drops.add(this.reel.dataset, "no class to learn", stretch.end - stretch.start);
      }
    }
    const { pretraining } = recipe;
    if (!pretraining) return runs;
    const whole = new Track(this.frames.length);
    whole.add(0, this.frames.length, whole.idOf([]));
    return [...runs, ...this.#stretches(whole).map((stretch) => this.#run(stretch, pretraining))];
  }

  #positionsOf({ span, frame }: DataRecord): [start: number, end: number] {
    if (span) return [countBelow(this.#times, span.from - TOLERANCE), countBelow(this.#times, span.to - TOLERANCE)];
    if (frame !== undefined) return [countBelow(this.#indices, frame), countBelow(this.#indices, frame + 1)];
    return [0, this.frames.length];
  }

  #track(records: readonly DataRecord[], task: string, rule: LabelRule): Track {
    const track = new Track(this.frames.length);
    const stride = this.#labelStride(records);
    let previous: { frame?: number; start: number; id: number } | undefined;
    for (const record of records) {
      const classes = record.labels[task]!.map((label) => rule.classOf(label));
      const id = track.idOf(classes.filter((name) => name !== undefined));
      const [start, end] = this.#positionsOf(record);
      this.drops.add(
        this.reel.dataset,
        "class is not in the taxonomy",
        classes.filter((name) => name === undefined).length,
      );
      if (end === start) this.drops.add(this.reel.dataset, "frames are absent or excluded");
      // Between two samples that differ, nobody knows where the change came, so those frames stay unlabelled.
      const continues = previous?.id === id && !record.span && record.frame === (previous.frame ?? NaN) + stride;
      track.add(continues ? previous!.start : start, end, id);
      previous = { frame: record.frame, start, id };
    }
    return track;
  }

  /** How many frames apart the labels are, in a source that labels a regular sample, such as one frame a second. */
  #labelStride(records: readonly DataRecord[]): number {
    const labelled = records.flatMap(({ frame }) => frame ?? []);
    const steps = labelled.slice(1).map((frame, i) => frame - labelled[i]!);
    const least = steps.reduce((a, b) => Math.min(a, b), Infinity);
    const isRegular = steps.filter((step) => step === least).length >= Math.max(2, steps.length / 2);
    return isRegular && (least / this.cadence.stride) * this.cadence.interval < 1.05 ? least : 1;
  }

  #stretches({ ids, sets }: Track): Stretch[] {
    const stretches: Stretch[] = [];
    for (const [i, id] of ids.entries()) {
      if (id === UNLABELLED) continue;
      if (id === ids[i - 1] && follows(this.frames[i - 1]!, this.frames[i]!, this.cadence)) stretches.at(-1)!.end++;
      else stretches.push({ start: i, end: i + 1, labels: sets[id]! });
    }
    return stretches;
  }

  #run(stretch: Stretch, rule: Rule): Run {
    const { interval } = this.cadence;
    const frames = this.frames.slice(stretch.start, stretch.end);
    const isSqueezed = this.reel.footage.kind === "video" && stretch.labels.some((label) => label === rule.squeeze);
    const duration = frames.length * interval;
    const parts = Math.min(4, Math.max(2, Math.ceil(duration / SQUEEZED_SECONDS)));
    const pace = paceFor(interval, isSqueezed ? Math.max(1, duration / parts / rule.seconds) : (rule.speed ?? 1));
    const { length } = thin(frames, pace);
    const seconds = isSqueezed ? Math.min(rule.seconds, Math.ceil(length / parts) / pace.fps) : rule.seconds;
    return { ...stretch, reel: this.reel, seconds, indivisible: isSqueezed || Boolean(rule.indivisible), pace, length };
  }
}
