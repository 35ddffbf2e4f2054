// People type the names of tasks and classes, and those are the only words that go with a copy.
import { resolve, sep } from "node:path";
import { distinct } from "@surgkit/base/internal";
import type { NamedRecording } from "../indexing/find-recordings.js";
import type { KnownOperations } from "../operations/known.js";

const MONTH = String.raw`(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?`;
/** A year, a date, a long number, a title or an address. */
const TELLING = new RegExp(
  [
    String.raw`(?<!\d)(19|20)\d\d(?!\d)`,
    String.raw`\d{1,2}[-/.]\d{1,2}[-/.]\d{2}`,
    String.raw`\d{5}`,
    String.raw`\d(st|nd|rd|th)?[-/. ]*${MONTH}(?![a-z])|(?<![a-z])${MONTH}[-/. ]*\d`,
    String.raw`(?<![a-z])(dr|mr|mrs|prof)[._ ]+\p{L}`,
    String.raw`\w@\w`,
  ].join("|"),
  "iu",
);

const ABOUT_PEOPLE =
  /patient|surgeon|annotat|assistant|nurse|an(a)?esthetist|operator|resident|trainee|rater|reviewer|hospital|name/i;
/** Tasks whose classes are free text, people or dates. */
const NO_TASK =
  /^(comments?|notes?|remarks?|description|(free ?)?text|dates?|(patient|surgeon|annotator|assistant|nurse)s?( ?(id|name))?|names?|mrn)$/i;

/** Files are often named for what they show. A word of a file's name that starts so says nothing of the patient. */
const CLINICAL = new RegExp(
  `^(${[
    "phase|steps?$|instrument|tools?$|event|action|label(s|l?ed)?$|class|tasks?$|cases?$|video|surg(ery|ical|eon)|operat|the$|and$|with$|left$|right$|out$|outside|inside|body",
    "prepar|access|port$|trocar|expos|dissect|clip|cut$|cutting|packag|clean|coagul|retract|extract|sutur|stapl|clos(e|ure|ing)$|idle",
    "mobili|divi(de|sion)|resect|anastom|irrigat|suction|inspect|bleed|smoke|adhesi|ligat|incis|h(a)?emosta|leak(s|age)?$|zoom|critical|view$|safety",
    "grasper|bipolar|hook$|scissors|specimen|bag$|needle|forceps|drain|mesh$|camera|lap$|laparo|robot(ic)?$|chole",
    "calot|triangle|gallbladder|cystic|duct$|artery|liver$|hernia|append|colon(ic|oscopy)?$|rect(um|al)|stomach|gastr|uter|bladder|kidney|prostat",
  ].join("|")})`,
);

/** Without accents or case, since a file's name and a table may spell one name differently. */
const wordsIn = (text: string): string[] =>
  text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .toLowerCase()
    .match(/\p{L}+/gu) ?? [];

/** Scripts without spaces have short names, which must be looked for inside longer words. */
const isLatin = (word: string): boolean => /^\p{Script=Latin}+$/u.test(word);

export const isFreeText = (task: string): boolean => NO_TASK.test(task.replaceAll("_", " ").trim());

/** Makes a test of whether a name holds a date, or a word from the study's names of people, operations and files. */
export function tellingTest(
  { operations }: KnownOperations,
  recordings: readonly NamedRecording[],
  others: readonly string[] = [],
): (name: string) => boolean {
  const people = operations.flatMap(({ patient = "", surgeon = "", details }) => [
    // Each comes after its site.
    ...[patient, surgeon].map((id) => id.slice(id.indexOf("/") + 1)),
    ...Object.entries(details).flatMap(([column, value]) => (ABOUT_PEOPLE.test(column) ? value : [])),
  ]);
  people.push(...others);
  const files = [
    ...operations.map(({ name }) => name),
    ...recordings.flatMap(({ name, path }) => [name, ...resolve(path).split(sep).slice(-3)]),
  ];
  const words = distinct([
    ...people.flatMap(wordsIn),
    ...files.flatMap(wordsIn).filter((word) => !CLINICAL.test(word)),
  ]);
  const whole = new Set([
    ...words.filter((word) => word.length >= 3),
    // Such as Li and Ng.
    ...people.flatMap(wordsIn).filter((word) => word.length === 2),
  ]);
  const parts = words.filter((word) => word.length >= (isLatin(word) ? 5 : 2));
  return (name) =>
    TELLING.test(name.normalize("NFKC")) ||
    wordsIn(name).some(
      (word) => whole.has(word) || (!CLINICAL.test(word) && parts.some((part) => word.includes(part))),
    );
}
