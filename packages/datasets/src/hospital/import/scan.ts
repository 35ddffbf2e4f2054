import { basename, dirname } from "node:path";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { badData } from "@surgkit/base/internal";
import { glance, withoutExtension } from "../archive.js";
import { daylightProblem, formatMoment, instantsOn, type DateOrder, type Moment } from "../wall-time.js";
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
export interface Scanned extends FileName {
  path: string;
  duration: number;
  start?: Moment;
  /** Where its stamp could be either of two instants, both. */
  rivals?: number[];
  /** Why its start needs the user's word. */
  doubt?: string;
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
function startOf(
  { stamp }: FileName,
  header: { duration: number; created?: string },
  options: ClockOptions,
): Partial<Scanned> {
  const { timezone, stamps = "start" } = options;
  if (stamps === "none") return { stamp: undefined };
  const shift = stamps === "end" ? header.duration : 0;
  if (!stamp) {
    const seconds = Date.parse(header.created?.replace(/^(\S+) ([\d:.]+)$/, "$1T$2Z") ?? "") / 1000;
    return seconds > EARLIEST ? { start: { seconds: seconds - shift, absolute: true } } : {};
  }
  const instants = instantsOn(stamp.days[0]!, stamp, timezone);
  const rivals = instants.map((instant) => instant.toSeconds() - shift);
  if (rivals.length === 1)
    return { start: { seconds: rivals[0]!, absolute: timezone !== undefined || stamp.offset !== undefined } };
  const start = { seconds: instantsOn(stamp.days[0]!, stamp, undefined)[0]!.toSeconds() - shift, absolute: false };
  return {
    start,
    rivals,
    doubt: `${formatMoment(start, undefined)} ${daylightProblem(instants, timezone!).join(". ")}`,
  };
}

/** In the hour that is repeated, a file that begins where another ends, or ends where another begins, shows which it is in. */
function settleRepeatedHour(files: readonly Scanned[]): void {
  const touches = (file: Scanned, seconds: number, { path, series, start, duration }: Scanned): boolean =>
    start?.absolute === true &&
    series === file.series &&
    dirname(path) === dirname(file.path) &&
    [start.seconds + duration - seconds, seconds + file.duration - start.seconds].some(
      (gap) => Math.abs(gap) <= STAMP_SLACK,
    );
  for (let settled = true; settled;) {
    settled = false;
    for (const file of files.filter(({ doubt }) => doubt)) {
      const [seconds, rival] = file.rivals!.filter((own) => files.some((other) => touches(file, own, other)));
      if (seconds === undefined || rival !== undefined) continue;
      Object.assign(file, { start: { seconds, absolute: true }, doubt: undefined });
      settled = true;
    }
  }
}

/** Reads names and headers alone, so that a large archive is quick. */
export async function scan(
  paths: readonly string[],
  options: ClockOptions & TaskOptions,
): Promise<{ files: Scanned[]; unreadable: Map<string, string> }> {
  const names = parseNames(paths, options);
  const [files, unreadable] = [[] as Scanned[], new Map<string, string>()];
  for (let first = 0; first < paths.length; first += PROBES_AT_ONCE) {
    const batch = paths.slice(first, first + PROBES_AT_ONCE);
    for (const [i, result] of (await Promise.allSettled(batch.map((path) => glance(path, options.signal)))).entries()) {
      const [path, name] = [batch[i]!, names[first + i]!];
      if (result.status === "fulfilled") {
        files.push({ ...name, path, duration: result.value.duration, ...startOf(name, result.value, options) });
      } else if (result.reason instanceof SurgkitError && result.reason.code !== "SETUP_REQUIRED") {
        unreadable.set(path, result.reason.message);
      } else throw result.reason;
    }
    options.onProgress?.({ stage: "Reading headers", done: first + batch.length, total: paths.length, unit: "files" });
  }
  settleRepeatedHour(files);
  return { files, unreadable };
}
