import { some } from "@surgkit/base/internal";
import { isFilled, nameKey, quoted } from "./cells.js";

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
