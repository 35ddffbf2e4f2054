import { distinct } from "@surgkit/base/internal";
import { fromData } from "./data.js";

/** For each part of speech, the regular endings and what replaces them in a base form. */
const ENDINGS = {
  noun: {
    s: [""],
    ses: ["s"],
    ves: ["f"],
    xes: ["x"],
    zes: ["z"],
    ches: ["ch"],
    shes: ["sh"],
    men: ["man"],
    ies: ["y"],
  },
  verb: { s: [""], ies: ["y"], es: ["e", ""], ed: ["e", ""], ing: ["e", ""] },
  adj: { er: ["", "e"], est: ["", "e"] },
  adv: {},
};

/** Each line is words with spaces between them: a synset's lemmas, or an irregular form and then its base forms. */
type StoredPart = Record<"synsets" | "exceptions", string[]>;

/** The single words in lower case that share a synset with any base form of a word, which is itself in lower case. */
export type Thesaurus = (word: string) => string[];

function indexPart({ synsets, exceptions }: StoredPart, endings: Record<string, string[]>): Thesaurus {
  const lemmasOf = new Map<string, string>();
  for (const synset of synsets)
    for (const lemma of synset.toLowerCase().split(" ")) lemmasOf.set(lemma, `${lemmasOf.get(lemma) ?? ""} ${synset}`);
  const irregular = new Map(exceptions.map((line) => line.split(" ")).map(([form, ...bases]) => [form, bases]));
  const rules = Object.entries(endings);
  const regular = (word: string): string[] =>
    rules.flatMap(([ending, bases]) =>
      word.endsWith(ending) ? bases.map((base) => word.slice(0, -ending.length) + base) : [],
    );
  return (word) =>
    [word, ...(irregular.get(word) ?? regular(word))]
      .flatMap((form) => lemmasOf.get(form)?.slice(1).split(" ") ?? [])
      .filter((lemma) => !/[A-Z_]/.test(lemma));
}

export const loadWordNet = fromData("wordnet-3.0", (parts: Record<string, StoredPart>): Thesaurus => {
  const lookups = Object.entries(ENDINGS).map(([part, endings]) => indexPart(parts[part]!, endings));
  return (word) => distinct(lookups.flatMap((lookup) => lookup(word)));
});
