// What a dataset's records say of each operation. Splitting and inspecting both start from it.
import type { TaskOptions } from "@surgkit/base";
import { getOrInsert, increment } from "@surgkit/base/internal";
import type { DataRecord, Dataset, Part } from "../records/record.js";
import type { SplitUnit } from "./groups.js";

/** Task, then class, then a number of records. */
export class LabelCounts {
  readonly byTask = new Map<string, Map<string, number>>();

  add(task: string, name: string, count = 1): void {
    increment(
      getOrInsert(this.byTask, task, () => new Map<string, number>()),
      name,
      count,
    );
  }

  *entries(): Generator<[task: string, name: string, count: number], void> {
    for (const [task, classes] of this.byTask) for (const [name, count] of classes) yield [task, name, count];
  }
}

export class OperationCounts {
  readonly patients = new Set<string>();
  readonly presumedPatients = new Set<string>();
  readonly surgeons = new Set<string>();
  readonly parts = new Set<Part>();
  readonly folds = new Set<number>();
  readonly labels = new LabelCounts();
  records = 0;
  /** Whether all its records are of still images. */
  isImage = true;

  add({ patient, presumedPatient, surgeon, part, fold, footage, labels }: DataRecord): void {
    if (patient) this.patients.add(patient);
    if (presumedPatient) this.presumedPatients.add(presumedPatient);
    if (surgeon) this.surgeons.add(surgeon);
    if (part) this.parts.add(part);
    if (fold !== undefined) this.folds.add(fold);
    this.records++;
    this.isImage &&= footage.kind === "image";
    for (const task in labels) for (const name of labels[task]!) this.labels.add(task, name);
  }
}

export type Survey = Map<string, OperationCounts>;

export const addToSurvey = (operations: Survey, record: DataRecord): void =>
  getOrInsert(operations, record.operation, () => new OperationCounts()).add(record);

export async function survey(datasets: readonly Dataset[], options: TaskOptions): Promise<Survey> {
  const operations: Survey = new Map();
  for (const dataset of datasets) for await (const record of dataset.records(options)) addToSurvey(operations, record);
  return operations;
}

export function unitsOf(operations: Survey): SplitUnit[] {
  return [...operations].flatMap(([operation, { patients, presumedPatients, surgeons, labels }]): SplitUnit[] => [
    { operation, counts: Object.fromEntries([...labels.entries()].map(([task, name, n]) => [`${task}\0${name}`, n])) },
    ...[...patients].map((patient) => ({ operation, patient, counts: {} })),
    ...[...presumedPatients].map((presumedPatient) => ({ operation, presumedPatient, counts: {} })),
    ...[...surgeons].map((surgeon) => ({ operation, surgeon, counts: {} })),
  ]);
}
