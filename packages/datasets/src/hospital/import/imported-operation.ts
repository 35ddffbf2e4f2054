import { basename, dirname } from "node:path";
import { formatElapsed } from "@surgkit/base/internal";
import { withoutExtension } from "../archive.js";
import { formatInstant, parseInstant, toMicrosecond } from "../wall-time.js";
import { parseFileName } from "./file-name.js";
import type { PlannedOperation } from "./plan.js";
import { STAMP_SLACK } from "./scan.js";

export interface ImportedFile {
  path: string;
  /** ISO 8601, where it is known. It has no offset where the time zone is not known. */
  start?: string;
  /** Seconds, as are the rest. */
  duration: number;
  /** Where it begins in its operation. Add this to a time that counts from the file. */
  offset: number;
  /** Not recorded, since the file before. */
  gap: number;
  /** Recorded by the file before as well, going by their starts. Both are kept. */
  overlap: number;
}

export interface ImportedOperation {
  name: string;
  /** With its gaps. */
  duration: number;
  files: ImportedFile[];
  /** Once it is confirmed. */
  manifest?: string;
}

/** Lays files end to end, with the gaps that their starts show. */
export function layOut(
  { name, files, timezone }: PlannedOperation,
  durations: ReadonlyMap<string, number>,
): ImportedOperation {
  let [end, clock] = [0, NaN];
  const laid = files.map(({ path, start }): ImportedFile => {
    const duration = durations.get(path)!;
    const pause = (start?.seconds ?? NaN) - clock;
    const [gap, overlap] = [pause, -pause].map((seconds) =>
      seconds > STAMP_SLACK ? Math.round(1e3 * seconds) / 1e3 : 0,
    ) as [number, number];
    const offset = toMicrosecond(end + gap);
    [end, clock] = [toMicrosecond(offset + duration), (start?.seconds ?? clock) + duration];
    return { path, start: start && formatInstant(start, timezone), duration, offset, gap, overlap };
  });
  return { name, duration: end, files: laid };
}

/** Gaps, overlaps and pieces that seem to be missing. */
export function describeBreaks({ name, files }: ImportedOperation): string[] {
  const parsed = files.map(({ path }) => parseFileName(withoutExtension(basename(path))));
  return files.slice(1).flatMap(({ path, gap, overlap, start }, i) => {
    const [earlier, later] = [basename(files[i]!.path), basename(path)];
    const skips =
      parsed[i]!.series === parsed[i + 1]!.series && (parsed[i + 1]!.counter ?? NaN) - (parsed[i]!.counter ?? NaN) > 1;
    return [
      gap > 0 && `nothing was recorded for ${formatElapsed(gap)} between ${earlier} and ${later}.`,
      overlap > 0 && `${later} starts ${formatElapsed(overlap)} before ${earlier} ends. Both are kept whole.`,
      skips && (gap > 0 || !start) && `a file seems to be missing between ${earlier} and ${later}.`,
    ].flatMap((text) => (text ? `${name}: ${text}` : []));
  });
}

/** Operations in one folder that ran at once may be two cameras on one patient, or a copy. */
export function describeOverlaps(operations: readonly ImportedOperation[]): string[] {
  const timed = operations
    .filter(({ files }) => files[0]!.start)
    .map(({ name, duration, files }) => ({
      name,
      duration,
      folder: dirname(files[0]!.path),
      start: parseInstant(files[0]!.start!).seconds,
    }))
    .sort((a, b) => a.start - b.start);
  const running = new Map<string, { name: string; end: number }>();
  return timed.flatMap(({ name, duration, folder, start }) => {
    const other = running.get(folder);
    if (!other || start + duration > other.end) running.set(folder, { name, end: start + duration });
    if (!other || start >= other.end - STAMP_SLACK) return [];
    return `${other.name} and ${name} overlap in time. If they show one patient, name that patient for both.`;
  });
}
