// Porter's stemmer (1980), with the changes of NLTK's default mode, which no npm package has.

const IRREGULAR = new Map([
  ...Object.entries({ skies: "sky", dying: "die", lying: "lie", tying: "tie" }),
  ...["inning", "outing", "canning"].flatMap((word) => [[word, word] as const, [`${word}s`, word] as const]),
  ...["sky", "news", "howe", "proceed", "exceed", "succeed"].map((word) => [word, word] as const),
]);

/** Reads `suffix>replacement` pairs. The first suffix that a word has decides, whether or not its rule then applies. */
function suffixRules(list: string): { suffix: string; replacement: string }[] {
  return list.split(/\s+/).map((rule) => {
    const [suffix = "", replacement = ""] = rule.split(">");
    return { suffix, replacement };
  });
}

const DOUBLE_SUFFIXES = suffixRules(`ational>ate tional>tion enci>ence anci>ance izer>ize bli>ble entli>ent eli>e
  ousli>ous ization>ize ation>ate ator>ate alism>al iveness>ive fulness>ful ousness>ous aliti>al iviti>ive biliti>ble
  fulli>ful`);
const DERIVATIONS = suffixRules("icate>ic ative alize>al iciti>ic ical>ic ful ness");
const LAST_SUFFIXES = suffixRules("al ance ence er ic able ible ant ement ment ent ou ism ate iti ous ive ize");

/** A `c` for each consonant and a `v` for each vowel. The letter y is a vowel after a consonant. */
function shape(word: string): string {
  let last = "v";
  return Array.from(word, (letter) => {
    return (last = "aeiou".includes(letter) || (letter === "y" && last === "c") ? "v" : "c");
  }).join("");
}

/** Porter's m. */
function measure(stem: string): number {
  return shape(stem).split("vc").length - 1;
}

function endsInShortSyllable(stem: string): boolean {
  return shape(stem) === "vc" || (shape(stem).endsWith("cvc") && !/[wxy]$/.test(stem));
}

function replaceSuffix(word: string, rules: ReturnType<typeof suffixRules>, leastMeasure: number): string {
  const rule = rules.find(({ suffix }) => word.endsWith(suffix));
  if (!rule) return word;
  const stem = word.slice(0, -rule.suffix.length);
  return measure(stem) >= leastMeasure ? stem + rule.replacement : word;
}

function dropPlural(word: string): string {
  if (/(?:ss|i)es$/.test(word) && !/^.ies$/u.test(word)) return word.slice(0, -2);
  return /(?<!s)s$/.test(word) ? word.slice(0, -1) : word;
}

function dropTense(word: string): string {
  if (word.endsWith("ied")) return word.slice(0, word.length === 4 ? -1 : -2);
  if (word.endsWith("eed")) return measure(word.slice(0, -3)) > 0 ? word.slice(0, -1) : word;
  const stem = word.replace(/(?:ed|ing)$/, "");
  if (stem === word || !shape(stem).includes("v")) return word;
  if (/(?:at|bl|iz)$/.test(stem)) return `${stem}e`;
  if (stem.at(-1) === stem.at(-2) && shape(stem).endsWith("c")) return /[lsz]$/.test(stem) ? stem : stem.slice(0, -1);
  return measure(stem) === 1 && endsInShortSyllable(stem) ? `${stem}e` : stem;
}

function turnFinalY(word: string): string {
  return word.endsWith("y") && /.c.$/.test(shape(word)) ? `${word.slice(0, -1)}i` : word;
}

function shortenDoubleSuffix(word: string): string {
  if (word.endsWith("logi")) return measure(word.slice(0, -3)) > 0 ? word.slice(0, -1) : word;
  const adjective = word.endsWith("alli") && measure(word.slice(0, -4)) > 0 ? word.slice(0, -2) : word;
  return replaceSuffix(adjective, DOUBLE_SUFFIXES, 1);
}

function dropLastSuffix(word: string): string {
  return replaceSuffix(word, /[st]ion$/.test(word) ? [{ suffix: "ion", replacement: "" }] : LAST_SUFFIXES, 2);
}

function dropFinalE(word: string): string {
  if (!word.endsWith("e")) return word;
  const stem = word.slice(0, -1);
  return measure(stem) > (endsInShortSyllable(stem) ? 1 : 0) ? stem : word;
}

/** The stem of a word in lower case. */
export function porterStem(word: string): string {
  const irregular = IRREGULAR.get(word);
  if (irregular !== undefined || word.length <= 2) return irregular ?? word;
  const uninflected = turnFinalY(dropTense(dropPlural(word)));
  const stem = dropFinalE(dropLastSuffix(replaceSuffix(shortenDoubleSuffix(uninflected), DERIVATIONS, 1)));
  return stem.endsWith("ll") && measure(stem.slice(0, -1)) > 1 ? stem.slice(0, -1) : stem;
}
