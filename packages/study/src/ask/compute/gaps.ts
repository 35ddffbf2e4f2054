// The unlabelled or excluded time that could change a result.
import { isDeepStrictEqual } from "node:util";
import { groupBy } from "@surgkit/base/internal";
import { byStart, intersect, secondsIn, spansOf, unite, within, without } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import type { Query } from "../query.js";
import { clock, pluralOf, spansInWords } from "../words.js";
import { evaluate } from "./evaluate.js";
import { Facts, INSTANT, Unsettled, type Dependence } from "./facts.js";
import type { Result } from "./result.js";

/** Labels are rounded to the second, so a few holes of that size, or one at the end, are no gaps. */
const ROUNDING = { seconds: 1, share: 0.01 };

export const dependedOn = (dependences: readonly Dependence[]): Span[] =>
  unite(dependences.flatMap(({ spans }) => spans));

/** All of each span that has a part in `parts`: a second of an exclusion or a doubt is not what a person must look at. */
export const touched = (spans: readonly Span[], parts: readonly Span[]): Span[] =>
  unite(
    within(
      spans.map((span) => ({ span, whole: span })),
      parts,
    ).map(({ whole }) => whole),
  );

const timeInWords = (spans: readonly Span[]): string =>
  spans.length === 1 && secondsIn(spans) < 2 * INSTANT ? `at ${clock(spans[0]!.from)}` : `from ${spansInWords(spans)}`;

/** Whether it cites a class as the first or last of something, which only the time beyond that could change. */
function isAtEdge(query: Query, { value }: Result): boolean {
  const isRanked = query.ask === "ranking" && (query.ranking === "first" || query.ranking === "last");
  return value !== null && query.within.length === 0 && (isRanked || (query.ask === "time" && !query.what.absent));
}

/** Sentences on the time that could change the result. If that is most of what it depends on, there is no result. */
export function gapsInWords(facts: Facts, query: Query, result: Result): string[] {
  const { operation, whole } = facts;
  const [hidden, sentences]: [Span[], string[]] = [[], []];
  for (const [task, dependences] of groupBy(facts.dependences, (own) => own.task)) {
    const { covered } = facts.known(task);
    const needed = dependedOn(dependences);
    const excluded = intersect(needed, operation.excluded);
    // Past the end of all labels, the operation may simply be over.
    const holes = without(without(needed, covered), excluded).filter(({ to }) => Number.isFinite(to));
    const slivers = holes.filter(({ from, to }) => to - from <= ROUNDING.seconds);
    const isRounding = secondsIn(slivers) < ROUNDING.share * secondsIn(needed);
    const isAtEnd = (own: Span): boolean => own.to === whole.to && secondsIn([own]) < secondsIn(needed);
    const unlabelled = holes.filter((own) => secondsIn([own]) > ROUNDING.seconds || !(isRounding || isAtEnd(own)));
    const missing = `The ${pluralOf(task)} are not known ${timeInWords(unlabelled)}`;
    // Labels seldom begin at 0:00, and "when did access start?" depends on little but the time before they do.
    const isMostlyLabelled = 2 * secondsIn(intersect(covered, [whole])) > whole.to;
    const counted = isMostlyLabelled && isAtEdge(query, result) ? excluded : [...excluded, ...unlabelled];
    if (2 * secondsIn(counted) > secondsIn(needed) || secondsIn(excluded) === Infinity) {
      const causes = [
        excluded.length > 0 && `The footage ${timeInWords(excluded)} is excluded.`,
        unlabelled.length > 0 && `${missing}. Label that time, or ask about another.`,
      ];
      throw new Unsettled(`Too little is known of the time that decides it. ${causes.filter(Boolean).join(" ")}`);
    }
    hidden.push(...excluded);
    if (unlabelled.length > 0) sentences.push(`${missing}, and that unlabelled time could change this.`);
  }
  const exclusion = `The footage from ${spansInWords(touched(operation.excluded, unite(hidden)))} is excluded, and could change this.`;
  return hidden.length > 0 ? [...sentences, exclusion] : sentences;
}

/** A class may well go on through a gap that interrupts it, or into an exclusion beside it. A verdict must hold then too. */
export function checkBridged(facts: Facts, query: Query, { value }: Result, gaps: readonly string[]): void {
  const isVerdict =
    query.ask === "ranking" ? /longest|shortest/.test(query.ranking) : /comparison|duration|order/.test(query.ask);
  if (!isVerdict || typeof value === "number") return;
  const tasks = Object.entries(facts.operation.tasks).map(([task, known]) => {
    const segments = [...groupBy(known.segments, ({ label }) => label).values()].flatMap((own) => {
      const spans = facts.joined(unite(spansOf(own)), [{ task }]);
      return unite([...spans, ...facts.excludedBeside(spans)]).map((span) => ({ ...own[0]!, span }));
    });
    return [task, { ...known, segments: segments.sort(byStart) }] as const;
  });
  const bridged = new Facts({ ...facts.operation, tasks: Object.fromEntries(tasks) }, facts.tasks);
  if (!isDeepStrictEqual(evaluate(bridged, query).value, value))
    throw new Unsettled(`It turns on time that is not known. ${gaps.join(" ")}`);
}
