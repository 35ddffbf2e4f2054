import { basename, dirname } from "node:path";
import { hasCode, inputFault } from "@surgkit/base/internal";
import { openRecording, type OpenOptions, type Recording, type Span } from "@surgkit/video";
import { NothingAllowed, internalsOf, writeDerivedManifest } from "@surgkit/video/internal";
import type { Box, DataRecord, Dataset, Footage, RecordsOptions } from "./record.js";

/** Equal for two records exactly when they share their pixels. */
export const footageKey = ({ path, prefix = "" }: Footage): string => `${path}\0${prefix}`;

export const isSameFootage = (a: Footage, b: Footage): boolean => a.path === b.path && a.prefix === b.prefix;

/** A dataset's records, one footage of one operation at a time. */
export async function* recordsBySource(dataset: Dataset, options: RecordsOptions): AsyncGenerator<DataRecord[], void> {
  let records: DataRecord[] = [];
  for await (const record of dataset.records(options)) {
    const first = records[0];
    if (first && (footageKey(first.footage) !== footageKey(record.footage) || first.operation !== record.operation)) {
      yield records;
      records = [];
    }
    records.push(record);
  }
  if (records.length > 0) yield records;
}

/** A still image is read through its folder, so that the folder's masks apply. */
function locationOf(footage: Footage): { path: string; prefix?: string; fps?: number } {
  const { path, kind, prefix, fps } = footage;
  if (kind === "image") return { path: dirname(path), prefix: basename(path), fps };
  return kind === "frames" ? { path, prefix, fps } : { path };
}

/** Opens a record's pixels, less whatever their manifests hide. A still image opens as a recording of one frame. */
export function openFootage(footage: Footage, options: Omit<OpenOptions, "fps" | "prefix"> = {}): Promise<Recording> {
  const { path, prefix, fps } = locationOf(footage);
  return openRecording(path, { ...options, prefix, fps });
}

/** Whether opening failed because every frame is excluded, or because it is a clip that has been withdrawn. */
export const isHidden = (error: unknown): boolean =>
  error instanceof NothingAllowed || hasCode(error, "EXCLUDED_FOOTAGE");

/** For a check that passes over what it cannot read. Any other failure is thrown. */
export const unlessUnreadable = (error: unknown): undefined => void inputFault(error);

/**
 * Writes a recording's manifest that `openRecording` opens with no options. Paths are relative to it, unless `store` says otherwise.
 * `exclude` is left out there alone, and does not follow the footage.
 */
export function writeFootageManifest(
  file: string,
  footage: Footage,
  { exclude, store }: { exclude?: readonly Span[]; store?: (path: string) => string } = {},
): Promise<void> {
  return writeDerivedManifest(file, locationOf(footage), { skip: exclude, store });
}

/** A record's boxes as fractions of the frame at `index`, which a manifest may have cropped. */
export function boxesOn(recording: Recording, index: number, { boxes = [] }: DataRecord): Box[] {
  const { crop, source } = internalsOf(recording).locate(index).part;
  if (!crop) return boxes;
  const { width: across, height: down } = source.size;
  return boxes.map(({ label, x, y, width, height }) => ({
    label,
    x: (x * across - crop.x) / crop.width,
    y: (y * down - crop.y) / crop.height,
    width: (width * across) / crop.width,
    height: (height * down) / crop.height,
  }));
}
