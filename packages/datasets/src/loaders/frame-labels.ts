import { badData, getOrInsert, type Origin } from "@surgkit/base/internal";
import type { LoadedRecord } from "./loader.js";
import { haveSame } from "./names.js";

type Shared = Pick<LoadedRecord, "operation" | "footage" | "part" | "fold">;

/** One task's rows, in columns: an object for each of 100,000 frames would keep the garbage collector busy. */
class Rows {
  readonly frames: number[] = [];
  readonly lines: (number | undefined)[] = [];
  /** Rows in a run of one label share a list. */
  readonly classes: string[][] = [];

  constructor(readonly file: string) {}

  originAt(row: number): Origin {
    return { file: this.file, line: this.lines[row] };
  }

  /** The rows by rising frame. */
  order(): number[] {
    const { frames } = this;
    const order = frames.map((_, row) => row).sort((a, b) => frames[a]! - frames[b]!);
    const twice = order.find((row, i) => i > 0 && frames[row] === frames[order[i - 1]!]);
    if (twice === undefined) return order;
    throw badData(this.originAt(twice), "Its frame is listed twice.", "Keep one row for each frame.");
  }
}

/** Joins one recording's label files, one for each task, by frame, whatever order their rows are in. */
export class FrameLabels {
  readonly #tasks = new Map<string, Rows>();

  add({ file, line }: Origin, frame: number, task: string, classes: string[]): void {
    const rows = getOrInsert(this.#tasks, task, () => new Rows(file));
    const last = rows.classes.at(-1);
    rows.frames.push(frame);
    rows.lines.push(line);
    rows.classes.push(last && haveSame(last, classes) ? last : classes);
  }

  *records({ operation, footage, part, fold }: Shared): Generator<LoadedRecord & { frame: number }, void> {
    const cursors = [...this.#tasks].map(([task, rows]) => ({ task, rows, order: rows.order(), next: 0 }));
    const frameAt = ({ rows, order, next }: (typeof cursors)[number]): number =>
      next < order.length ? rows.frames[order[next]!]! : Infinity;
    for (;;) {
      const frame = cursors.reduce((least, cursor) => Math.min(least, frameAt(cursor)), Infinity);
      if (frame === Infinity) return;
      const labels: LoadedRecord["labels"] = {};
      let origin: Origin | undefined;
      for (const cursor of cursors) {
        if (frameAt(cursor) !== frame) continue;
        const row = cursor.order[cursor.next++]!;
        // Copied, since the caller owns each record.
        labels[cursor.task] = cursor.rows.classes[row]!.slice();
        origin ??= cursor.rows.originAt(row);
      }
      yield { operation, part, fold, footage, frame, labels, origin: origin! };
    }
  }
}
