// What an import learnt that a recording's manifest has no place for: people, and the time of day of each file.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { FileFormat, resolveStored, storedPath } from "@surgkit/base/internal";
import { z } from "zod";
import { isZone } from "../wall-time.js";

export const IMPORT_RECORD_NAME = "surgkit-import.json";

const entrySchema = z.object({
  manifest: z.string(),
  patient: z.string().optional(),
  surgeon: z.string().optional(),
  timezone: z.string().refine(isZone, "there is no such time zone").optional(),
  files: z.array(
    z.object({
      path: z.string(),
      /** Tells whether `duration` is still this file's. */
      bytes: z.int(),
      duration: z.number().nonnegative(),
      start: z.iso.datetime({ local: true, offset: true }).optional(),
    }),
  ),
});
const schema = z.object({ operations: z.array(entrySchema) });
const FORMAT = new FileFormat({ name: "surgkit-import", version: 1, schema, handWritten: true });

/** One confirmed operation. Its paths are absolute in memory, and relative on disk. */
export type ImportRecord = z.infer<typeof entrySchema>;

const relocate = (entry: ImportRecord, move: (path: string) => string): ImportRecord => ({
  ...entry,
  manifest: move(entry.manifest),
  files: entry.files.map((file) => ({ ...file, path: move(file.path) })),
});

/** Empty if nothing was imported into `folder`. */
export async function readImportRecords(folder: string): Promise<ImportRecord[]> {
  const file = join(folder, IMPORT_RECORD_NAME);
  if (!existsSync(file)) return [];
  const { operations } = await FORMAT.read(file);
  return operations.map((entry) => relocate(entry, (path) => resolveStored(file, path)));
}

export function writeImportRecords(folder: string, entries: readonly ImportRecord[]): Promise<void> {
  const file = join(folder, IMPORT_RECORD_NAME);
  const operations = entries.map((entry) => relocate(entry, (path) => storedPath(file, path)));
  return FORMAT.write(file, { operations });
}
