// ELAN's tab-delimited text. By default it has no header, and a row is a tier, a participant, times and a value. Each
// time may be there in several forms. With a column for each tier, it has a header.
import { append, badData, getOrInsert } from "@surgkit/base/internal";
import type { LoaderContext } from "../loaders/loader.js";
import type { Row } from "../tables/row.js";
import { openTable } from "../tables/table.js";
import { pathOfAddress, type Annotation } from "./annotation.js";
import { collect, peek, secondsAt, secondsIn } from "./cells.js";
import { marksOfTier, type Entry } from "./elan-tier.js";

/** Such as `Begin Time - ss.msec`, in any language. */
const TIME_HEADING = /\s-\s(hh:mm:ss\.ms|ss\.msec|msec)$/i;
const OTHER_HEADING = /\s-\s(PAL|NTSC|SMPTE).{0,30}$|^(file|file path|participant|annotator)$/i;
const TIMECODE = /^\d+:\d\d:\d\d:\d\d$/;

/** Where things are in a row. */
interface Layout {
  rows: readonly Row[];
  begin: number;
  end: number;
  /** The seconds in a unit of those columns. */
  unit: number;
  /** The tiers that a row annotates, with the column of each value. */
  valuesOf(row: Row): [tier: string, column: number][];
  /** The column that names the .eaf file, in an export of several. */
  source?: number;
}

const isMediaLine = ({ cells }: Row): boolean => /^"?#\s*(file|https?|rtsp):/i.test(cells[0]!);

function withHeader(all: readonly Row[]): Layout | undefined {
  const at = all.slice(0, 200).findIndex(({ cells }) => cells.some((name) => TIME_HEADING.test(name)));
  if (at < 0) return undefined;
  const { cells: names, origin } = all[at]!;
  const formOf = (name: string): string | undefined => TIME_HEADING.exec(name)?.[1]!.toLowerCase();
  const form = names.map(formOf).find(Boolean);
  const timed = names.flatMap((name, i) => (formOf(name) === form && !/^duration/i.test(name) ? i : []));
  const [begin, end] = /^end/i.test(names[timed[0]!] ?? "") ? [timed[1], timed[0]] : timed;
  if (begin === undefined || end === undefined)
    throw badData(origin, "It lacks the begin or the end times.", "Export both.");
  const named = (pattern: RegExp): number | undefined => {
    const index = names.findIndex((name) => pattern.test(name));
    return index < 0 ? undefined : index;
  };
  const columns = names.flatMap((name, i): [string, number][] =>
    name && !formOf(name) && !OTHER_HEADING.test(name) ? [[name, i]] : [],
  );
  const tier = named(/^tier( name)?$/i);
  const valuesOf: Layout["valuesOf"] = (row) =>
    tier === undefined ? columns.filter(([, i]) => row.optional(i)) : [[row.text(tier), columns.at(-1)![1]]];
  const rows = all.slice(at + 1).filter(({ cells }) => cells[begin] !== names[begin]);
  return { rows, begin, end, unit: form === "msec" ? 1e-3 : 1, valuesOf, source: named(/^file$/i) };
}

function withoutHeader(all: readonly Row[]): Layout | undefined {
  const isTime = (text = ""): boolean => secondsIn(text) !== undefined;
  const start = all.findIndex(({ cells }) => cells.some(isTime) && cells.filter(Boolean).length > 2);
  const rows = all.slice(start);
  // After the tier, and after the participant, who may be a number.
  const first = rows[0]?.cells ?? [];
  const clock = first.findIndex((text) => text.includes(":") && isTime(text));
  const begin = clock > 0 ? clock : first.findIndex((text, i) => i > 0 && isTime(text));
  if (start < 0 || begin < 1 || begin > 3 || isTime(first[0])) return undefined;
  const unit = rows.some(({ cells }) => /[:.,]/.test(cells[begin]! + cells[begin + 1]!)) ? 1 : 1e-3;
  const at = ({ cells }: Row, column: number): number => unit * (secondsIn(cells[column]) ?? NaN);
  const holds = (column: number, expected: (row: Row) => number): boolean =>
    rows.slice(0, 200).every((row) => {
      const value = secondsIn(row.cells[column]) ?? NaN;
      return [value, value / 1000].some((own) => Math.abs(own - expected(row)) < 0.0015);
    });
  let forms = 1;
  while (TIMECODE.test(first[begin + forms] ?? "") || holds(begin + forms, (row) => at(row, begin))) forms++;
  const end = begin + forms;
  if (!isTime(first[end])) return undefined;
  const value = end + forms * (holds(end + forms, (row) => at(row, end) - at(row, begin)) ? 2 : 1);
  const source = first.findIndex((text, i) => i > value && /\.eaf$/i.test(text));
  return { rows, begin, end, unit, valuesOf: (row) => [[row.text(0), value]], source: source < 0 ? undefined : source };
}

/** Only where that is plain. A table of plain numbers with no header may be anybody's. */
export async function isElanExport(file: string): Promise<boolean> {
  const rows = await peek(file);
  if (rows.some((row) => isMediaLine(row) || row.cells.some((name) => TIME_HEADING.test(name)))) return true;
  const layout = withoutHeader(rows);
  return layout?.rows.length === rows.length && /^\d\d:\d\d:\d\d\.\d{3}$/.test(rows[0]!.cells[layout.begin]!);
}

function mediaOf(rows: readonly Row[]): string[] {
  const line = rows.find(isMediaLine);
  if (!line) return [];
  const [address, details = ""] = line.cells
    .join(",")
    .replace(/^"?#\s*/, "")
    .split(" -- ");
  if (/offset: *-?[1-9]/.test(details)) {
    const problem = "Its video has an offset, and the export does not say whether its times include that.";
    throw badData(line.origin, problem, "Give the .eaf file instead.");
  }
  return [pathOfAddress(address!.split(",", 1)[0]!)];
}

export async function readElanExport(file: string, context: LoaderContext): Promise<Annotation[]> {
  const all = await collect((await openTable(file, { header: false })).rows);
  const rest = all.filter((row) => !isMediaLine(row));
  const layout = withHeader(rest) ?? withoutHeader(rest);
  if (!layout) {
    const problem =
      "Its first row is not a tier and then a begin and an end time in the same forms, as in ELAN's export.";
    throw badData(
      rest[0]?.origin ?? { file },
      problem,
      "Export it as tab-delimited text with both times, or give the .eaf file.",
    );
  }
  const { rows, begin, end, unit, source } = layout;
  const documents = new Map<string | undefined, Map<string, Entry[]>>();
  for (const row of rows) {
    const tiers = getOrInsert(
      documents,
      source === undefined ? undefined : row.text(source),
      () => new Map<string, Entry[]>(),
    );
    const [from, to] = [unit * secondsAt(row, begin), unit * secondsAt(row, end)];
    // ELAN has no points, so a row's forms of one time must have been changed apart.
    if (to <= from)
      throw row.error(end, "is not after the begin time", "Correct the row's times in every form, or export it again.");
    for (const [tier, column] of layout.valuesOf(row))
      append(tiers, tier, { from, to, value: row.optional(column), origin: row.origin });
  }
  return [...documents].map(([document, tiers]) => ({
    file,
    media: document === undefined ? mediaOf(all) : [document.replace(/\.eaf$/i, "")],
    marks: [...tiers].flatMap(([name, entries]) => marksOfTier({ name }, entries, context)),
  }));
}
