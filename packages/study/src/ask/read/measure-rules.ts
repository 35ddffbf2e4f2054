// Questions about a class: whether, when, how long and how often.
import type { Asked, Condition, Instant, Term } from "../query.js";
import type { Clause } from "./clause.js";
import { edgeOf, isPart } from "./scopes.js";

export type Rule = (clause: Clause) => Asked | undefined;

const isWhole = ({ terms }: Condition): boolean => terms[0]!.task === undefined;

/** For a measure, a denial means the time without it. An "and" must say whether it means at once, unless it cannot. */
function measured(clause: Clause): Condition | undefined {
  const found = clause.takeCondition();
  if (!found || clause.isInstant) return undefined;
  const { each, denial, ...what } = found;
  if (each && what.terms.some((term) => clause.isMultiLabel(term))) return undefined;
  const gap = clause.take("gap");
  if (gap && isWhole(what)) return undefined;
  if (gap && !denial) {
    if (what.terms.length > 1) return undefined;
    const [from, to] = [edgeOf("start", what.terms[0]!), edgeOf("end", what.terms[0]!)];
    clause.scopes.push({ scope: { part: "span", from, to }, tokens: [] });
  }
  return denial || gap ? { ...what, absent: true } : what;
}

/** The edge of a class that words such as "start" and "last" name. */
function takeInstant(clause: Clause, of: Term): Extract<Instant, { edge: string }> | undefined {
  const stretch = clause.takeStretch();
  const words = clause.takeAll("start", "enter", "reach", "end", "leave");
  const edges = new Set(words.map(({ tag }) => (tag === "end" || tag === "leave" ? "end" : "start")));
  if (edges.size > 1 || (isPart(of) && words.some(({ tag }) => tag === "leave"))) return undefined;
  const [edge = stretch === -1 ? "end" : stretch && "start"] = edges;
  return edge ? { edge, of, stretch: stretch ?? (edge === "start" ? 1 : -1) } : undefined;
}

const share: Rule = (clause) => {
  const isVague = !clause.has("share");
  if (!clause.take("share", "much") || (isVague && clause.has("long"))) return undefined;
  clause.takeAll("what", "time", "long", "much");
  // In "what share of the hook's time", the hook is the whole.
  const whole = clause.all.find((own) => own.tag === "term" && clause.beside(own, -1)?.tag === "of");
  if (isVague && !clause.all.some(({ tag }) => tag === "of")) return undefined;
  const what = measured(clause);
  const isOfSubject = whole && what?.terms.includes(whole.terms![0]!) && clause.beside(whole, -2)?.tag !== "time";
  return what && !isWhole(what) && !(isOfSubject && clause.scopes.length > 0) ? { ask: "share", what } : undefined;
};

const count: Rule = (clause) => {
  const bound =
    clause.takeBound("repeats") ??
    (clause.isYesOrNo && clause.scopes.length === 0 && clause.take("again")
      ? { is: "above" as const, value: 1 }
      : undefined);
  const isCounted =
    clause.has("many") && (clause.has("stretch", "gap") || clause.all.some(({ text }) => text === "uses"));
  if (!bound && (clause.isYesOrNo || !(clause.has("often") || isCounted))) return undefined;
  clause.takeAll("what", "many", "often", "stretch");
  const what = measured(clause);
  return what && !isWhole(what) ? { ask: "count", what, ...(bound && { bound }) } : undefined;
};

/** "How long after clipping did packaging start?" */
const interval: Rule = (clause) => {
  const [long, [found]] = [clause.take("long"), clause.scopes];
  if (!long || clause.scopes.length !== 1 || found!.scope.part !== "span" || found!.tokens[0]!.from > long.to + 1)
    return undefined;
  const terms = clause.takeTerms();
  const other = terms?.length === 1 ? takeInstant(clause, terms[0]!) : undefined;
  const { from, to } = found!.scope;
  if (!other || (from && to)) return undefined;
  clause.scopes = [{ scope: { part: "span", from: from ?? other, to: to ?? other }, tokens: [] }];
  return { ask: "duration", what: { terms: [{}] } };
};

const duration: Rule = (clause) => {
  const bound = clause.takeBound("amount");
  const isSaid = clause.has("long", "unit") || (clause.has("total") && clause.has("time", "moment", "use", "see"));
  const time = clause.all.find(({ tag }) => tag === "time");
  // "The time of clipping" and "the first time" ask when.
  const isTime = time && clause.beside(time, 1)?.tag !== "of" && !clause.has("first", "last", "ordinal", "appear");
  const isExtreme = clause.has("longest", "shortest") || (clause.has("much") && clause.has("use", "see"));
  if (!bound && (clause.isYesOrNo || !(isSaid || isTime || isExtreme))) return undefined;
  clause.takeAll("what", "long", "unit", "time", "moment", "much");
  const what = measured(clause);
  if (!what) return undefined;
  const isMean =
    clause.has("mean") && clause.takeAll("stretch", "every").length > 0 && clause.takeAll("mean").length > 0;
  const stretch = isMean ? "mean" : clause.takeStretch();
  if (isWhole(what) && (stretch !== undefined || clause.has("use", "see"))) return undefined;
  return { ask: "duration", what, ...(stretch && { stretch }), ...(bound && { bound }) };
};

const time: Rule = (clause) => {
  const isAsked = clause.takeAll("when", "moment").length > 0;
  if (clause.isYesOrNo && !isAsked) return undefined;
  const isSpans = clause.has("what") && clause.has("stretch");
  clause.takeAll("what", "time", "at", "unit");
  const [found] = clause.scopes;
  if (
    !clause.has("term", "task") &&
    clause.scopes.length === 1 &&
    found!.scope.part === "instant" &&
    "edge" in found!.scope.at
  ) {
    const { edge, of, stretch, offset } = found!.scope.at;
    clause.scopes = [];
    return isAsked && !offset ? { ask: "time", what: { terms: [of] }, edge, stretch } : undefined;
  }
  const what = measured(clause);
  if (!what || (isWhole(what) && !clause.has("operation"))) return undefined;
  const hasEdge = clause.has(
    "start",
    "enter",
    "reach",
    "end",
    "leave",
    "first",
    "last",
    "longest",
    "shortest",
    "ordinal",
  );
  // "When did it start and end?" is answered by its stretch, whose start is the value.
  if (clause.has("start") && clause.has("end") && isPart(what.terms[0]!) && clause.take("and", "or"))
    clause.take("end");
  const instant = hasEdge ? takeInstant(clause, what.terms[0]!) : undefined;
  if (instant) return { ask: "time", what, edge: instant.edge, stretch: instant.stretch };
  if (hasEdge || !(isAsked || isSpans)) return undefined;
  clause.takeAll("stretch");
  if (clause.take("done")?.text === "over") return { ask: "time", what, edge: "end", stretch: -1 };
  return { ask: "time", what, edge: "start", stretch: clause.take("again") && clause.scopes.length === 0 ? 2 : 1 };
};

const comparison: Rule = (clause) => {
  const word = clause.take("more", "less");
  if (!word || !clause.has("than") || clause.has("what")) return undefined;
  const terms = clause.takeTerms();
  const by = clause.takeAll("often", "stretch").length > 0 ? "count" : "duration";
  clause.takeAll("than", "time", "long");
  if (terms?.length !== 2 || clause.isInstant) return undefined;
  const [more, less] = (word.tag === "more" ? terms : terms.toReversed()) as [Term, Term];
  return { ask: "comparison", by, more, less };
};

/** "Did packaging start before cleaning ended?", "was the hook first used during clipping?" */
const order: Rule = (clause) => {
  const terms = clause.takeTerms();
  const [found, ...others] = clause.scopes;
  if (!clause.isYesOrNo || terms?.length !== 1 || !found || others.length > 0) return undefined;
  const [of, { scope, beside, tokens }] = [terms[0]!, found];
  const isDone = (tokens[0]?.tag === "by" || clause.all.some(({ text }) => text === "over")) && clause.take("done");
  const isByFirstSight =
    beside &&
    !isPart(of) &&
    beside.of.task === of.task &&
    clause.all.some(({ text }) => /^c[oa]mes?$|^preced/.test(text) || tokens[0]!.text.startsWith("preced"));
  const own = isDone
    ? edgeOf("end", of)
    : (takeInstant(clause, of) ?? (isByFirstSight ? edgeOf("start", of) : undefined));
  if (!own || !("edge" in own)) return undefined;
  if (scope.part === "during" && scope.of.task !== of.task) {
    clause.scopes = [{ scope: { part: "instant", at: own }, tokens }];
    return { ask: "presence", what: { terms: [scope.of] } };
  }
  if (scope.part !== "span" || (scope.from && scope.to)) return undefined;
  clause.scopes = [];
  if (scope.to) return { ask: "order", earlier: own, later: scope.to };
  const isOfStarts = beside && own.edge === "start" && beside.of.task === of.task;
  return { ask: "order", earlier: isOfStarts ? edgeOf("start", beside.of) : scope.from!, later: own };
};

const presence: Rule = (clause) => {
  const found = clause.takeCondition();
  if (!found || isWhole(found)) return undefined;
  const { each, denial, ...what } = found;
  const sometime = clause.takeAll("time", "moment", "stretch", "gap");
  if (!clause.isYesOrNo && sometime.length > 0) return undefined;
  if (
    sometime.some(({ tag, text }) => (tag === "gap" && !denial) || /^(cont|unin|unbr|non|in |at |sing|with)/.test(text))
  )
    return undefined;
  const isEver = clause.takeAll("ever").length > 0;
  const isAlways =
    clause.takeAll("always", "whole", "throughout").length > 0 ||
    clause.scopes.some(({ tokens }) => tokens[0]?.tag === "throughout");
  if (clause.scopes.length > 0) clause.take("again");
  if (isPart(what.terms[0]!) && clause.all.some(({ text }) => text === "done") && !clause.isInstant)
    clause.take("done", "reach");
  else if (clause.scopes.length === 0) clause.take("enter", "reach");
  for (const own of clause.scopes) {
    // "Was the hook used after the clipper?" is true of any use after the clipper's first.
    if (own.beside?.side === "after" && own.beside.of.task === what.terms[0]!.task)
      clause.scopes = clause.scopes.with(clause.scopes.indexOf(own), {
        ...own,
        scope: { part: "span", from: edgeOf("start", own.beside.of) },
      });
  }
  // "Wasn't the hook used?" asks whether it was.
  const isDenied = denial && !(denial.contracted && clause.all[0] === denial);
  if (!isDenied)
    return isAlways
      ? { ask: "presence", what: { ...what, absent: true }, denied: true, ...(each && { each }) }
      : { ask: "presence", what, ...(each && { each }) };
  const isSometime = sometime.some(({ from }) => from < denial.from) || (isEver && denial.tag !== "not");
  if (isAlways && denial.tag === "not") return undefined;
  if (isSometime && !isAlways) return each ? undefined : { ask: "presence", what: { ...what, absent: true } };
  return { ask: "presence", what, denied: true, ...(each && { each }) };
};

export const MEASURE_RULES = [share, count, interval, comparison, duration, time, order, presence];
