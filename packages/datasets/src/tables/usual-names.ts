// What people call the columns that several kinds of table share.
import { nameKey } from "./cells.js";

/** In order of preference. */
export const SPAN_NAMES = {
  from: ["from", "start", "start time", "begin", "span from"],
  to: ["to", "end", "end time", "stop", "span to"],
} as const;

export const PEOPLE_NAMES = { patient: ["patient", "patient id"], surgeon: ["surgeon", "surgeon id"] } as const;

/** `Start (s)` and `Start [hh:mm:ss]` are the column `start`. */
export const withoutUnit = (name: string): string => nameKey(name.replace(/\s*[([].*$|[ _](s|secs?|seconds)$/i, ""));

/** The columns of `header` that have one of the `usual` names, in order of preference. */
export const columnsNamed = (header: readonly string[], usual: readonly string[]): string[] =>
  usual.flatMap((name) => header.filter((column) => withoutUnit(column) === nameKey(name)));
