// Whether, when, how long and how often something held.
import { intersect, secondsIn, without } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import { capitalised } from "../../cohort/words.js";
import type { Bound, Condition, Query, Scope, Term } from "../query.js";
import { outerStretch } from "../terms.js";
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
  /** As `spans`, but an exclusion or a gap in the labels does not make two of one. */
  readonly stretches: Span[];

  constructor(
    private readonly facts: Facts,
    private readonly query: Query,
    private readonly what: Condition,
  ) {
    this.scope = facts.spansWithin(query.within);
    this.spans = intersect(facts.spansWhere(what), this.scope);
    this.stretches = facts.joined(this.spans, what.terms);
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
    return cite(
      this.facts.finite(intersect(spans, this.facts.spansWhere(this.what))),
      this.what.absent ? [] : this.what.terms,
    );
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
    const spans = this.facts.finite(this.stretches);
    const [from, to] = [clock(spans[0]!.from), clock(spans.at(-1)!.to)];
    const when = spans.length > 1 ? `in ${spans.length} stretches between ${from} and ${to}` : `from ${from} to ${to}`;
    const isPart = spans.length < this.spans.length || this.facts.excludedBeside(spans).length > 0;
    const least = isPart ? "at least " : "";
    return `for ${least}${lengthInWords(secondsIn(this.spans))}${spans.length > 1 ? " in all" : ""}, ${when}`;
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

function only(facts: Facts, query: Asking<"presence">, scope: Scope): Result {
  const { what, within } = query;
  const inside = presence(facts, { ask: "presence", what, within: [...within, scope] });
  if (!inside.value) return inside;
  const all = new Occurrences(facts, query, what).dependOn();
  const outside = without(all.spans, facts.spansWithin([scope]));
  const others =
    outside.length === 0
      ? "and at no other time"
      : `but also at other times, such as ${spanInWords(stretchOf(outside, "longest")!)}`;
  const text = `${capitalised(clauseOf(what))}${where([...within, scope])}, ${others}.`;
  return yesOrNo(outside.length === 0, { text, evidence: outside.length === 0 ? inside.evidence : all.cite(outside) });
}

export function presence(facts: Facts, query: Asking<"presence">): Result {
  if (query.only) return only(facts, query, query.only);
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
    const example = `${found.spans.length > 1 ? ", for instance" : query.within.length > 0 ? "," : ""} from ${spanInWords(stretchOf(found.spans, "longest")!)}`;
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

/** Whether a scope made this edge. That is no start of a phase and no coming or going, and an exclusion's edge is nobody's. */
function checkEdge(facts: Facts, { what, edge, change }: Asking<"time">, at: number): boolean {
  const [{ task }] = what.terms as [Term];
  if (task === undefined) return false;
  const hidden = facts.operation.excluded.find(({ from, to }) => (edge === "start" ? to : from) === at);
  if (hidden)
    throw new Unsettled(
      `${capitalised(clauseOf(what))} right ${edge === "start" ? "after" : "before"} the footage from ${spanInWords(hidden)}, which is excluded, so the ${edge} is not known.`,
    );
  const isCut = facts.spansWhere(what).some(({ from, to }) => from < at && at < to);
  if (isCut && (change || (isStage(task) && !what.absent)))
    throw new Unsettled(
      `${capitalised(clauseOf(what))} both before and after ${clock(at)}, where the time that was asked about ${edge}s. Ask about more of the operation.`,
    );
  return isCut;
}

export function time(facts: Facts, query: Asking<"time">): Result {
  const { what, edge, stretch, since } = query;
  const found = new Occurrences(facts, query, what);
  const { stretches: spans } = found;
  const span = stretchOf(spans, stretch);
  found.dependOn([facts.deciding(spans, stretch, edge)]);
  if (spans.length === 0) return found.never(null);
  if (!span) {
    const text = `${found.clause()} only ${timesInWords(spans.length)}, so there is no ${ordinal(stretch as number)} time.`;
    return { value: null, text, evidence: found.cite() };
  }
  const [value, evidence] = [edge === "start" ? span.from : span.to, found.cite([span])];
  const [at, all] = [clock(value), spanInWords(span)];
  const isCut = checkEdge(facts, query, value);
  let text = `${found.clause()} from ${all}, in its ${stretchInWords(stretch)} stretch.`;
  if (what.terms[0]!.task === undefined) text = `${theRecording(facts)} runs from ${all}.`;
  else if (isPlainPhase(query) && spans.length === 1)
    text = `${capitalised(termInWords(what.terms[0]!))} ${edge === "start" ? "began" : "ended"} at ${at}. It ran from ${all}.`;
  else if (isCut)
    text = `${found.clause()} from ${all}. That stretch ${edge === "start" ? "began before" : "went on after"} ${at}.`;
  else if (stretch === outerStretch(edge))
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
  const spans = facts.finite(found.stretches);
  found.dependOn(typeof stretch === "number" ? [facts.deciding(spans, stretch, "both")] : undefined);
  if (spans.length === 0) return bounded(found.never(0), bound);
  const total = rounded(secondsIn(found.spans));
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
  const value = rounded(secondsIn(intersect([span], found.spans)));
  const text = `${opening}. The ${stretchInWords(stretch)} lasted ${value < rounded(secondsIn([span])) ? "at least " : ""}${lengthInWords(value)}, from ${spanInWords(span)}.`;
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
  const { length: value } = found.stretches;
  if (value === 0) return bounded(found.never(0), query.bound);
  const [from, to] = [clock(found.spans[0]!.from), clock(facts.finite(found.spans).at(-1)!.to)];
  const often =
    value === 1 ? `once, from ${from} to ${to}` : `in ${value} separate stretches, between ${from} and ${to}`;
  return bounded({ value, text: `${found.clause()} ${often}.`, evidence: found.cite() }, query.bound);
}

export function comparison(facts: Facts, { by, more, less, margin, within }: Asking<"comparison">): Result {
  const measure = (term: typeof more): Result =>
    by === "count"
      ? count(facts, { ask: by, what: { terms: [term] }, within })
      : duration(facts, { ask: by, what: { terms: [term] }, within });
  const [a, b] = [measure(more), measure(less)];
  const both = { text: `${a.text} ${b.text}`, evidence: [...a.evidence, ...b.evidence] };
  const value = rounded((a.value as number) - (b.value as number));
  if (!margin) return yesOrNo(value > 0, both);
  const amount = by === "count" ? String(Math.abs(value)) : lengthInWords(Math.abs(value));
  const opening =
    value === 0
      ? "They are equal."
      : value > 0
        ? `The difference is ${amount}.`
        : `It is the other way round, by ${amount}.`;
  return { ...both, value, text: `${opening} ${both.text}` };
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
