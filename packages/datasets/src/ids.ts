// Ids that are spelt in several ways, or may be.
import { groupBy, idKey, idParts, some } from "@surgkit/base/internal";
import { quoted } from "./tables/cells.js";

export { idKey };

/** Whether `whole` is `divided` with some of its words or numbers run together. */
function runsTogether(whole: readonly string[], divided: readonly string[]): boolean {
  let next = 0;
  return whole.every((part) => {
    let joined = "";
    while (joined.length < part.length && next < divided.length) joined += divided[next++]!;
    return joined === part;
  });
}

/** Pairs that `idKey` keeps apart, although one may be the other with a separator left out: `943 476 5919` and `9434765919`. */
export function doubtfulIds(ids: Iterable<string>): [string, string][] {
  const parsed = [...new Set(ids)].map((id) => ({ id, parts: idParts(id) }));
  return [...groupBy(parsed, ({ parts }) => parts.join("")).values()].flatMap((alike) =>
    alike.flatMap((a) =>
      alike
        .filter((b) => a.parts.length < b.parts.length && runsTogether(a.parts, b.parts))
        .map((b): [string, string] => [a.id, b.id]),
    ),
  );
}

/** Each list of spellings, as a message gives them. */
export const listSpellings = (groups: readonly (readonly string[])[]): string =>
  some(groups.map((spellings) => spellings.map(quoted).join(" and ")));

/** The warning about `doubtfulIds`, if there are any. `kind` is a plural, such as `patients`. */
export function describeDoubts(kind: string, ids: Iterable<string>): string[] {
  const doubts = doubtfulIds(ids);
  if (doubts.length === 0) return [];
  return [`These ${kind} count as two, but may be one: ${listSpellings(doubts)}. If they are, spell them alike.`];
}

/** The spellings of each id that has several. */
export const twinIds = (ids: Iterable<string>): string[][] =>
  [...groupBy([...new Set(ids)], idKey).values()].filter(({ length }) => length > 1);
