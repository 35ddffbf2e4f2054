import { badData, some } from "@surgkit/base/internal";
import type { LoaderContext } from "../../loaders/loader.js";
import type { Finding } from "../../records/codebook.js";
import { nameKey, quoted } from "../../tables/cells.js";
import { columnsNamed, unreadColumns } from "../../tables/columns.js";
import { openTable, type Table } from "../../tables/table.js";
import { ROLES, USUAL_NAMES, type Mapping, type Role } from "./mapping.js";

type Roles = Partial<Record<Role, string>>;

/** Which column is which, as the header spells them. */
export interface Columns extends Roles {
  recording: string;
  /** Task, then column. */
  tasks: Map<string, string>;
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

function tasksOf(table: Table, roles: Roles, mapping: Mapping, findings: readonly Finding[]): Map<string, string> {
  const spelling = (task: string): string => findings.find(({ name }) => nameKey(name) === nameKey(task))?.name ?? task;
  const tasks = new Map<string, string>();
  for (const role of ["phase", "label"] as const) if (roles[role]) tasks.set(spelling(role), roles[role]);
  for (const [task, column] of Object.entries(mapping.labels)) tasks.set(spelling(task), column);
  for (const { name, title = name } of findings) {
    const column = [name, title].flatMap((own) => table.columns.filter((other) => nameKey(other) === nameKey(own)))[0];
    if (column !== undefined && !tasks.has(name)) tasks.set(name, column);
  }
  return tasks;
}

function checkColumns(file: string, { from, to, caption, phase, tasks }: Columns, mapping: Mapping): void {
  const refuse = (problem: string, remedy: string): Error => badData({ file }, problem, remedy);
  if (tasks.size === 0 && !caption) {
    throw refuse(
      "No column holds labels.",
      'Name one "label", "phase" or "caption", or list them under "labels" in a mapping.',
    );
  }
  if (!from && (to || mapping.times || mapping.untilNext)) {
    throw refuse(
      "No column says when a span starts.",
      'Name one "start", or give it as "from" under "columns" in a mapping.',
    );
  }
  if (from && !to && !mapping.untilNext) {
    const remedy = 'Name one "end", or set "untilNext": true in a mapping if each row lasts until the next.';
    throw refuse("No column says when a span ends.", remedy);
  }
  if (mapping.phasesFrom && (from || !phase)) {
    throw refuse('With "phasesFrom", it needs a column of phases, and none of times.', "Correct the mapping.");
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
  const required = [recording ?? USUAL_NAMES.recording, ...stated];
  const table = await openTable(mapping.table, { columns: required, sheet, decimal });
  const roles = rolesOf(table, mapping, recording ? [recording, ...stated] : stated);
  const named = roles.recording ?? roles.operation ?? roles.file;
  if (!named)
    throw badData({ file: table.file }, "No column names the recording.", 'Give "recording" under "columns".');
  const columns = { ...roles, recording: named, tasks: tasksOf(table, roles, mapping, findings) };
  checkColumns(table.file, columns, mapping);

  const unused = unreadColumns(table.columns, [...Object.values(roles), ...columns.tasks.values()]);
  if (unused.length > 0)
    context.warn(`These columns are not read, since nothing maps them: ${some(unused.map(quoted), 20)}.`);
  const absent = findings.map(({ name }) => name).filter((name) => !columns.tasks.has(name));
  if (absent.length > 0)
    context.warn(`The table has no column for these findings of the codebook: ${some(absent.map(quoted))}.`);
  return { table, columns };
}
