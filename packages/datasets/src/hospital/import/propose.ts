import { basename, dirname } from "node:path";
import { byCodeUnit, groupBy } from "@surgkit/base/internal";
import { withoutExtension } from "../archive.js";
import { plainId } from "../values.js";
import { STAMP_SLACK, type ScannedFile } from "./scan.js";

/** Seconds that a recorder may repeat when it starts a new file. More than this is another recording. */
const MAX_OVERLAP = 60;

export interface Proposal {
  name: string;
  files: ScannedFile[];
}

const startOf = ({ start, candidates, ambiguity }: ScannedFile): number | undefined =>
  (ambiguity && candidates?.[0]) || start?.seconds;

/** Some recorders stamp every piece with the time at which the whole recording began. */
function sharesStamp(a: ScannedFile, b: ScannedFile): boolean {
  if (a.counter === b.counter || !a.start || !b.start) return false;
  return a.stamp ? a.base === b.base : a.start.seconds === b.start.seconds;
}

/** Splits the files of one series in one folder. `isGeneric` says that other folders have the same names. */
function runsOf(series: readonly ScannedFile[], maxGap: number, isGeneric: boolean): ScannedFile[][] {
  const isTimed = series.every(({ start }) => start);
  const byTime = (a: ScannedFile, b: ScannedFile): number =>
    isTimed && !sharesStamp(a, b) ? startOf(a)! - startOf(b)! : 0;
  const sorted = series.toSorted(
    (a, b) => byTime(a, b) || (a.counter ?? 0) - (b.counter ?? 0) || byCodeUnit(a.path, b.path),
  );
  const runs: ScannedFile[][] = [];
  let end = NaN;
  for (const [i, file] of sorted.entries()) {
    const before = sorted[i - 1];
    const isRestamped = before !== undefined && sharesStamp(before, file);
    const gap = isRestamped ? 0 : (startOf(file) ?? NaN) - end;
    const counts = (file.counter ?? 0) > (before?.counter ?? 0);
    // With no times, a counter is taken to count pieces only if something else in the path tells the cases apart.
    const byName = counts && (isGeneric || /\d/.test(file.series));
    const fits = gap <= maxGap && -gap <= Math.min(MAX_OVERLAP, Math.max(STAMP_SLACK, (before?.duration ?? 0) / 2));
    const joins =
      (file.isPiece && counts) || (isTimed ? fits && (!isRestamped || file.stamp !== undefined || byName) : byName);
    if (before && joins) runs.at(-1)!.push(isRestamped ? { ...file, start: undefined, ambiguity: undefined } : file);
    else runs.push([file]);
    end = (isRestamped && joins ? end : (startOf(file) ?? NaN)) + file.duration;
  }
  return runs;
}

/** Groups files into operations. The names are not among `taken`, which holds keys. */
export function propose(root: string, files: readonly ScannedFile[], maxGap: number, taken: Set<string>): Proposal[] {
  const series = groupBy(files, (file) => `${dirname(file.path)}/${file.series}`);
  const sameNamed = groupBy(files, ({ path }) => basename(path));
  const isGeneric = ({ path }: ScannedFile): boolean => sameNamed.get(basename(path))!.length > 1;
  const runs = [...series.values()].flatMap((own) => runsOf(own, maxGap, own.some(isGeneric)));
  const perFolder = groupBy(runs, ([first]) => dirname(first!.path));
  const perSeries = groupBy(runs, ([first]) => `${dirname(first!.path)}/${first!.base}`);

  return runs.map((run) => {
    const { path, base } = run[0]!;
    const folder = dirname(path);
    const isSole = run.length > 1 && base !== "" && perSeries.get(`${folder}/${base}`)!.length === 1;
    const own = isSole ? base : withoutExtension(basename(path));
    const ownsFolder = perFolder.get(folder)!.length === 1;
    const wanted =
      folder === root ? own : ownsFolder ? basename(folder) : isGeneric(run[0]!) ? `${basename(folder)}-${own}` : own;
    const safe = wanted.replace(new RegExp(UNSAFE, "gu"), "-").trim() || "operation";
    let name = safe;
    for (let n = 2; taken.has(plainId(name)); n++) name = `${safe}-${n}`;
    taken.add(plainId(name));
    return { name, files: run };
  });
}

/** What an operation's name cannot hold, since it names a file on any system. */
export const UNSAFE = /[\\/:*?"<>|\p{Cc}]|^\./u;
