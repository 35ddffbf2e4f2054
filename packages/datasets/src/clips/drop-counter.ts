import { byCodeUnit } from "@surgkit/base/internal";
import type { DropCount } from "./summary.js";

/** Each reason, and what it counts. */
const UNITS = {
  "licence forbids sharing": "datasets",
  "your own recordings, which only --share-own passes on": "datasets",
  "footage is missing": "recordings",
  "footage is unreadable": "recordings",
  "every frame is excluded": "recordings",
  "already in a dataset": "recordings",
  "kept out of pretraining, for testing": "recordings",
  "task is not built": "labels",
  "class is not in the taxonomy": "labels",
  "frames are absent or excluded": "labels",
  "no class to learn": "frames",
  "too short for a clip": "frames",
  "black or white, trimmed off": "frames",
  "black or white": "clips",
  "frames are damaged": "clips",
  "operation is not in the split": "clips",
  "class is scarce": "clips",
  "class is dominant": "clips",
} as const;

export type DropReason = keyof typeof UNITS;

export class DropCounter {
  readonly #counts = new Map<string, DropCount>();

  add(dataset: string, reason: DropReason, count = 1): void {
    if (count === 0) return;
    const key = `${dataset}\0${reason}`;
    this.#counts.set(key, { dataset, reason, count: (this.#counts.get(key)?.count ?? 0) + count, unit: UNITS[reason] });
  }

  list(): DropCount[] {
    return [...this.#counts].sort(([a], [b]) => byCodeUnit(a, b)).map(([, dropped]) => dropped);
  }
}
