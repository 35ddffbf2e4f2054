import { badData, getOrInsert, hasCode, some } from "@surgkit/base/internal";
import type { LoaderContext } from "../../loaders/loader.js";
import type { Finding } from "../../records/codebook.js";
import { nameKey, quoted } from "../../tables/cells.js";
import { columnsNamed, unreadColumns } from "../../tables/columns.js";
import { openTable, sheetsWith, type Table } from "../../tables/table.js";
import { ROLES, USUAL_NAMES, type Mapping, type Role } from "./mapping.js";

const NAMES_FOOTAGE = /vid|record|operat|surgery|procedure|case|file|media|clip|film|movie|path|name|\bop\b|id\b/i;
const TASK_ROLES = ["phase", "step", "instrument", "event", "label"] as const;

type Roles = Partial<Record<Role, string>>;

/** Which column is which, as the header spells them. */
export interface Columns extends Roles {
  /** Absent where the table is of one recording, and is named after it. */
  recording?: string;
  /** Task, then column. */
  tasks: Map<string, string>;
  /** The name, then the index, of each column that has no role. */
  unread: Map<string, number>;
}

function rolesOf({ file, columns: header }: Table, mapping: Mapping, stated: readonly string[]): Roles {
  const taken = new Set(stated.map(nameKey));
  const roles: Roles = {};
  for (const role of ROLES) {
    const given = mapping.columns[role];
    if (given !== undefined) {
      roles[role] = given ?? undefined;
      continue;
    }
    const [name, another] = columnsNamed(header, USUAL_NAMES[role]).filter((name) => !taken.has(nameKey(name)));
    if (name === undefined) continue;
    // The other names of the recording are those of the roles that follow it.
    if (another !== undefined && role !== "recording") {
      const problem = `Both ${quoted(name)} and ${quoted(another)} could be the column "${role}".`;
      throw badData({ file }, problem, 'Rename one, or choose under "columns" in a mapping.');
    }
    roles[role] = name;
    taken.add(nameKey(name));
  }
  return roles;
}

/** Drops the columns that mean something only beside others. */
function inContext(
  { task, predicted, truth, annotator, ...roles }: Roles,
  header: readonly string[],
  mapping: Mapping,
): Roles {
  const { phase, step, instrument, event, label } = roles;
  const isPredictions = predicted && !(phase ?? step ?? instrument ?? event ?? label ?? Object.keys(mapping.labels)[0]);
  // A list of events, or of rows that last until the next, may have one column of times.
  const needsNoEnd = (event !== undefined || mapping.untilNext) && !roles.to && mapping.columns.from !== null;
  const from = roles.from ?? (needsNoEnd ? columnsNamed(header, ["time", "timestamp"])[0] : undefined);
  return {
    ...roles,
    from,
    ...(from && { annotator }),
    ...(isPredictions && { predicted, truth }),
    ...(from && (isPredictions || label) && { task }),
  };
}

function tasksOf(table: Table, roles: Roles, mapping: Mapping, findings: readonly Finding[]): Map<string, string> {
  const spelling = (task: string): string => findings.find(({ name }) => nameKey(name) === nameKey(task))?.name ?? task;
  const tasks = new Map<string, string>();
  for (const role of TASK_ROLES)
    if (roles[role] && !(role === "label" && roles.task)) tasks.set(spelling(role), roles[role]);
  for (const [task, column] of Object.entries(mapping.labels)) tasks.set(spelling(task), column);
  for (const { name, title = name } of findings) {
    const column = [name, title].flatMap((own) => table.columns.filter((other) => nameKey(other) === nameKey(own)))[0];
    if (column !== undefined && !tasks.has(name)) tasks.set(name, column);
  }
  // A codebook's own finding `instruments` is not also the task `instrument`.
  const own = findings.map(({ name }) => name).filter((name) => tasks.has(name));
  for (const role of ["step", "instrument", "event"] as const)
    if (own.some((name) => name !== role && tasks.get(name) === tasks.get(role))) tasks.delete(role);
  return tasks;
}

export const holdsLabels = ({ tasks, caption, task, predicted }: Columns): boolean =>
  tasks.size > 0 || Boolean(caption ?? task ?? predicted);

export const noLabels = (file: string): Error =>
  badData(
    { file },
    "No column holds labels.",
    'Name one "phase", "step", "instrument", "event", "label" or "caption", or list them under "labels" in a mapping.',
  );

export function warnOfUnread(names: readonly string[], context: LoaderContext): void {
  if (names.length > 0)
    context.warn(`These columns are not read, since nothing maps them: ${some(names.map(quoted), 20)}.`);
}

function checkColumns(file: string, columns: Columns, mapping: Mapping): void {
  const { from, to, phase, event } = columns;
  const refuse = (problem: string, remedy: string): Error => badData({ file }, problem, remedy);
  if (!holdsLabels(columns)) throw noLabels(file);
  if (!from && (to || mapping.times || mapping.untilNext)) {
    throw refuse(
      "No column says when a span starts.",
      'Name one "start", or give it as "from" under "columns" in a mapping.',
    );
  }
  if (from && !to && !event && !mapping.untilNext) {
    const remedy = 'Name one "end", or set "untilNext": true in a mapping if each row lasts until the next.';
    throw refuse("No column says when a span ends.", remedy);
  }
  if (mapping.phasesFrom && (from || !phase)) {
    throw refuse('With "phasesFrom", it needs a column of phases, and none of times.', "Correct the mapping.");
  }
}

/** A column of another name may tell recordings apart, and then its rows must not be taken for one recording's. */
async function isOfOneRecording({ columns, rows }: Table, stated: readonly string[]): Promise<boolean> {
  const known = Object.values(USUAL_NAMES).flatMap((names) => columnsNamed(columns, names));
  const suspects = unreadColumns(columns, [...known, ...stated]).filter((name) => NAMES_FOOTAGE.test(name));
  const first = new Map<string, string>();
  for await (const row of suspects.length > 0 ? rows : []) {
    for (const column of suspects) {
      const text = row.optional(column);
      if (text !== undefined && getOrInsert(first, column, () => text) !== text) return false;
    }
  }
  return true;
}

/** A workbook with one sheet of labels, as that and its sheets that list operations. Any other table is left as it is. */
export async function bySheet(mapping: Mapping): Promise<Mapping[]> {
  if (mapping.sheet !== undefined || mapping.codebook || Object.keys({ ...mapping.columns, ...mapping.labels })[0])
    return [mapping];
  const names = [...TASK_ROLES, "caption" as const, "predicted" as const].flatMap((role) => USUAL_NAMES[role]);
  const sheets = [...(await sheetsWith(mapping.table, [USUAL_NAMES.recording]))];
  const labelled = sheets.filter(([, header]) => columnsNamed(header, names).length > 0);
  if (sheets.length < 2 || labelled.length !== 1) return [mapping];
  return sheets.map(([sheet]) => ({ ...mapping, sheet }));
}

/** In a register that has a column "Case" too, an "Operation" that repeats says what was done, and names no recording. */
async function preferCase(table: Table, columns: Columns): Promise<void> {
  const { recording, operation } = columns;
  if (nameKey(recording!) !== "operation" || operation === undefined || operation === recording) return;
  const seen = new Set<string | undefined>();
  for await (const row of table.rows) {
    const value = row.optional(recording!);
    if (seen.has(value)) {
      columns.unread.set(recording!, table.columns.indexOf(recording!));
      columns.recording = operation;
      return;
    }
    seen.add(value);
  }
}

/** Opens a mapping's table, and says what is in it that will not be read. */
export async function openMapped(
  mapping: Mapping,
  findings: readonly Finding[],
  context: LoaderContext,
): Promise<{ table: Table; columns: Columns }> {
  const { recording, ...others } = mapping.columns;
  const stated = [...Object.values(others), ...Object.values(mapping.labels)].filter((name) => name !== null);
  const { sheet, decimal } = mapping;
  const open = (...names: (string | readonly string[])[]): Promise<Table> =>
    openTable(mapping.table, { columns: [...names, ...stated], sheet, decimal });
  const table = await open(recording ?? USUAL_NAMES.recording).catch(async (error: unknown) => {
    if (recording || !hasCode(error, "BAD_DATA")) throw error;
    // With no such column, the header is the row that names the labels.
    const labels = [...TASK_ROLES, "caption" as const].flatMap((role) => USUAL_NAMES[role]);
    const own = await (stated.length > 0 ? open() : open(labels)).catch(() => undefined);
    if (own && (await isOfOneRecording(own, stated))) return own;
    throw error;
  });
  const roles = inContext(rolesOf(table, mapping, recording ? [recording, ...stated] : stated), table.columns, mapping);
  const named = roles.recording ?? roles.operation ?? roles.file;
  const tasks = tasksOf(table, roles, mapping, findings);
  const unused = unreadColumns(table.columns, [...Object.values(roles), ...tasks.values()]).filter(
    // A timeline's own CSV also says how sure its model was.
    (name) => !((roles.source ?? roles.predicted) && /^(confidence|lookedAhead|score:.*)$/i.test(name)),
  );
  const unread = new Map(unused.map((name) => [name, table.columns.indexOf(name)]));
  const columns = { ...roles, recording: named, tasks, unread };
  const isOfCases = context.onCase && named !== undefined && !holdsLabels(columns);
  if (isOfCases) await preferCase(table, columns);
  else checkColumns(table.file, columns, mapping);

  if (!context.aside) warnOfUnread(unused, context);
  if (isOfCases) return { table, columns };
  const absent = findings.map(({ name }) => name).filter((name) => !columns.tasks.has(name));
  if (absent.length > 0)
    context.warn(`The table has no column for these findings of the codebook: ${some(absent.map(quoted))}.`);
  return { table, columns };
}
