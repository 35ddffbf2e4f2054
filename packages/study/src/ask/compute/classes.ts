// Which classes held, in what order, and which of them most or least.
import { distinct, groupBy } from "@surgkit/base/internal";
import { list, plainName } from "@surgkit/datasets/internal";
import { sequenceOf, type Segment } from "@surgkit/timeline/format";
import { byStart, intersect, secondsIn, spansOf, unite, within } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import { capitalised } from "../../cohort/words.js";
import type { Evidence } from "../answer.js";
import type { Ranking } from "../query.js";
import {
  classInWords,
  clock,
  isEvent,
  isInstrument,
  lengthInWords,
  pluralOf,
  saysAbsent,
  spansInWords,
  timesInWords,
} from "../words.js";
import { Unsettled, type Facts } from "./facts.js";
import type { Asking } from "./measures.js";
import { clauseOf, rankedInWords, rankingInWords, stateOf, termInWords, where } from "./phrases.js";
import { cite, citeWatched, rounded, type Result } from "./result.js";

const citeSegments = (task: string, segments: readonly Segment[]): Evidence[] =>
  [...stretchesByClass(segments)].flatMap(([label, spans]) => cite(spans, [{ task, label }]));

/** In order of first appearance. */
function stretchesByClass(segments: readonly Segment[]): Map<string, Span[]> {
  return new Map([...groupBy(segments, ({ label }) => label)].map(([label, own]) => [label, unite(spansOf(own))]));
}

const nothingHeld = (facts: Facts, task: string, scope: Span[], query: Asking<"classes" | "ranking">): Result => ({
  value: query.ask === "ranking" ? null : query.as === "count" || query.as === "stretches" ? 0 : [],
  text: `${capitalised(clauseOf({ terms: [{ task }] }, "not"))}${where(query.within)}.`,
  evidence: citeWatched(facts, [{ task }], scope),
});

function absentClasses(facts: Facts, query: Asking<"classes">, scope: Span[], held: readonly Segment[]): Result {
  const { task, as } = query;
  const { classes, multiLabel } = facts.classesOf(task);
  const { segments, offered = classes } = facts.known(task);
  // "Which phases had no hook?" is about the phases that took place.
  const isOfOwn = !multiLabel && query.within.some(({ part }) => part === "during");
  const present = new Set(held.map(({ label }) => label));
  const candidates = isOfOwn
    ? distinct(segments.map(({ label }) => label))
    : classes.filter((own) => offered.includes(own));
  const labels = candidates.filter(
    (label) => !present.has(label) && !saysAbsent(task, label) && label !== query.except,
  );
  const [state, scopes] = [stateOf(task), where(query.within)];
  const text =
    labels.length === 0
      ? `Every ${plainName(task)} that is tracked was ${state} at some time${scopes}.`
      : `Of the tracked ${pluralOf(task)}, these were not ${state}${scopes}: ${list(labels.map((label) => classInWords(task, label)))}.`;
  return { value: as === "count" ? labels.length : labels, text, evidence: citeWatched(facts, [{ task }], scope) };
}

/** As in `One phase was` or `3 phases were`. */
const countedSubject = (count: number, one: string, many: string): string =>
  count === 1 ? `One ${one} was` : `${count} ${many} were`;

const classAndTimes = (task: string, label: string, times: number): string =>
  `${classInWords(task, label)} (${timesInWords(times)})`;

function repeatedClasses(query: Asking<"classes">, held: readonly Segment[], times: Map<string, number>): Result {
  const { task, as } = query;
  const labels = [...times.keys()].filter((label) => times.get(label)! > 1);
  const items = labels.map((label) => classAndTimes(task, label, times.get(label)!));
  const state = `${stateOf(task)} more than once${where(query.within)}`;
  return {
    value: as === "count" ? labels.length : labels,
    text:
      labels.length === 0
        ? `No ${plainName(task)} was ${state}.`
        : `${countedSubject(labels.length, plainName(task), pluralOf(task))} ${state}: ${list(items)}.`,
    evidence: citeSegments(task, labels.length === 0 ? held : held.filter(({ label }) => labels.includes(label))),
  };
}

export function classes(facts: Facts, query: Asking<"classes">): Result {
  const { task, as, absent } = query;
  const { multiLabel } = facts.classesOf(task);
  const scope = facts.spansWithin(query.within);
  facts.dependOn([{ task }], scope);
  const isInstant = query.within.some(({ part }) => part === "instant");
  // "Which instruments were used with the hook?" does not ask about the hook.
  const given = query.within.flatMap((own) =>
    own.part === "during" && own.of.task === task && multiLabel ? own.of.label : [],
  );
  const all = (multiLabel ? facts.segmentsOf({ task }) : facts.known(task).segments).filter(
    ({ label }) => !given.includes(label) && label !== query.except,
  );
  const held = within(all, scope);
  if (absent) return absentClasses(facts, query, scope, within(facts.known(task).segments, scope));
  if (held.length === 0) {
    const result = nothingHeld(facts, task, scope, query);
    return given.length > 0 ? { ...result, text: result.text.replace(/^No /, "No other ") } : result;
  }
  facts.finite(unite(spansOf(held)));
  const stretches = stretchesByClass(held);
  if (query.repeated || as === "stretches") {
    const times = new Map([...stretches].map(([label, spans]) => [label, facts.joined(spans, [{ task }]).length]));
    if (query.repeated) return repeatedClasses(query, held, times);
    const value = [...times.values()].reduce((sum, own) => sum + own);
    const items = [...times].map(([label, own]) => classAndTimes(task, label, own));
    const text = `${countedSubject(value, plainName(task), pluralOf(task))} labelled`;
    return { value, text: `${text}${where(query.within)}: ${list(items)}.`, evidence: citeSegments(task, held) };
  }
  const labels = as === "sequence" && !multiLabel ? sequenceOf(held) : [...stretches.keys()];
  const value =
    as === "count" ? labels.length : as === "one" && !multiLabel && labels.length === 1 ? labels[0]! : labels;
  const [scopes, name] = [where(query.within), (label: string): string => classInWords(task, label)];
  if (isInstant) {
    const holding = all.filter(({ span }) => intersect([span], scope).length > 0);
    const clause = clauseOf({ terms: labels.map((label) => ({ task, label })), together: true }).replace(
      / at once$/,
      "",
    );
    return { value, text: `${capitalised(clause)}${scopes}.`, evidence: citeSegments(task, holding) };
  }
  const evidence = citeSegments(task, held);
  if (as === "sequence") {
    const starts = multiLabel
      ? [...stretches.values()].map(([first]) => first!.from)
      : held.filter((own, i) => own.label !== held[i - 1]?.label).map(({ span }) => span.from);
    const items = labels.map((label, i) => `${name(label)} (${clock(starts[i]!)})`);
    return {
      value,
      text: `The ${pluralOf(task)}${scopes} ${scopes ? "came" : multiLabel ? "first appeared" : "began"} in this order: ${list(items)}.`,
      evidence,
    };
  }
  const items = [...stretches].map(([label, spans]) => `${name(label)} (${lengthInWords(secondsIn(spans))})`);
  // Three ratings of bleeding are not three bleedings.
  const isRated = !multiLabel && facts.classesOf(task).classes.some((label) => saysAbsent(task, label));
  const noun = isEvent(task) ? "kind" : isRated ? "value" : undefined;
  const [one, many] = noun
    ? [`${noun} of ${plainName(task)}`, `${noun}s of ${plainName(task)}`]
    : [plainName(task), pluralOf(task)];
  const subject = countedSubject(labels.length, one, many);
  return { value, text: `${subject} ${stateOf(task)}${scopes}: ${list(items)}.`, evidence };
}

/** The lowest score comes first. */
const SCORES: Record<Ranking, (spans: Span[]) => number> = {
  longest: (spans) => -rounded(secondsIn(spans)),
  shortest: (spans) => rounded(secondsIn(spans)),
  "most-often": (spans) => -spans.length,
  "least-often": (spans) => spans.length,
  first: (spans) => spans[0]!.from,
  last: (spans) => -spans.at(-1)!.to,
};

export function ranking(facts: Facts, query: Asking<"ranking">): Result {
  const { task, ranking: by, place = 1, among } = query;
  const { multiLabel } = facts.classesOf(task);
  const scope = facts.spansWithin(query.within);
  const held = within(facts.segmentsOf({ task }), scope).filter(
    ({ label }) => among?.includes(label) ?? label !== query.except,
  );
  const isByTime = by === "first" || by === "last";
  const stretches = stretchesByClass(held);
  for (const label of among ?? []) if (!stretches.has(label) && !isByTime) stretches.set(label, []);
  // A phase that returns takes another place in the order.
  const entries: [string, Span[]][] =
    isByTime && !multiLabel
      ? held
          .filter((own, i) => own.label !== held[by === "first" ? i - 1 : i + 1]?.label)
          .map(({ label, span }) => [label, [span]])
      : [...stretches];
  const counted = (spans: Span[]): Span[] => (by.endsWith("often") ? facts.joined(spans, [{ task }]) : spans);
  const ranked = entries
    .map(([label, spans]) => ({ label, spans: facts.finite(spans), score: SCORES[by](counted(spans)) }))
    .sort((a, b) => a.score - b.score);
  const score = ranked[place - 1]?.score;
  const deciding =
    !isByTime || score === undefined
      ? facts.whole
      : by === "first"
        ? { from: 0, to: score + 1 }
        : { from: -score - 1, to: Infinity };
  facts.dependOn(among?.map((label) => ({ task, label })) ?? [{ task }], intersect(scope, [deciding]));
  if (held.length === 0 && among)
    throw new Unsettled(
      `${capitalised(clauseOf({ terms: among.map((label) => ({ task, label })) }, "never"))}${where(query.within)}.`,
    );
  if (held.length === 0) return nothingHeld(facts, task, scope, query);
  if (score === undefined)
    throw new Unsettled(`There is no ${rankingInWords(by, place)} ${plainName(task)}${where(query.within)}.`);

  const best = ranked.filter((own) => own.score === score);
  const detail = ({ label, spans }: (typeof ranked)[number]): string => {
    if (spans.length === 0) return `${classInWords(task, label)} (never)`;
    const amount = by.endsWith("often") ? timesInWords(counted(spans).length) : lengthInWords(secondsIn(spans));
    const time = by === "first" ? `from ${clock(spans[0]!.from)}` : `until ${clock(spans.at(-1)!.to)}`;
    return `${classInWords(task, label)} (${isByTime ? time : amount})`;
  };
  const others = ranked.filter((own) => among && !best.some(({ label }) => label === own.label));
  const against =
    others.length > 0 ? `, against ${list(distinct(others.map(detail)).slice(0, among!.length - 1))}` : "";
  const names = `${best.length > 1 ? "a tie of " : ""}${list(best.map(detail))}${against}`;
  const choices = among ? "Of those, " : /shortest|least/.test(by) ? "Of those that occur, " : "";
  const text = capitalised(`${choices}${rankedInWords(task, by, place)}${where(query.within)} was ${names}.`);
  const evidence = best.flatMap(({ label, spans }) =>
    cite(isByTime ? [spans.at(by === "first" ? 0 : -1)!] : spans, [{ task, label }]),
  );
  return {
    value: best.length === 1 ? best[0]!.label : best.map(({ label }) => label),
    text,
    evidence: evidence.length > 0 ? evidence : citeWatched(facts, [{ task }], scope),
  };
}

export function neighbour(facts: Facts, query: Asking<"neighbour">): Result {
  const { side, of } = query;
  const [task, isAfter] = [of.task!, side === "after"];
  const { multiLabel } = facts.classesOf(task);
  const scope = facts.spansWithin(query.within);
  facts.occurring(of);
  const own = facts.finite(intersect(facts.turnsOf(of), scope));
  if (own.length === 0)
    throw new Unsettled(`${capitalised(clauseOf({ terms: [of] }, "never"))}${where(query.within)}.`);
  const others = within(facts.segmentsOf({ task }), scope).filter(({ label }) => label !== of.label);
  // An instrument comes and goes, so only its first and last sight count.
  const edges = (multiLabel ? [own.at(isAfter ? -1 : 0)!] : own).map(({ from, to }) => (isAfter ? to : from));
  // Looking back is looking ahead with time reversed, and one pass serves all the edges.
  const sign = isAfter ? 1 : -1;
  const byTime = groupBy(others, ({ span }) => (isAfter ? span.from : -span.to));
  const times = [...byTime.keys()].sort((a, b) => a - b);
  const [found, reaches]: [Segment[], Span[]] = [[], []];
  let next = 0;
  for (const edge of isAfter ? edges : edges.toReversed()) {
    while (next < times.length && times[next]! < sign * edge) next++;
    const reached = sign * (times[next] ?? Infinity);
    reaches.push({ from: Math.min(edge, reached) - 1, to: Math.max(edge, reached) + 1 });
    found.push(...(byTime.get(times[next]!) ?? []));
  }
  found.sort(byStart);
  facts.dependOn([{ task }], intersect(reaches, scope));
  facts.dependOn([of], scope);
  const name = termInWords(of);
  const edge = isInstrument(task) ? `${isAfter ? "last" : "first"} sight` : isAfter ? "last end" : "first start";
  const anchor = multiLabel ? `the ${edge} of ${name} at ${clock(edges[0]!)}` : name;
  if (found.length === 0) {
    const text = `No other ${plainName(task)} ${multiLabel ? (isAfter ? "appeared" : "ended") : "came"} ${side} ${anchor}${where(query.within)}.`;
    return { value: null, text, evidence: cite(intersect([own.at(isAfter ? -1 : 0)!], facts.spansOf(of)), [of]) };
  }
  const stretches = stretchesByClass(found);
  const items = [...stretches].map(([label, spans]) => `${classInWords(task, label)} (${spansInWords(spans)})`);
  const returns = edges.length > 1 ? `, which took place ${timesInWords(edges.length)},` : "";
  // Others may have been there all along, and much time may lie between.
  const text = multiLabel
    ? `The ${isAfter ? "next" : "last"} other ${plainName(task)} to ${isAfter ? "appear" : "end"} ${side} ${anchor}${where(query.within)} was ${list(items)}.`
    : `Directly ${side} ${anchor}${returns}${where(query.within)} came ${list(items)}.`;
  const labels = [...stretches.keys()];
  return { value: labels.length === 1 ? labels[0]! : labels, text, evidence: citeSegments(task, found) };
}
