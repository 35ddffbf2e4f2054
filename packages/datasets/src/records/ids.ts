// Ids that are spelt in several ways, or may be.
import { distinct, groupBy, idKey, idParts, some } from "@surgkit/base/internal";
import { quoted } from "../tables/cells.js";

/** Whether `whole` is `divided` with some of its words or numbers run together. */
function runsTogether(whole: readonly string[], divided: readonly string[]): boolean {
  let next = 0;
  return whole.every((part) => {
    let joined = "";
    while (joined.length < part.length && next < divided.length) joined += divided[next++]!;
    return joined === part;
  });
}

const PLAIN: Record<string, string> = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ı: "i" };
const SPELT_OUT: Record<string, string> = { ...PLAIN, ä: "ae", ö: "oe", ü: "ue", ø: "oe", å: "aa" };

/** A word as it is typed where there are no accents. */
const unaccented = (word: string, letters: Record<string, string>): string =>
  word
    .replace(/\P{ASCII}/gu, (letter) => letters[letter] ?? letter)
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "");

/**
 * Pairs that `idKey` keeps apart, although one may be the other with a separator or an accent left out: `943 476 5919`
 * and `9434765919`, or `Müller`, `Muller` and `Mueller`.
 */
function possiblyEqualIds(ids: Iterable<string>): [string, string][] {
  const unique = distinct(ids);
  const pairs = [PLAIN, SPELT_OUT].flatMap((letters) => {
    const parsed = unique.map((id) => ({ id, parts: idParts(id).map((part) => unaccented(part, letters)) }));
    return [...groupBy(parsed, ({ parts }) => parts.join("")).values()].flatMap((alike) =>
      alike
        .sort((a, b) => a.parts.length - b.parts.length)
        .flatMap((a, i) =>
          alike
            .slice(i + 1)
            .filter((b) => idKey(a.id) !== idKey(b.id) && runsTogether(a.parts, b.parts))
            .map((b): [string, string] => [a.id, b.id]),
        ),
    );
  });
  return [...new Map(pairs.map((pair) => [pair.join("\0"), pair])).values()];
}

/** Each list of spellings, as a message gives them. */
const listSpellings = (groups: readonly (readonly string[])[]): string =>
  some(groups.map((spellings) => spellings.map(quoted).join(" and ")));

/** The warning about `possiblyEqualIds`, if there are any. `kind` is a plural, such as `patients`. */
export function describeDoubts(kind: string, ids: Iterable<string>): string[] {
  const pairs = possiblyEqualIds(ids);
  if (pairs.length === 0) return [];
  return [`These ${kind} count as two, but may be one: ${listSpellings(pairs)}. If they are, spell them alike.`];
}

/** A warning, if any of `names` has several spellings. `sentence` is given a list of those. */
export function describeVariants(names: Iterable<string>, sentence: (list: string) => string, keyOf = idKey): string[] {
  const variants = [...groupBy(distinct(names), keyOf).values()].filter(({ length }) => length > 1);
  return variants.length > 0 ? [sentence(listSpellings(variants))] : [];
}
