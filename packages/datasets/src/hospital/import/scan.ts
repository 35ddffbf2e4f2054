import { basename, dirname } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { badData, inParallel, inputFault } from "@surgkit/base/internal";
import { probe, withoutExtension, type Header } from "../archive.js";
import { daylightProblem, formatInstant, instantsOn, type DateOrder, type Instant } from "../wall-time.js";
import { parseFileName, type FileName } from "./file-name.js";

/** How to read the times that a recorder stamps on its files. */
export interface ClockOptions {
  /** Where the recorder is, such as `Europe/Paris`. Without it, times in names ignore daylight saving. */
  timezone?: string;
  /** For names such as `03-04-2024`, where no other name settles it. */
  dateOrder?: DateOrder;
  /** Whether a stamp says when its file began, which is the default, or ended. `none` ignores them. */
  stamps?: "start" | "end" | "none";
}

/** A video file that is yet to be given an operation. */
export interface ScannedFile extends FileName {
  path: string;
  duration: number;
  start?: Instant;
  /** Where its stamp could be either of two instants, both. */
  candidates?: number[];
  /** Why the user must confirm its start. */
  ambiguity?: string;
}

/** Seconds by which whole-second stamps and a header's length can miss each other. */
export const STAMP_SLACK = 2;
const PROBES_AT_ONCE = 4;
/** A recorder whose clock was never set counts from 1904 or 1970. */
const EARLIEST = Date.UTC(1990, 0) / 1000;

function parseNames(paths: readonly string[], { dateOrder, stamps }: ClockOptions): FileName[] {
  const parse = (order?: DateOrder): FileName[] =>
    paths.map((path) => parseFileName(withoutExtension(basename(path)), order));
  const proven = new Set(parse().flatMap(({ proves }) => proves ?? []));
  const names = parse(dateOrder ?? (proven.size === 1 ? [...proven][0] : undefined));
  const unclear = names.findIndex(({ stamp }) => stamp && stamp.days.length > 1);
  if (unclear < 0 || stamps === "none") return names;
  throw badData(
    { file: paths[unclear]! },
    "The date in its name could be day first or month first.",
    "Say which, with --date-order dmy or mdy.",
  );
}

/** A time in the name comes first, since converting a file resets the one in its header. */
function startOf({ stamp }: FileName, header: Header, options: ClockOptions): Partial<ScannedFile> {
  const { timezone, stamps = "start" } = options;
  if (stamps === "none") return { stamp: undefined };
  const shift = stamps === "end" ? header.duration : 0;
  if (!stamp) {
    const seconds = Date.parse(header.created?.replace(/^(\S+) ([\d:.]+)$/, "$1T$2Z") ?? "") / 1000;
    return seconds > EARLIEST ? { start: { seconds: seconds - shift, absolute: true } } : {};
  }
  const instants = instantsOn(stamp.days[0]!, stamp, timezone);
  const candidates = instants.map((instant) => instant.toSeconds() - shift);
  if (candidates.length === 1)
    return { start: { seconds: candidates[0]!, absolute: timezone !== undefined || stamp.offset !== undefined } };
  const start = { seconds: instantsOn(stamp.days[0]!, stamp, undefined)[0]!.toSeconds() - shift, absolute: false };
  return {
    start,
    candidates,
    ambiguity: `${formatInstant(start, undefined)} ${daylightProblem(instants, timezone!).join(". ")}`,
  };
}

/** In the hour that is repeated, a file that begins where another ends, or ends where another begins, shows which it is in. */
function settleRepeatedHour(files: readonly ScannedFile[]): void {
  const touches = (file: ScannedFile, seconds: number, { path, series, start, duration }: ScannedFile): boolean =>
    start?.absolute === true &&
    series === file.series &&
    dirname(path) === dirname(file.path) &&
    [start.seconds + duration - seconds, seconds + file.duration - start.seconds].some(
      (gap) => Math.abs(gap) <= STAMP_SLACK,
    );
  for (let settled = true; settled;) {
    settled = false;
    for (const file of files.filter(({ ambiguity }) => ambiguity)) {
      const [seconds, another] = file.candidates!.filter((own) => files.some((other) => touches(file, own, other)));
      if (seconds === undefined || another !== undefined) continue;
      Object.assign(file, { start: { seconds, absolute: true }, ambiguity: undefined });
      settled = true;
    }
  }
}

/** Reads names and headers alone, so that a large archive is quick. */
export async function scan(
  paths: readonly string[],
  options: ClockOptions & TaskOptions,
): Promise<{ files: ScannedFile[]; unreadable: Map<string, string> }> {
  const names = parseNames(paths, options);
  const headers = new Map<string, Header | string>();
  await inParallel(paths, { jobs: PROBES_AT_ONCE, signal: options.signal }, async (path, signal) => {
    headers.set(path, await probe(path, signal).catch((error: unknown) => inputFault(error).message));
    options.onProgress?.({ stage: "Reading headers", done: headers.size, total: paths.length, unit: "files" });
  });
  const [files, unreadable] = [[] as ScannedFile[], new Map<string, string>()];
  for (const [i, path] of paths.entries()) {
    const [header, name] = [headers.get(path)!, names[i]!];
    if (typeof header === "string") unreadable.set(path, header);
    else files.push({ ...name, path, duration: header.duration, ...startOf(name, header, options) });
  }
  settleRepeatedHour(files);
  return { files, unreadable };
}
