// Whether, when, how long and how often something held.
import { intersect, secondsIn } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import { capitalised } from "../../cohort/words.js";
import type { Bound, Condition, Query, Term } from "../query.js";
import { clock, isStage, lengthInWords, ordinal, spanInWords, spansInWords, timesInWords } from "../words.js";
import { stretchOf, Unsettled, type Facts } from "./facts.js";
import { clauseOf, instantInWords, stretchInWords, termInWords, where } from "./phrases.js";
import { cite, citeWatched, rounded, type Result } from "./result.js";

export type Asking<Kind extends Query["ask"]> = Extract<Query, { ask: Kind }>;

const isInstant = ({ within }: Query): boolean => within.some(({ part }) => part === "instant");

const isPlainPhase = ({ what: { terms, absent }, within }: Asking<"time" | "duration">): boolean =>
  terms.length === 1 && !absent && within.length === 0 && isStage(terms[0]!.task ?? "");

/** A condition within a query's scopes. */
class Occurrences {
  readonly scope: Span[];
  readonly spans: Span[];

  constructor(
    private readonly facts: Facts,
    private readonly query: Query,
    private readonly what: Condition,
  ) {
    this.scope = facts.spansWithin(query.within);
    this.spans = intersect(facts.spansWhere(what), this.scope);
  }

  /** Without spans, on the whole scope. */
  dependOn(spans: readonly Span[] = this.scope): this {
    this.facts.dependOn(this.what.terms, intersect(spans, this.scope));
    return this;
  }

  clause(adverb?: Parameters<typeof clauseOf>[1]): string {
    return capitalised(clauseOf(this.what, adverb)) + where(this.query.within);
  }

  cite(spans: readonly Span[] = this.spans): Result["evidence"] {
    return cite(this.facts.finite([...spans]), this.what.absent ? [] : this.what.terms);
  }

  /** The result where it never held. */
  never(value: Result["value"]): Result {
    const evidence = citeWatched(this.facts, this.what.terms, this.scope);
    // A recording may begin after a phase, or end before one.
    const limit = this.query.within.length === 0 ? " in this recording" : "";
    return { value, text: `${this.clause(isInstant(this.query) ? "not" : "never")}${limit}.`, evidence };
  }

  /** As in `for 45 s, from 1:00 to 1:45`. */
  get extent(): string {
    const spans = this.facts.finite(this.spans);
    const [from, to] = [clock(spans[0]!.from), clock(spans.at(-1)!.to)];
    const when = spans.length > 1 ? `in ${spans.length} stretches between ${from} and ${to}` : `from ${from} to ${to}`;
    return `for ${lengthInWords(secondsIn(spans))}${spans.length > 1 ? " in all" : ""}, ${when}`;
  }
}

export const yesOrNo = (value: boolean, { text, evidence }: Omit<Result, "value">, isDenial = false): Result => {
  const opening = isDenial ? (value ? "That is so." : "That is not so.") : value ? "Yes." : "No.";
  return { value, text: `${opening} ${text}`, evidence };
};

function bounded(result: Result, bound: Bound | undefined): Result {
  if (!bound) return result;
  const excess = (result.value as number) - bound.value;
  const holds = { above: excess > 0, below: excess < 0, "at-least": excess >= 0, "at-most": excess <= 0 };
  return yesOrNo(bound.is === "exactly" ? excess === 0 : holds[bound.is], result);
}

export function presence(facts: Facts, query: Asking<"presence">): Result {
  const { what, each, denied = false } = query;
  const apart = what.terms.map((term) => ({ ...what, terms: [term] }));
  // To "the hook or the scissors?", a bare yes does not say which.
  const isChoice = !each && !what.together && !what.absent && apart.length > 1;
  const held = isChoice ? apart.filter((own) => new Occurrences(facts, query, own).spans.length > 0) : [];
  const results = (each ? apart : held.length > 0 ? held : [what]).map((condition): Result => {
    const found = new Occurrences(facts, query, condition);
    if (found.spans.length === 0) return found.dependOn().never(false);
    found.dependOn(found.spans);
    if (isInstant(query)) {
      // An instant is too short to play, so its whole stretch is cited.
      const holding = facts.spansWhere(condition).filter((own) => intersect([own], found.scope).length > 0);
      return { value: true, text: `${found.clause()}.`, evidence: found.cite(holding) };
    }
    // No total is given, since a gap could change that and cannot change the answer.
    const example = `${found.spans.length > 1 ? ", for instance" : ""} from ${spanInWords(stretchOf(found.spans, "longest")!)}`;
    return { value: true, text: `${found.clause()}${example}.`, evidence: found.cite() };
  });
  const [text, evidence] = [results.map((own) => own.text).join(" "), results.flatMap((own) => own.evidence)];
  if (results.every((own) => own.value)) facts.keepScopesTo(evidence);
  const value = results.every((own) => own.value !== denied);
  return yesOrNo(value, { text, evidence }, denied && !what.absent);
}

/** The operation itself is known only as far as its recording or its labels go. */
const theRecording = ({ operation }: Facts): string =>
  operation.duration === undefined ? "Going by where its labels or timelines end, the recording" : "The recording";

export function time(facts: Facts, query: Asking<"time">): Result {
  const { what, edge, stretch, since } = query;
  const found = new Occurrences(facts, query, what);
  const { spans } = found;
  const span = stretchOf(spans, stretch);
  found.dependOn([facts.deciding(spans, stretch, edge)]);
  if (spans.length === 0) return found.never(null);
  if (!span) {
    const text = `${found.clause()} only ${timesInWords(spans.length)}, so there is no ${ordinal(stretch as number)} time.`;
    return { value: null, text, evidence: found.cite() };
  }
  const [value, evidence] = [edge === "start" ? span.from : span.to, found.cite([span])];
  const [at, all] = [clock(value), spanInWords(span)];
  let text = `${found.clause()} from ${all}, in its ${stretchInWords(stretch)} stretch.`;
  if (what.terms[0]!.task === undefined) text = `${theRecording(facts)} runs from ${all}.`;
  else if (isPlainPhase(query) && spans.length === 1)
    text = `${capitalised(termInWords(what.terms[0]!))} ${edge === "start" ? "began" : "ended"} at ${at}. It ran from ${all}.`;
  else if (stretch === (edge === "start" ? 1 : -1))
    text = `${found.clause(edge === "start" ? "first" : "last")} at ${at}, in a stretch from ${all}.`;
  if (!since) return { value, text, evidence };
  const origin = facts.timeOf(since);
  const gap = rounded(Math.abs(value - origin));
  // The scope may have cut a stretch, which then has no edge there.
  if (gap === 0 && facts.spansWhere(what).some(({ from, to }) => from < origin && origin < to))
    throw new Unsettled(`${capitalised(clauseOf(what))} both before and after ${instantInWords(since)}.`);
  const side = value < origin ? "before" : "after";
  return {
    value: gap,
    text: `${text} So the answer is ${lengthInWords(gap)} ${side} ${instantInWords(since)}.`,
    evidence,
  };
}

function lengthOfOperation(facts: Facts, { within }: Query): Result {
  const spans = facts.finite(facts.spansWithin(within));
  const value = rounded(secondsIn(spans));
  const text =
    within.length > 0
      ? `The time${where(within)} is ${lengthInWords(value)}, from ${spansInWords(spans)}.`
      : `${theRecording(facts)} lasts ${lengthInWords(value)}.`;
  return { value, text, evidence: cite(spans) };
}

export function duration(facts: Facts, query: Asking<"duration">): Result {
  const { what, stretch, bound } = query;
  if (what.terms[0]!.task === undefined) return bounded(lengthOfOperation(facts, query), bound);
  const found = new Occurrences(facts, query, what);
  const spans = facts.finite(found.spans);
  found.dependOn(typeof stretch === "number" ? [facts.deciding(spans, stretch, "both")] : undefined);
  if (spans.length === 0) return bounded(found.never(0), bound);
  const total = rounded(secondsIn(spans));
  if (stretch === undefined || (spans.length === 1 && stretchOf(spans, stretch === "mean" ? 1 : stretch))) {
    const lasted = `${capitalised(termInWords(what.terms[0]!))} lasted ${found.extent.replace("for ", "")}.`;
    const text = isPlainPhase(query) ? lasted : `${found.clause()} ${found.extent}.`;
    return bounded({ value: total, text, evidence: found.cite() }, bound);
  }
  const opening = `${found.clause()} ${spans.length > 1 ? `in ${spans.length} stretches` : "once"}`;
  if (stretch === "mean") {
    const value = rounded(total / spans.length);
    return bounded(
      { value, text: `${opening}, of ${lengthInWords(value)} on average.`, evidence: found.cite() },
      bound,
    );
  }
  const span = stretchOf(spans, stretch);
  if (!span) throw new Unsettled(`There is no ${stretchInWords(stretch)} stretch in which ${clauseOf(what)}.`);
  const value = rounded(secondsIn([span]));
  const text = `${opening}. The ${stretchInWords(stretch)} lasted ${lengthInWords(value)}, from ${spanInWords(span)}.`;
  return bounded({ value, text, evidence: found.cite([span]) }, bound);
}

export function share(facts: Facts, query: Asking<"share">): Result {
  const found = new Occurrences(facts, query, query.what).dependOn();
  const all = secondsIn(facts.finite(found.scope));
  if (found.spans.length === 0) return found.never(0);
  const part = secondsIn(found.spans);
  const value = rounded((100 * part) / all);
  const amount = `${Number(value.toPrecision(3))}% of the time: ${lengthInWords(part)} of ${lengthInWords(all)}`;
  return { value, text: `${found.clause()} for ${amount}.`, evidence: found.cite() };
}

export function count(facts: Facts, query: Asking<"count">): Result {
  const found = new Occurrences(facts, query, query.what).dependOn();
  const [term, ...others] = query.what.terms as [Term, ...Term[]];
  const isPhase = others.length === 0 && !query.what.absent && isStage(term.task ?? "") && found.spans.length > 0;
  const { length: value } = isPhase ? intersect(facts.turnsOf(term), found.scope) : found.spans;
  if (value === 0) return bounded(found.never(0), query.bound);
  const [from, to] = [clock(found.spans[0]!.from), clock(facts.finite(found.spans).at(-1)!.to)];
  const often =
    value === 1 ? `once, from ${from} to ${to}` : `in ${value} separate stretches, between ${from} and ${to}`;
  return bounded({ value, text: `${found.clause()} ${often}.`, evidence: found.cite() }, query.bound);
}

export function comparison(facts: Facts, { by, more, less, within }: Asking<"comparison">): Result {
  const measure = (term: typeof more): Result =>
    by === "count"
      ? count(facts, { ask: by, what: { terms: [term] }, within })
      : duration(facts, { ask: by, what: { terms: [term] }, within });
  const [a, b] = [measure(more), measure(less)];
  const both = { text: `${a.text} ${b.text}`, evidence: [...a.evidence, ...b.evidence] };
  return yesOrNo((a.value as number) > (b.value as number), both);
}

export function order(facts: Facts, { earlier, later }: Asking<"order">): Result {
  const [a, b] = [facts.timeOf(earlier), facts.timeOf(later)];
  const named = [earlier, later].flatMap((instant) => ("edge" in instant ? instant : []));
  const text = named.map((own) => `${capitalised(instantInWords(own))} is at ${clock(own === earlier ? a : b)}.`);
  const evidence = named.flatMap(({ of, stretch }) => cite([stretchOf(facts.spansOf(of), stretch)!], [of]));
  // What ends as another begins has come before it.
  const mayTouch = !("edge" in earlier && earlier.edge === "start") && !("edge" in later && later.edge === "end");
  return yesOrNo(mayTouch ? a <= b : a < b, { text: text.join(" "), evidence });
}
