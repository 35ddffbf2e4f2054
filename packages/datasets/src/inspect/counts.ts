import { byNaturalOrder, countEach, getOrInsert } from "@surgkit/base/internal";
import { roundToMicroseconds } from "@surgkit/video/internal";
import type { DataRecord, Dataset } from "../records/record.js";
import { addToSurvey, LabelCounts, type OperationCounts, type Survey } from "../splits/survey.js";
import { Durations } from "./durations.js";
import type { Coverage, Inspection, TaskSummary } from "./inspection.js";

type TaskCounts = Pick<TaskSummary, "unit" | "labelled" | "empty" | "predicted">;
type Totals = Omit<Inspection, "dataset" | "path" | "licence" | "warnings" | "examples">;

function unitOf({ frame, span, footage }: DataRecord): TaskSummary["unit"] {
  if (footage.kind === "image") return "images";
  return frame !== undefined ? "frames" : span ? "spans" : "recordings";
}

const sum = (a: Coverage | undefined, b: Coverage): Coverage => ({
  missing: (a?.missing ?? 0) + b.missing,
  unlabelled: (a?.unlabelled ?? 0) + b.unlabelled,
  excluded: (a?.excluded ?? 0) + b.excluded,
});

const sidesOf = ({ parts, folds }: OperationCounts): string[] => [
  ...parts,
  ...[...folds].map((fold) => `fold ${fold}`),
];

const PART_ORDER = ["test", "val", "train"];
const bySide = (a: string, b: string): number => PART_ORDER.indexOf(b) - PART_ORDER.indexOf(a) || byNaturalOrder(a, b);

/** Counts a dataset's operations, people, records and classes. */
export class DatasetCounts {
  readonly #operations: Survey = new Map();
  readonly #coverage = new Map<string, Coverage>();
  readonly #tasks = new Map<string, TaskCounts>();
  readonly #durations = new Durations();
  readonly #totals = { records: 0, labelledFrames: 0, spans: 0 };

  add(record: DataRecord): void {
    addToSurvey(this.#operations, record);
    this.#durations.add(record);
    const unit = unitOf(record);
    this.#totals.records++;
    if (unit === "frames") this.#totals.labelledFrames++;
    if (unit === "spans") this.#totals.spans++;
    for (const task in record.labels) {
      const counts = getOrInsert(this.#tasks, task, (): TaskCounts => ({ unit, labelled: 0, empty: 0 }));
      if (counts.unit !== unit) counts.unit = "records";
      counts.labelled++;
      if (record.predicted) counts.predicted = (counts.predicted ?? 0) + 1;
      if (record.labels[task]!.length === 0) counts.empty++;
    }
  }

  addCoverage(operation: string, coverage: Coverage): void {
    this.#coverage.set(operation, sum(this.#coverage.get(operation), coverage));
  }

  summarise(dataset: Dataset): Totals {
    const all = [...this.#operations];
    const videos = all.filter(([, { isImage }]) => !isImage);
    const countPeople = (kind: "patients" | "surgeons"): number =>
      new Set(all.flatMap(([, own]) => [...own[kind]])).size;
    const sides = countEach(all.flatMap(([, own]) => sidesOf(own)));
    return {
      videos: videos.length,
      images: all.reduce((count, [, { isImage, records }]) => count + (isImage ? records : 0), 0),
      patients: countPeople("patients"),
      surgeons: countPeople("surgeons"),
      ...this.#totals,
      sides: Object.fromEntries([...sides].sort(([a], [b]) => bySide(a, b))),
      straddling: all.filter(([, { parts, folds }]) => parts.size > 1 || folds.size > 1).map(([name]) => name),
      coverage: [...this.#coverage.values()].reduce<Coverage | undefined>(sum, undefined),
      ...this.#classes(dataset),
      operations: videos.map(([operation, own]) => ({
        operation,
        sides: sidesOf(own).sort(bySide),
        records: own.records,
        ...this.#coverage.get(operation),
      })),
    };
  }

  /** In the order of the dataset's classes, less the tasks that no record has. */
  #classes(dataset: Dataset): Pick<Inspection, "labels" | "tasks"> {
    const declared = dataset.classes;
    const [records, operations] = [new LabelCounts(), new LabelCounts()];
    for (const { labels } of this.#operations.values()) {
      for (const [task, name, count] of labels.entries()) {
        records.add(task, name, count);
        operations.add(task, name);
      }
    }
    const present = Object.keys(declared).filter((task) => this.#tasks.has(task));
    const byClass = ({ byTask }: LabelCounts, task: string): Record<string, number> =>
      Object.fromEntries(declared[task]!.map((name) => [name, byTask.get(task)?.get(name) ?? 0]));
    const summaryOf = (task: string): TaskSummary => {
      const counts = this.#tasks.get(task)!;
      const timed = counts.unit === "spans" ? this.#durations.of(task, dataset) : undefined;
      const sizes = [...((timed?.byClass ?? records.byTask.get(task))?.values() ?? [])].sort((a, b) => a - b);
      const imbalance = sizes.length > 0 ? sizes.at(-1)! / sizes[0]! : undefined;
      const time = timed && {
        labelledSeconds: roundToMicroseconds(timed.seconds),
        seconds: Object.fromEntries(
          declared[task]!.map((name) => [name, roundToMicroseconds(timed.byClass.get(name) ?? 0)]),
        ),
      };
      const agreement = dataset.agreement?.[task];
      return { ...counts, ...time, ...(agreement && { agreement }), imbalance, operations: byClass(operations, task) };
    };
    return {
      labels: Object.fromEntries(present.map((task) => [task, byClass(records, task)])),
      tasks: Object.fromEntries(present.map((task) => [task, summaryOf(task)])),
    };
  }
}
