// Pieces of messages.
import { some } from "@surgkit/base/internal";

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** The first few, in quotes. */
export function listed(names: Iterable<string>, most = 5): string {
  const quoted = [...names].map((name) => JSON.stringify(name.length > 60 ? `${name.slice(0, 60)}…` : name));
  return some(quoted, most);
}
