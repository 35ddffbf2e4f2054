// The surgeon, date and other columns of each operation, from however many tables.
import { distinct, getOrInsert, groupBy, some } from "@surgkit/base/internal";
import { columnsNamed, nameKey, readDate, valueKey, type Day } from "@surgkit/datasets/internal";
import type { KnownOperation } from "./known.js";

export interface Described {
  path: string;
  operation: KnownOperation;
  details: Map<string, string>;
}

/** In order of preference. The last is also the day that an import noted. */
const DATE_NAMES = [
  ...["operation", "surgery", "procedure", "op", "case"].flatMap((word) => [`${word} date`, `date of ${word}`]),
  ...["date", "date time", "datum", "recording date"],
];

const isoDate = ({ year, month, day }: Day): string =>
  [year, month, day].map((part) => String(part).padStart(2, "0")).join("-");

/** A date such as 25/03/2024 shows the order of day and month for the whole of its table. */
function addDates(path: string, described: readonly Described[], warnings: string[]): void {
  const dated = described.flatMap(({ operation, details }) => {
    const [column] = columnsNamed([...details.keys()], DATE_NAMES);
    const text = column === undefined ? undefined : details.get(column)!;
    return text === undefined ? [] : { operation, text, days: readDate(text), isNoted: column === "recording date" };
  });
  const orders = distinct(
    dated.flatMap(({ text, days: [only, other] }) => {
      const first = /^\D*(\d\d?)[-/.] ?\d\d?[-/.]/.exec(text)?.[1];
      return first && only && !other && only.day !== only.month ? +(Number(first) !== only.day) : [];
    }),
  );
  const [unclear, wrong]: [string[], string[]] = [[], []];
  for (const { operation, text, days, isNoted } of dated) {
    const day = days.length > 1 ? (orders.length === 1 ? days[orders[0]!] : undefined) : days[0];
    if (!day) (days.length > 1 ? unclear : wrong).push(JSON.stringify(text));
    else if (operation.date === undefined || !isNoted) operation.date = isoDate(day);
  }
  const warn = (texts: string[], problem: string): void => {
    if (texts.length > 0)
      warnings.push(`In ${path}, ${problem}, and are left out: ${some(distinct(texts), 3)}. Write them as 2024-03-15.`);
  };
  warn(unclear, "some dates could have the day or the month first");
  warn(wrong, "some dates cannot be read");
}

/** Columns and values keep their first spelling. Where two tables disagree, the first holds. */
export function addDetails(described: readonly Described[], warnings: string[]): void {
  const [columns, spellings] = [new Map<string, string>(), new Map<string, string>()];
  const disputed = new Map<string, string[]>();
  for (const [operation, own] of groupBy(described, (one) => one.operation)) {
    const merged = new Map<string, string>();
    for (const [name, text] of own.flatMap(({ details }) => [...details])) {
      const column = getOrInsert(columns, nameKey(name), () => name);
      const value = getOrInsert(spellings, `${column}\0${valueKey(text.normalize("NFKC"))}`, () => text);
      if (getOrInsert(merged, column, () => value) !== value)
        getOrInsert(disputed, column, () => []).push(operation.name);
    }
    operation.details = Object.fromEntries(merged);
  }
  for (const [column, names] of disputed)
    warnings.push(
      `The tables disagree on ${JSON.stringify(column)} of ${some(names)}. The first that gives it is used.`,
    );
  for (const [path, own] of [...groupBy(described, (one) => one.path)].reverse()) addDates(path, own, warnings);
}

const UNREAD =
  /^These columns are not read, since nothing maps them: (.*)|more than one (".*"), so that is taken as not/;

/** The columns that hold no labels of it: its details, and those that the tables' reader warned of. */
export function unreadColumnsOf({ details }: KnownOperation, warnings: readonly string[]): string[] {
  const named = warnings.flatMap((text) => UNREAD.exec(text)?.[0].match(/(?<=")[^",][^"]*(?=")/g) ?? []);
  return distinct([...Object.keys(details), ...named]).filter((name) => !/^(surgeon|recording date)$/.test(name));
}
