import { append, getOrInsert } from "@surgkit/base/internal";
import { haveSame } from "../loaders/names.js";
import type { DataRecord } from "../records/record.js";
import type { Example, Inspection, TaskExamples } from "./inspection.js";

const MOST = { ofClass: 4, ofTask: 16, changes: 2 };
/** Seconds. Frames further apart say nothing of where a change falls. */
const MAX_NEIGHBOUR_GAP = 1.05;

type Change = [Example, Example];

const middle = <T>(items: readonly T[]): T => items[items.length >> 1]!;

/** At most `count` items, evenly spaced from the `offset`th on, so that classes do not all draw on one operation. */
function pick<T>(items: readonly T[], count: number, offset: number): T[] {
  const length = Math.min(count, items.length);
  return Array.from({ length }, (_, i) => items[(offset + Math.floor((i * items.length) / length)) % items.length]!);
}

function areNeighbours(before: DataRecord, after: DataRecord): boolean {
  if (before.frame === undefined || after.frame === undefined) return false;
  return after.frame - before.frame === 1 || (after.time ?? Infinity) - (before.time ?? 0) <= MAX_NEIGHBOUR_GAP;
}

/** Chooses the contact sheet's frames. Of each footage it keeps one for each class, and one change for each task. */
export class ExamplePicker {
  readonly #tasks = new Map<string, { classes: Map<string | undefined, Example[]>; changes: Change[] }>();

  /** `visible` are of one footage, in order. */
  add(visible: readonly Example[]): void {
    const byTask = new Map<string, Example[]>();
    for (const example of visible) for (const task in example.record.labels) append(byTask, task, example);
    for (const [task, examples] of byTask) {
      const classes = new Map<string | undefined, Example[]>();
      const changes: Change[] = [];
      for (const [i, example] of examples.entries()) {
        const [names, before] = [example.record.labels[task]!, examples[i - 1]];
        for (const name of names.length > 0 ? names : [undefined]) append(classes, name, example);
        if (before && areNeighbours(before.record, example.record) && !haveSame(before.record.labels[task]!, names)) {
          changes.push([before, example]);
        }
      }
      const candidates = getOrInsert(this.#tasks, task, () => ({ classes: new Map(), changes: [] }));
      for (const [name, shown] of classes) append(candidates.classes, name, middle(shown));
      if (changes.length > 0) candidates.changes.push(middle(changes));
    }
  }

  /** A task with too many classes to show keeps its largest. */
  choose(labels: Inspection["labels"]): TaskExamples[] {
    return Object.entries(labels).flatMap(([task, counts], taskRank) => {
      const candidates = this.#tasks.get(task);
      if (!candidates) return [];
      const present = [...Object.keys(counts), undefined].filter((name) => candidates.classes.has(name));
      const size = (name: string | undefined): number => (name === undefined ? Infinity : counts[name]!);
      const largest = new Set(present.toSorted((a, b) => size(b) - size(a)).slice(0, MOST.ofTask));
      const each = Math.min(MOST.ofClass, Math.floor(MOST.ofTask / largest.size));
      const classes = present
        .filter((name) => largest.has(name))
        .flatMap((name, rank) =>
          pick(candidates.classes.get(name)!, each, rank).map((example) => ({ ...example, name })),
        );
      return { task, classes, changes: pick(candidates.changes, MOST.changes, taskRank) };
    });
  }
}
