// The journals that each reviewer has in a set's folder.
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { explainReading, invalidArgument, parseJson, withJournal, type FileFormat } from "@surgkit/base/internal";
import { slugOf } from "../phrases.js";

export const reviewsFolder = (folder: string): string => join(folder, "reviews");

export function reviewerName(reviewer: string): string {
  const name = reviewer.normalize().trim();
  if (!name) throw invalidArgument("Give the reviewer's name.");
  return name;
}

/** The digest keeps apart names that a file system would not. */
export function reviewerFile(folder: string, reviewer: string, extension: string): string {
  const name = reviewerName(reviewer);
  const digest = createHash("sha256").update(name).digest("hex").slice(0, 8);
  return join(reviewsFolder(folder), `${slugOf(name).slice(0, 40)}.${digest}.${extension}`);
}

/** The journals that were last read. The studio reads them at each key press, and they only grow. */
const parsed = new Map<string, { text: string; lines: number; rows: unknown[] }>();
const MOST_PARSED = 32;

/**
 * A journal's finished lines. It takes no lock, so a writer holds up no reader. Unlike `peekJournal`, it
 * refuses a damaged line, since that is somebody's work.
 */
export async function readFinished<T>(
  file: string,
  format: FileFormat<T>,
  { signal }: TaskOptions,
): Promise<readonly T[]> {
  signal?.throwIfAborted();
  const text = await readFile(file)
    .then((bytes) => new TextDecoder("utf-8", { fatal: true }).decode(bytes.subarray(0, bytes.lastIndexOf("\n") + 1)))
    .catch((error: unknown) => {
      throw explainReading(error, file);
    });
  const last = parsed.get(file);
  const known = last && text.startsWith(last.text) ? last : { text: "", lines: 0, rows: [] };
  const lines = text.slice(known.text.length).split("\n").slice(0, -1);
  const added = lines.flatMap((line, i) => {
    const origin = { file, line: known.lines + i + 1 };
    return line.trim() ? [format.parse(parseJson(line, origin), origin)] : [];
  });
  const rows = [...(known.rows as T[]), ...added];
  parsed.delete(file);
  parsed.set(file, { text, lines: known.lines + lines.length, rows });
  if (parsed.size > MOST_PARSED) parsed.delete(parsed.keys().next().value!);
  return rows;
}

/** The entries are on disk when this resolves. */
export function appendEntries<T extends object>(
  file: string,
  format: FileFormat<T>,
  entries: readonly T[],
  { signal }: TaskOptions,
): Promise<void> {
  return withJournal(file, { format, signal }, (journal) => {
    journal.appendAll(entries);
    return Promise.resolve();
  });
}
