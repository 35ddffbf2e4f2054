import type { DataRecord, Dataset } from "../records/record.js";
import type { Inspection, TaskSummary } from "./inspection.js";

interface ClassCount {
  count: number;
  operations: Set<string>;
}

type TaskCount = Pick<TaskSummary, "unit" | "labelled" | "empty"> & { classes: Map<string, ClassCount> };

export function unitOf({ frame, span, footage }: DataRecord): TaskSummary["unit"] {
  if (footage.kind === "image") return "images";
  return frame !== undefined ? "frames" : span ? "spans" : "recordings";
}

/** Counts each task's classes. */
export class Balance {
  readonly #tasks = new Map<string, TaskCount>();

  add(record: DataRecord): void {
    const unit = unitOf(record);
    for (const task in record.labels) {
      let counts = this.#tasks.get(task);
      if (!counts) this.#tasks.set(task, (counts = { unit, labelled: 0, empty: 0, classes: new Map() }));
      const names = record.labels[task]!;
      if (counts.unit !== unit) counts.unit = "records";
      counts.labelled++;
      if (names.length === 0) counts.empty++;
      for (const name of names) {
        let known = counts.classes.get(name);
        if (!known) counts.classes.set(name, (known = { count: 0, operations: new Set() }));
        known.count++;
        known.operations.add(record.operation);
      }
    }
  }

  /** In the order of `declared`, less the tasks that no record has. */
  summarise(declared: Dataset["classes"]): Pick<Inspection, "labels" | "tasks"> {
    const rows = Object.entries(declared).flatMap(([task, names]) => {
      const counts = this.#tasks.get(task);
      if (!counts) return [];
      const { classes, ...totals } = counts;
      const byClass = (measure: (known: ClassCount) => number): Record<string, number> =>
        Object.fromEntries(names.map((name) => [name, classes.has(name) ? measure(classes.get(name)!) : 0]));
      const sizes = [...classes.values()].map(({ count }) => count).sort((a, b) => a - b);
      const imbalance = sizes.length > 0 ? sizes.at(-1)! / sizes[0]! : undefined;
      const summary = { ...totals, imbalance, operations: byClass(({ operations }) => operations.size) };
      return { task, labels: byClass(({ count }) => count), summary };
    });
    return {
      labels: Object.fromEntries(rows.map(({ task, labels }) => [task, labels])),
      tasks: Object.fromEntries(rows.map(({ task, summary }) => [task, summary])),
    };
  }
}
