// The table in which the user confirms or corrects which files make which operation.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import { append, badData, formatElapsed, idKey, resolveStored, storedPath } from "@surgkit/base/internal";
import { writeEditableCsv } from "@surgkit/report/internal";
import { nameKey } from "../../tables/cells.js";
import { openTable, type Row } from "../../tables/table.js";
import { describeUnread, unreadColumns } from "../../tables/columns.js";
import { plainId, personIn } from "../values.js";
import {
  daylightProblem,
  formatInstant,
  instantsOn,
  isZone,
  readWallTime,
  ZONE_REMEDY,
  type Instant,
} from "../wall-time.js";
import { UNSAFE, type Proposal } from "./propose.js";
import type { ClockOptions } from "./scan.js";

export const PLAN_NAME = "operations.csv";
const HEADER = ["operation", "file", "start", "time zone", "patient", "surgeon", "length", "note"];
const MAX_NAME_BYTES = 200;

export interface PlannedOperation {
  name: string;
  patient?: string;
  surgeon?: string;
  timezone?: string;
  files: { path: string; start?: Instant }[];
}

/** The plan as it was saved, with any columns of the user's own. */
export interface Plan {
  file: string;
  columns: string[];
  rows: Row[];
}

export async function readPlan(file: string): Promise<Plan> {
  if (!existsSync(file)) return { file, columns: [], rows: [] };
  const table = await openTable(file, { columns: ["operation", "file"] });
  const rows: Row[] = [];
  for await (const row of table.rows) rows.push(row);
  return { file, columns: table.columns, rows };
}

/** A column of the user's own is kept, but one that was meant for the patient would be missed. */
export const unreadIn = ({ file, columns }: Plan): string[] => describeUnread(file, unreadColumns(columns, HEADER));

export const pathIn = ({ file }: Plan, row: Row): string => resolveStored(file, row.text("file").replaceAll("\\", "/"));

/** Adds rows below the user's. A file that cannot be read gets one with no operation. */
export function extendPlan(
  { file, columns, rows }: Plan,
  proposals: readonly Proposal[],
  unreadable: ReadonlyMap<string, string>,
  timezone: string | undefined,
): Promise<void> {
  const header = [...columns, ...HEADER.filter((name) => !columns.some((own) => nameKey(own) === nameKey(name)))];
  const added: Partial<Record<string, string>>[] = [
    ...proposals.flatMap(({ name, files }) =>
      files.map(({ path, start, duration, ambiguity }) => ({
        operation: name,
        file: storedPath(file, path),
        // With its "T", a spreadsheet leaves this as text, where it would drop the seconds of a date.
        start: start && formatInstant(start, timezone),
        timezone,
        length: formatElapsed(Math.round(duration)),
        note: ambiguity,
      })),
    ),
    ...[...unreadable].map(([path, note]) => ({
      file: storedPath(file, path),
      note: note.replaceAll(path, basename(path)),
    })),
  ];
  const cells = [
    ...rows.map((row) => header.map((_, i) => row.cells[i])),
    ...added.map((row) =>
      header.map((name) => (HEADER.map(nameKey).includes(nameKey(name)) ? row[nameKey(name)] : undefined)),
    ),
  ];
  return writeEditableCsv(file, header, cells);
}

function startIn(row: Row, zone: string | undefined, { dateOrder }: ClockOptions): Instant | undefined {
  const text = row.optional("start");
  if (text === undefined) return undefined;
  const time = readWallTime(text, dateOrder);
  if (!time?.days)
    throw row.error("start", "is not a date with a time", "Write it as 2024-03-15T14:05:30, or leave it blank.");
  if (time.days.length > 1) {
    throw row.error(
      "start",
      "could be day first or month first",
      "Write it as 2024-03-15T14:05:30, or give --date-order.",
    );
  }
  const instants = instantsOn(time.days[0]!, time, zone);
  if (instants.length !== 1) throw row.error("start", ...daylightProblem(instants, zone!));
  return { seconds: instants[0]!.toSeconds(), absolute: zone !== undefined || time.offset !== undefined };
}

/** The one value that an operation's rows give a column, on any of them. */
function commonValue(
  rows: readonly Row[],
  column: string,
  read: (row: Row) => string | undefined,
  key: (text: string) => string = String,
): string | undefined {
  const [first, ...rest] = rows.filter((row) => read(row) !== undefined);
  const stray = rest.find((row) => key(read(row)!) !== key(read(first!)!));
  if (stray) throw stray.error(column, `differs from line ${first!.origin.line}, of the same operation`, "Keep one.");
  return first && read(first);
}

function planOperation(plan: Plan, rows: readonly Row[], options: ClockOptions): PlannedOperation {
  const name = rows[0]!.text("operation");
  if (UNSAFE.test(name) || Buffer.byteLength(name) > MAX_NAME_BYTES) {
    throw rows[0]!.error(
      "operation",
      "cannot be the name of a file",
      "Use a short name of letters, digits and hyphens.",
    );
  }
  const zoneIn = (row: Row): string | undefined => {
    const zone = row.optional("time zone");
    if (zone === undefined || isZone(zone)) return zone;
    throw row.error("time zone", "is not a time zone", ZONE_REMEDY);
  };
  const timezone = commonValue(rows, "time zone", zoneIn) ?? options.timezone;
  const files = rows.map((row) => ({ path: pathIn(plan, row), start: startIn(row, timezone, options) }));
  const kinds = files.flatMap(({ start }) => start?.absolute ?? []);
  if (new Set(kinds).size > 1) {
    throw badData(rows[0]!.origin, `Only some starts of ${name} have an offset from UTC.`, "Give its time zone.");
  }
  if (kinds.length === files.length) files.sort((a, b) => a.start!.seconds - b.start!.seconds);
  const [patient, surgeon] = ["patient", "surgeon"].map((column) =>
    commonValue(rows, column, (row) => personIn(row, column), idKey),
  );
  return { name, patient, surgeon, timezone, files };
}

/** Rows with one operation's name are its files: in order of start if all have one, and otherwise as listed. */
export function operationsOf(plan: Plan, options: ClockOptions): PlannedOperation[] {
  const [operations, lines] = [new Map<string, Row[]>(), new Map<string, number>()];
  for (const row of plan.rows) {
    const [name, path] = [row.optional("operation"), pathIn(plan, row)];
    if (lines.has(path)) throw row.error("file", `is also on line ${lines.get(path)!}`, "List each file once.");
    lines.set(path, row.origin.line);
    if (name === undefined) continue;
    if (!existsSync(path)) throw row.error("file", "is not there", "Put it back, correct its path, or delete the row.");
    append(operations, plainId(name), row);
  }
  return [...operations.values()].map((rows) => planOperation(plan, rows, options));
}
