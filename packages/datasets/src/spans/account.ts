import { append } from "@surgkit/base/internal";
import type { TrueSpan } from "@surgkit/timeline/format";
import { joined, unite } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import { roundToMicroseconds } from "@surgkit/video/internal";
import type { DataRecord } from "../records/record.js";
import type { Contradiction } from "./contradictions.js";
import { ALWAYS, overlay } from "./overlay.js";

/** Seconds by which one span may run into the next through rounding, or because its end is included. */
const SLOPPY_OVERLAP = 2;

/** A frame's label holds until the next labelled frame, and for at most this many seconds. */
export const LONGEST_HOLD = 1;

type Labelling = Pick<DataRecord, "labels" | "span" | "frame" | "time" | "watched">;

/** A class throughout its span or, with none, a span in which somebody looked or nobody did. */
interface Layer {
  span: Span;
  label?: string;
  unseen?: boolean;
}

const rounded = ({ from, to }: Span): Span => ({ from: roundToMicroseconds(from), to: roundToMicroseconds(to) });

/** Whether the first only runs on a little past the start of the second. */
const isSloppy = ([{ span: first }, { span: second }]: readonly [Layer, Layer]): boolean =>
  first.from < second.from && first.to < second.to && first.to - second.from <= SLOPPY_OVERLAP;

/** The classes of a piece of time, less one that ought to have ended. */
const withoutSloppy = (classes: readonly Layer[]): readonly Layer[] =>
  classes.length === 2 && isSloppy(classes as [Layer, Layer]) ? classes.slice(1) : classes;

/** What one source, or one annotator, says of one task in one recording. */
export class Account {
  readonly #classes = new Map<string, Span[]>();
  readonly #looked: Span[] = [];
  readonly #unseen: Span[] = [];
  /** Whether the time between its spans is unlabelled, even where several classes may hold. */
  #isPartial = false;
  #hasEmptyFrames = false;

  /** Undefined if no record speaks of the task. `timeOf` places the frames that have no time, unless they are absent. */
  static of(
    records: readonly Labelling[],
    task: string,
    timeOf?: (frame: number) => number | undefined,
  ): Account | undefined {
    const account = new Account();
    const frames: TrueSpan[] = [];
    let held: { from: number; labels: string[] } | undefined;
    const release = (next: number): void => {
      if (!held) return;
      frames.push({ span: { from: held.from, to: Math.min(held.from + LONGEST_HOLD, next) }, labels: held.labels });
    };
    for (const { labels, span = ALWAYS, frame, time, watched } of records) {
      if (watched && Object.hasOwn(watched, task)) account.#watch(span, watched[task]!);
      if (!Object.hasOwn(labels, task)) continue;
      if (frame === undefined) account.#add(span, labels[task]!);
      const from = frame === undefined ? undefined : (time ?? timeOf?.(frame));
      if (from === undefined) continue;
      release(from);
      held = { from, labels: labels[task]! };
    }
    release(Infinity);
    for (const { span, labels } of joined(frames)) account.#add(span, labels);
    account.#isPartial ||= frames.length > 0;
    account.#hasEmptyFrames = frames.some(({ labels }) => labels.length === 0);
    return account.#classes.size + account.#looked.length > 0 ? account : undefined;
  }

  /** Of each task that the records speak of. */
  static byTask(records: readonly Labelling[], timeOf?: (frame: number) => number | undefined): Map<string, Account> {
    const byTask = new Map<string, Labelling[]>();
    for (const record of records) {
      for (const task in record.labels) append(byTask, task, record);
      for (const task in record.watched) if (!Object.hasOwn(record.labels, task)) append(byTask, task, record);
    }
    const accounts = [...byTask].map(([task, own]) => [task, Account.of(own, task, timeOf)] as const);
    return new Map(accounts.filter((entry): entry is [string, Account] => entry[1] !== undefined));
  }

  /** Whether it shows that the task is not one in which exactly one class holds. */
  get needsSeveral(): boolean {
    if (this.#hasEmptyFrames) return true;
    for (const { holding } of overlay(this.#layers())) if (withoutSloppy(holding).length > 1) return true;
    return false;
  }

  /** Its spans in order, and the time that is given several classes where only one can hold. */
  resolve(multiLabel: boolean): { spans: TrueSpan[]; contradictions: Contradiction[] } {
    const layers = this.#layers();
    if (multiLabel) {
      for (const span of this.#isPartial ? unite(this.#looked) : [ALWAYS]) layers.push({ span });
      for (const span of unite(this.#unseen)) layers.push({ span, unseen: true });
    }
    const [spans, contradictions]: [TrueSpan[], Contradiction[]] = [[], []];
    for (const { span, holding } of overlay(layers)) {
      const classes = multiLabel ? holding : withoutSloppy(holding);
      const labels = classes.map(({ label }) => label).filter((label) => label !== undefined);
      if (!multiLabel && labels.length > 1) contradictions.push({ span, labels });
      else if (!holding.some(({ unseen }) => unseen)) spans.push({ span, labels });
    }
    return { spans: joined(spans), contradictions };
  }

  #layers(): Layer[] {
    return [...this.#classes].flatMap(([label, spans]) => unite(spans).map((span) => ({ span, label })));
  }

  #add(span: Span, labels: readonly string[]): void {
    if (labels.length === 0) this.#looked.push(rounded(span));
    for (const label of labels) append(this.#classes, label, rounded(span));
  }

  #watch(span: Span, isWatched: boolean): void {
    (isWatched ? this.#looked : this.#unseen).push(rounded(span));
    this.#isPartial ||= isWatched;
  }
}
