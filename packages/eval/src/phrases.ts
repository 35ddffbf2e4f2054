// Pieces of messages.
import { formatCount, some } from "@surgkit/base/internal";

/** The group of rows that do not say which they belong to. */
export const UNSTATED = "(not stated)";

/** Such as `1 row` or `1,200 rows`. */
export const plural = (count: number, noun: string): string => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** The first few, in quotes. */
export function quoteList(names: Iterable<string>, most = 5): string {
  const quoted = [...names].map((name) => JSON.stringify(name.length > 60 ? `${name.slice(0, 60)}…` : name));
  return some(quoted, most);
}
