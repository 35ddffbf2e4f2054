// The footage that a builder works from.
import { existsSync } from "node:fs";
import { byCodeUnit, distinct, groupBy, some } from "@surgkit/base/internal";
import { openRecording, type Recording } from "@surgkit/video";
import { internalsOf } from "@surgkit/video/internal";
import { isBlank } from "../records/blank.js";
import { footageKey, isHidden, openFootage, unlessUnreadable } from "../records/footage.js";
import type { DataRecord, Footage } from "../records/record.js";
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

/** Of an operation in several files, only the file with that id counts. */
async function isBlankIn({ footage }: Source, id: string, signal?: AbortSignal): Promise<boolean> {
  const recording = await openFootage(footage, { signal });
  const { parts } = internalsOf(recording);
  const file = parts.length > 1 ? parts.find(({ source }) => source.id === id)?.source : undefined;
  return isBlank(file && !file.names ? await openRecording(file.path, { signal }) : recording, signal);
}

/** Removes the ids that `items` share only by being blank. Returns a warning about those that are real copies. */
export async function dropBlankIds(items: readonly Source[], signal?: AbortSignal): Promise<string[]> {
  const entries = items.flatMap((item) => item.sourceIds.map((id) => ({ id, item })));
  const copies = new Set<string>();
  for (const [id, own] of groupBy(entries, ({ id }) => id)) {
    const operations = distinct(own.map(({ item }) => item.operation)).sort(byCodeUnit);
    if (operations.length < 2) continue;
    if (await isBlankIn(own[0]!.item, id, signal).catch(unlessUnreadable)) {
      for (const { item } of own) item.sourceIds = item.sourceIds.filter((other) => other !== id);
    } else if (new Set(own.map(({ item }) => footageKey(item.footage))).size > 1) copies.add(some(operations, 3));
  }
  if (copies.size === 0) return [];
  return [`These operations hold the same footage, so they stay on one side: ${[...copies].slice(0, 5).join("; ")}.`];
}
