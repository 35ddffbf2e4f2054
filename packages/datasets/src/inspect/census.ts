import type { DataRecord } from "../records/record.js";
import { unitOf } from "./balance.js";
import type { Coverage, Inspection } from "./inspection.js";

interface Operation {
  isImage: boolean;
  records: number;
  parts: Set<string>;
  folds: Set<number>;
  coverage?: Coverage;
}

type Counts = Omit<Inspection, "dataset" | "path" | "licence" | "labels" | "tasks" | "warnings" | "examples">;

const sum = (a: Coverage | undefined, b: Coverage): Coverage => ({
  missing: (a?.missing ?? 0) + b.missing,
  unlabelled: (a?.unlabelled ?? 0) + b.unlabelled,
  excluded: (a?.excluded ?? 0) + b.excluded,
});

const sidesOf = ({ parts, folds }: Operation): string[] => [...parts, ...[...folds].map((fold) => `fold ${fold}`)];

const PART_ORDER = ["test", "val", "train"];
const bySide = (a: string, b: string): number =>
  PART_ORDER.indexOf(b) - PART_ORDER.indexOf(a) || a.localeCompare(b, "en", { numeric: true });

/** Counts operations, people and records. */
export class Census {
  readonly #operations = new Map<string, Operation>();
  readonly #patients = new Set<string>();
  readonly #surgeons = new Set<string>();
  readonly #totals = { records: 0, labelledFrames: 0, spans: 0 };
  #coverage: Coverage | undefined;

  add(record: DataRecord): void {
    const { operation, patient, surgeon, part, fold } = record;
    const unit = unitOf(record);
    let known = this.#operations.get(operation);
    if (!known) {
      this.#operations.set(operation, (known = { isImage: true, records: 0, parts: new Set(), folds: new Set() }));
    }
    known.isImage &&= unit === "images";
    known.records++;
    if (part) known.parts.add(part);
    if (fold !== undefined) known.folds.add(fold);
    if (patient) this.#patients.add(patient);
    if (surgeon) this.#surgeons.add(surgeon);
    this.#totals.records++;
    if (unit === "frames") this.#totals.labelledFrames++;
    if (unit === "spans") this.#totals.spans++;
  }

  addCoverage(operation: string, coverage: Coverage): void {
    const known = this.#operations.get(operation)!;
    known.coverage = sum(known.coverage, coverage);
    this.#coverage = sum(this.#coverage, coverage);
  }

  summarise(): Counts {
    const all = [...this.#operations];
    const videos = all.filter(([, { isImage }]) => !isImage);
    const sides = new Map<string, number>();
    for (const side of all.flatMap(([, known]) => sidesOf(known))) sides.set(side, (sides.get(side) ?? 0) + 1);
    return {
      videos: videos.length,
      images: all.reduce((count, [, { isImage, records }]) => count + (isImage ? records : 0), 0),
      patients: this.#patients.size,
      surgeons: this.#surgeons.size,
      ...this.#totals,
      sides: Object.fromEntries([...sides].sort(([a], [b]) => bySide(a, b))),
      straddling: all.filter(([, { parts, folds }]) => parts.size > 1 || folds.size > 1).map(([name]) => name),
      coverage: this.#coverage,
      operations: videos.map(([operation, known]) => ({
        operation,
        sides: sidesOf(known).sort(bySide),
        records: known.records,
        ...known.coverage,
      })),
    };
  }
}
