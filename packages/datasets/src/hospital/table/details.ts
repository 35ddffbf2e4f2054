// What a table says of whole operations, such as their surgeon or date, on any one of their rows or on all.
import { byCodeUnit, distinct, some } from "@surgkit/base/internal";
import type { LoaderContext } from "../../loaders/loader.js";
import { quoted } from "../../tables/cells.js";
import type { Row } from "../../tables/row.js";
import type { Table } from "../../tables/table.js";
import type { People } from "../people.js";
import type { IndexedRecording } from "../recording-index.js";
import { saysUnknown, valueKey } from "../values.js";
import { holdsLabels, noLabels, warnOfUnread, type Columns } from "./columns.js";

interface Case {
  recording: IndexedRecording;
  operation: string;
  rows: readonly Row[];
}

/** As raw cells, since a spreadsheet's error in such a column is only a value that is not known. */
function valuesIn(rows: readonly Row[], index: number): string[] {
  const texts = distinct(rows.map(({ cells }) => cells[index] ?? ""));
  const known = texts.filter((text) => !/^([-–—]*|#(N\/A|NV|.*[!?]))$/.test(text) && !saysUnknown(text));
  return [...new Map(known.toReversed().map((text) => [valueKey(text), text])).values()];
}

export function noteDetails(
  cases: readonly Case[],
  { table, columns, site, people }: { table: Table; columns: Columns; site: string; people: People },
  context: LoaderContext,
): void {
  if (!context.onCase) return;
  const isOfCases = !holdsLabels(columns);
  // Several timed rows of one operation are labels under a name that was not recognised.
  if (isOfCases && columns.from && cases.some(({ rows }) => rows.length > 1)) throw noLabels(table.file);
  const subjects = cases.map(({ operation, recording: { footage } }) => ({
    operation: `${site}/${operation}`,
    patient: people.of(site, operation).patient,
    footage,
  }));
  for (const subject of subjects) context.onCase(subject);
  if (!context.aside) return;
  const found = cases.map(() => new Map<string, string>());
  const varying: string[] = [];
  for (const [column, index] of columns.unread) {
    // A timeline's own CSV.
    if ((columns.source ?? columns.predicted) && /^(details|seen)$/i.test(column)) continue;
    const values = cases.map(({ rows }) => valuesIn(rows, index));
    const mixed = cases.filter((_, i) => values[i]!.length > 1).map(({ operation }) => operation);
    if (2 * mixed.length > values.filter(({ length }) => length > 0).length) {
      varying.push(column);
      continue;
    }
    if (mixed.length > 0)
      context.warn(
        `${table.file} gives ${some(mixed)} more than one ${quoted(column)}, so that is taken as not known.`,
      );
    for (const [i, own] of values.entries()) if (own.length === 1) found[i]!.set(column, own[0]!);
  }
  warnOfUnread(varying, context);
  for (const [i, { recording, rows }] of cases.entries()) {
    const surgeons = columns.surgeon ? valuesIn(rows, table.columns.indexOf(columns.surgeon)) : [];
    // Two may share an operation.
    if (surgeons.length > 0) found[i]!.set("surgeon", surgeons.sort(byCodeUnit).join(" + "));
    const start = recording.imported?.files[0]?.start;
    if (start) found[i]!.set("recording date", start.slice(0, 10));
    context.aside.details(subjects[i]!, found[i]!);
  }
}
