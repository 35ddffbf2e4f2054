// Finding columns by the names that people give them, and saying which are not read.
import { some } from "@surgkit/base/internal";
import { isFilled, nameKey, quoted } from "./cells.js";

/** What people call the columns that several kinds of table share, in order of preference. */
export const SPAN_NAMES = {
  from: ["from", "start", "start time", "begin", "span from"],
  to: ["to", "end", "end time", "stop", "span to"],
} as const;

export const PEOPLE_NAMES = { patient: ["patient", "patient id"], surgeon: ["surgeon", "surgeon id"] } as const;

/** `Start (s)` and `Start [hh:mm:ss]` are the column `start`. */
export const withoutUnit = (name: string): string => nameKey(name.replace(/\s*[([（].*$|[ _](s|secs?|seconds)$/i, ""));

/** The columns of `header` that have one of the `usual` names, in order of preference. */
export const columnsNamed = (header: readonly string[], usual: readonly string[]): string[] =>
  usual.flatMap((name) => header.filter((column) => withoutUnit(column) === nameKey(name)));

/** For a reader of people's files that has no other way to warn. */
export interface WarningOptions {
  /** Told of what a file holds that is not read, such as a misspelt column. */
  onWarning?: (text: string) => void;
}

/** The names in `header` that are not among `read`, whatever their letter case, spaces and punctuation. */
export function unreadColumns(header: readonly string[], read: readonly (string | undefined)[]): string[] {
  const keys = new Set(read.map((name) => name && nameKey(name)));
  return header.filter((name) => isFilled(name) && !keys.has(nameKey(name)));
}

/** The warning about those names, if there are any. */
export const describeUnread = (file: string, names: readonly string[], kind = "columns"): string[] =>
  names.length > 0 ? [`These ${kind} of ${file} are not read: ${some(names.map(quoted), 20)}.`] : [];
