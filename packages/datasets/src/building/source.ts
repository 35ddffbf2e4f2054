// The footage that a builder works from.
import { existsSync } from "node:fs";
import type { TaskOptions } from "@surgkit/base";
import type { Recording } from "@surgkit/video";
import { footageKey, isHidden, openFootage } from "../records/footage.js";
import type { DataRecord, Dataset, Footage } from "../records/record.js";
import type { SplitUnit } from "../splits/groups.js";

/** One footage of one operation. */
export interface Source extends Pick<
  DataRecord,
  "operation" | "patient" | "presumedPatient" | "surgeon" | "part" | "footage"
> {
  /** Equal for two sources that hold the same footage, whatever their files. */
  sourceIds: string[];
}

export function describeSource(record: DataRecord, sourceIds: readonly string[]): Source {
  const { operation, patient, presumedPatient, surgeon, part, footage } = record;
  return { operation, patient, presumedPatient, surgeon, part, footage, sourceIds: [...sourceIds] };
}

/** A dataset's records, one source at a time. */
export async function* recordsBySource(dataset: Dataset, task: TaskOptions): AsyncGenerator<DataRecord[], void> {
  let records: DataRecord[] = [];
  for await (const record of dataset.records(task)) {
    const first = records[0];
    if (first && (footageKey(first.footage) !== footageKey(record.footage) || first.operation !== record.operation)) {
      yield records;
      records = [];
    }
    records.push(record);
  }
  if (records.length > 0) yield records;
}

/** The recording, or why there is nothing to build from. Footage that cannot be read is an error. */
export async function openSource(footage: Footage, signal?: AbortSignal): Promise<Recording | "missing" | "excluded"> {
  if (!existsSync(footage.path)) return "missing";
  try {
    return await openFootage(footage, { signal });
  } catch (error) {
    if (isHidden(error)) return "excluded";
    throw error;
  }
}

/** What keeps a source's operation on one side with others: its patient, its ids, and the `files` that it reads. */
export function splitUnitsOf(source: Source, files: readonly string[]): SplitUnit[] {
  const { operation, patient, presumedPatient, sourceIds } = source;
  const shared = [...files, ...sourceIds].map((footage) => ({ operation, footage, counts: {} }));
  return [{ operation, patient, presumedPatient, counts: {} }, ...shared];
}
