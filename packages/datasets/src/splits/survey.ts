import type { TaskOptions } from "@surgkit/base";
import { some } from "@surgkit/base/internal";
import type { Dataset, Part } from "../records/record.js";
import type { SplitUnit } from "./groups.js";
import { sidesOf, type SplitPlan } from "./split-file.js";

/** Task, then class, then a number of records. */
type Counts = Map<string, Map<string, number>>;

/** What the datasets say of one operation. */
export interface Surveyed {
  patients: Set<string>;
  presumed: Set<string>;
  surgeons: Set<string>;
  parts: Set<Part>;
  records: number;
  counts: Counts;
}

/** What one side of a split holds. */
export interface SideBalance {
  /** Such as `train` or `fold 2`. */
  name: string;
  operations: number;
  records: number;
  /** Records by task and class. Every class that any side has is listed. */
  labels: Record<string, Record<string, number>>;
}

function add(counts: Counts, task: string, name: string, count: number): void {
  let classes = counts.get(task);
  if (!classes) counts.set(task, (classes = new Map<string, number>()));
  classes.set(name, (classes.get(name) ?? 0) + count);
}

const entriesOf = (counts: Counts): [task: string, name: string, count: number][] =>
  [...counts].flatMap(([task, classes]) =>
    [...classes].map(([name, count]): [string, string, number] => [task, name, count]),
  );

export async function survey(datasets: readonly Dataset[], options: TaskOptions): Promise<Map<string, Surveyed>> {
  const operations = new Map<string, Surveyed>();
  for (const dataset of datasets) {
    for await (const { operation, patient, presumedPatient, surgeon, part, labels } of dataset.records(options)) {
      let known = operations.get(operation);
      if (!known) {
        known = {
          patients: new Set(),
          presumed: new Set(),
          surgeons: new Set(),
          parts: new Set(),
          records: 0,
          counts: new Map(),
        };
        operations.set(operation, known);
      }
      if (patient) known.patients.add(patient);
      if (presumedPatient) known.presumed.add(presumedPatient);
      if (surgeon) known.surgeons.add(surgeon);
      if (part) known.parts.add(part);
      known.records++;
      for (const task in labels) for (const name of labels[task]!) add(known.counts, task, name, 1);
    }
  }
  return operations;
}

export function unitsOf(operations: ReadonlyMap<string, Surveyed>): SplitUnit[] {
  return [...operations].flatMap(([operation, { patients, presumed, surgeons, counts }]): SplitUnit[] => [
    { operation, counts: Object.fromEntries(entriesOf(counts).map(([task, name, n]) => [`${task}\0${name}`, n])) },
    ...[...patients].map((patient) => ({ operation, patient, counts: {} })),
    ...[...presumed].map((presumedPatient) => ({ operation, presumedPatient, counts: {} })),
    ...[...surgeons].map((surgeon) => ({ operation, surgeon, counts: {} })),
  ]);
}

export function balanceOf(plan: SplitPlan, operations: ReadonlyMap<string, Surveyed>): SideBalance[] {
  const all: Counts = new Map();
  for (const { counts } of operations.values()) for (const [task, name] of entriesOf(counts)) add(all, task, name, 0);
  return sidesOf(plan).map(([name, listed]) => {
    const counts = structuredClone(all);
    const held = listed.map((operation) => operations.get(operation)!);
    for (const entry of held.flatMap((surveyed) => entriesOf(surveyed.counts))) add(counts, ...entry);
    const labels = Object.fromEntries([...counts].map(([task, classes]) => [task, Object.fromEntries(classes)]));
    return { name, operations: listed.length, records: held.reduce((sum, { records }) => sum + records, 0), labels };
  });
}

/** A warning for each task of which a side lacks a class. */
export function absences(sides: readonly SideBalance[]): string[] {
  return sides.flatMap(({ name: side, labels }) =>
    Object.entries(labels).flatMap(([task, classes]) => {
      const absent = Object.keys(classes).filter((name) => classes[name] === 0);
      const names = some(
        absent.map((name) => JSON.stringify(name)),
        4,
      );
      return absent.length > 0 ? `In ${side}, ${task} has no ${names}.` : [];
    }),
  );
}
