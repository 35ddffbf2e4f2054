import { badData, type Origin } from "../files/bad-data.js";
import type { LoadedRecord } from "./loader.js";

type Shared = Omit<LoadedRecord, "frame" | "labels" | "origin">;

/** Joins one recording's label files by frame, whatever order their rows are in. */
export class FrameLabels {
  readonly #frames = new Map<number, Pick<LoadedRecord, "labels" | "origin">>();

  add(origin: Origin, frame: number, task: string, classes: string[]): void {
    const known = this.#frames.get(frame);
    if (known?.labels[task]) throw badData(origin, "Its frame is listed twice.", "Keep one row for each frame.");
    if (known) known.labels[task] = classes;
    else this.#frames.set(frame, { labels: { [task]: classes }, origin });
  }

  *records({ operation, footage, part, fold }: Shared): Generator<LoadedRecord & { frame: number }, void> {
    for (const frame of Float64Array.from(this.#frames.keys()).sort()) {
      const { labels, origin } = this.#frames.get(frame)!;
      yield { operation, part, fold, footage, frame, labels, origin };
    }
  }
}
