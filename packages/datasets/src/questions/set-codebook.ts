import { isDeepStrictEqual } from "node:util";
import { distinct, invalidArgument } from "@surgkit/base/internal";
import { CVS_FINDINGS } from "../hospital/cvs.js";
import type { Finding } from "../records/codebook.js";
import type { Dataset } from "../records/record.js";
import { plainName, synonymsOf, term } from "./phrases.js";

/** The tasks that have templates of their own, and need no codebook. */
export const CLASS_TASKS = new Map([
  ["instrument", { title: "instruments", definition: "The instruments that appear." }],
  ["verb", { title: "actions", definition: "What the instruments are doing." }],
  ["target", { title: "targets", definition: "What an instrument acts on." }],
  ["object", { title: "anatomical structures", definition: "The structures that can be identified." }],
  ["phase", { title: "phase", definition: "The phase of the operation." }],
]);

/** A finding needs two values, and a dataset may have used one. */
const OTHER = "other";

function classFinding(name: string, datasets: readonly Dataset[]): Finding {
  const classes = datasets.flatMap((dataset) => dataset.classes[name] ?? []).map(plainName);
  const scale = distinct(classes).filter((value) => !value.startsWith("null "));
  if (scale.length < 2) scale.push(OTHER);
  const synonyms = scale.map((value) => [value, synonymsOf(value).filter((word) => !scale.includes(word))] as const);
  return {
    name,
    ...CLASS_TASKS.get(name)!,
    kind: "other",
    scale,
    multiple: name !== "phase",
    synonyms: Object.fromEntries(synonyms.filter(([, words]) => words.length > 0)),
    blankMeansAbsent: false,
  };
}

const instrumentFinding = (name: string): Finding => ({
  name,
  title: term(name),
  definition: `Whether the ${term(name)} can be seen in any frame.`,
  kind: "other",
  scale: ["absent", "present"],
  blankMeansAbsent: false,
});

/** A finding for each name that labels use, so that the verbalizer can score the set with nothing else. */
export function findingsFor(
  used: Iterable<string>,
  datasets: readonly Dataset[],
  given: readonly Finding[],
): Finding[] {
  return [...used].map((name) => {
    const own = given.filter((finding) => finding.name === name);
    if (own.some((finding) => !isDeepStrictEqual(finding.scale, own[0]!.scale))) {
      throw invalidArgument(`Two datasets give the finding "${name}" different scales. Give both one codebook.`);
    }
    if (own[0]) return own[0];
    if (CLASS_TASKS.has(name)) return classFinding(name, datasets);
    return CVS_FINDINGS.find((finding) => finding.name === name) ?? instrumentFinding(name);
  });
}
