// Questions that ask for a number: when, how long and how often.
import type { Bound, Condition, Instant } from "../query.js";
import { isEvent } from "../words.js";
import type { Clause, Rule } from "./clause.js";
import { edgeOf, isPart } from "./cursor.js";
import { has, is, termOf, type Token } from "./tokens.js";

export const isWhole = ({ terms }: Condition): boolean => terms[0]!.task === undefined;

/** Loose words for phases that are also things that surgeons do in any phase. */
export const namesADeed = ({ all }: Clause): boolean =>
  all.some(({ loose, text }) => loose && /^(retraction|coagulation|coag|cutting|dissection)$/.test(text));

/** For a measure, a denial means the time without it. An "and" must say whether it means at once, unless it cannot. */
function takeMeasured(clause: Clause): Condition | undefined {
  const found = clause.takeCondition();
  if (!found || clause.isInstant) return undefined;
  const { each, denial, ...what } = found;
  // In "was it not used twice?", it is unclear what is denied.
  if (clause.isYesOrNo && is(denial, "not")) return undefined;
  // What was skipped has no time.
  if (/^(skip|omit|left out|avoid)/.test(denial?.text ?? "")) return undefined;
  // "Which came first, the bleeding or the hook?" asks for one of them.
  const isChoice = what.terms.length > 1 && !what.together && !denial && has(clause.all, "what");
  if (isChoice && !has(clause.all, "long often share total when")) return undefined;
  if (each && what.terms.some((term) => clause.isMultiLabel(term))) {
    if (denial || !clause.all.some(({ lead }) => lead === "both")) return undefined;
    what.together = true;
  }
  const gap = clause.take("gap");
  if (gap && (isWhole(what) || (!denial && what.terms.length > 1))) return undefined;
  if (gap && !denial) {
    if (clause.take("between")) clause.takeAll("stretch");
    clause.addScope({ part: "span", from: edgeOf("start", what.terms[0]!), to: edgeOf("end", what.terms[0]!) });
  }
  return denial || gap ? { ...what, absent: true } : what;
}

const share: Rule = (clause) => {
  const isVague = !clause.has("share");
  if (!clause.take("share much") || (isVague && (clause.has("long") || !clause.has("of")))) return undefined;
  clause.takeAll("what time long much");
  const what = takeMeasured(clause);
  // In "what share of the hook's time was in Calot", the hook is the whole.
  const whole = clause.all.find((own) => is(own, "term") && !own.afterAux && is(clause.beside(own, -1), "of"));
  const isOfSubject = whole && what?.terms.includes(termOf(whole)) && clause.within.length > 0;
  return what && !isWhole(what) && !isOfSubject ? { ask: "share", what } : undefined;
};

const count: Rule = (clause) => {
  const isAgain = clause.isYesOrNo && clause.within.length === 0 && clause.take("again");
  const bound: Bound | undefined = isAgain ? { is: "above", value: 1 } : clause.takeBound("repeats");
  const isOfEvent = clause.all.some(
    (own, at) => is(clause.all[at - 1], "many") && is(own, "term") && isEvent(termOf(own).task!),
  );
  const isCounted =
    clause.has("often") || (clause.has("many") && (clause.has("stretch gap") || clause.says(/^uses$/) || isOfEvent));
  if ((!bound && (clause.isYesOrNo || !isCounted)) || namesADeed(clause)) return undefined;
  clause.takeAll("what many often stretch continuous");
  const what = takeMeasured(clause);
  // An instrument leaves the picture far more often than it leaves the patient.
  if (!clause.says(/insert|introduc|pick|deploy|switch|brought|bring|reach for/)) clause.take("enter");
  if (what && isPart(what.terms[0]!) && !(clause.within.length > 0 && clause.has("start reach")))
    clause.take("start reach done");
  return what && !isWhole(what) ? { ask: "count", what, ...(bound && { bound }) } : undefined;
};

/** Whether no word that has a token stands between the two. */
function isNext(clause: Clause, first: Token, second: Token | undefined): boolean {
  return (
    !!second && second.from > first.from && !clause.all.some(({ from }) => from > first.from && from < second.from)
  );
}

/** "How long after clipping did packaging start?" */
const interval: Rule = (clause) => {
  const [long, [found, ...others]] = [clause.take("long"), clause.scopes];
  if (!long || found?.scope.part !== "span" || others.length > 0) return undefined;
  const { from, to } = found.scope;
  const terms = clause.takeTerms();
  if (terms?.length !== 1 || (from && to) || clause.within.length > 1) return undefined;
  if (!isNext(clause, long, found.tokens[0])) return undefined;
  const own = clause.takeInstant(terms[0]!);
  // "For how long after clipping does it appear?" asks for its time there.
  const isOnset = (clause.has("appear") || clause.says(/^(happen|occur|come)$/)) && !clause.has("for total see");
  if (!own && !isOnset) return undefined;
  clause.take("time");
  return { ask: "time", what: { terms }, edge: own?.edge ?? "start", stretch: own?.stretch ?? 1, since: from ?? to };
};

/** "How long after clipping was the hook used?" may ask for the wait, or for its time there. */
function mayAskInterval(clause: Clause): boolean {
  const [long, [found]] = [clause.all.find((own) => is(own, "long") && own.text.startsWith("how ")), clause.scopes];
  const [opening] = found?.tokens ?? [];
  return !!long && is(opening, "before after") && isNext(clause, long, opening) && !clause.has("for total");
}

const duration: Rule = (clause) => {
  const bound = clause.takeBound("amount");
  const isSaid = clause.has("long unit") || (clause.has("total") && clause.has("time moment use see"));
  // "The time of clipping" and "the first time" ask when.
  const isTime =
    clause.all.some((own) => is(own, "time") && !is(clause.beside(own, 1), "of")) &&
    !clause.has("first last ordinal appear");
  const isExtreme = clause.has("longest shortest") || (clause.has("much") && clause.has("use see time"));
  if (!bound && (clause.isYesOrNo || !(isSaid || isTime || isExtreme))) return undefined;
  const isInterval = mayAskInterval(clause);
  clause.takeAll("what long unit time moment much always");
  const what = takeMeasured(clause);
  if (!what || (isInterval && !isWhole(what))) return undefined;
  // Without a word for stretches, an average may be over operations.
  const isMean = clause.has("mean") && clause.takeAll("stretch every").length > 0 && clause.take("mean");
  // "Was it ever out of view for over a minute?" is about one stretch.
  const isOnce = bound?.is.match(/above|least/) && clause.takeAll("ever continuous").length > 0;
  const stretch = isMean ? "mean" : isOnce ? "longest" : clause.takeStretch();
  if (clause.has("total")) clause.takeAll("every stretch");
  if (isWhole(what) && (stretch !== undefined || clause.has("use see"))) return undefined;
  return { ask: "duration", what, ...(stretch && { stretch }), ...(bound && { bound }) };
};

/** In "how far into Calot?" and "how soon after clipping?", what the time is counted from. */
function originOf({ all, within }: Clause): Instant | undefined {
  const [word, [scope, ...others]] = [all.find((own) => is(own, "when") && own.text.startsWith("how ")), within];
  if (!word || !scope || others.length > 0 || has(all, "operation")) return undefined;
  if (scope.part === "during")
    return isPart(scope.of) && !word.text.endsWith(" in") ? edgeOf("start", scope.of) : undefined;
  return scope.part === "span" && word.text === "how soon" && !(scope.from && scope.to)
    ? (scope.from ?? scope.to)
    : undefined;
}

const time: Rule = (clause) => {
  const isSpans = clause.has("what") && clause.has("stretch");
  const isAsked =
    clause.takeAll("when moment").length > 0 || (clause.has("time") && clause.has("what appear") && !clause.has("of"));
  if (clause.isYesOrNo || (clause.has("what") && clause.has("task") && !isAsked && !clause.has("time")))
    return undefined;
  clause.takeAll("what time at unit");
  const what = takeMeasured(clause);
  if (!what || (isWhole(what) && !clause.has("operation"))) return undefined;
  if (what.absent && (!isAsked || clause.has("start enter reach end leave"))) return undefined;
  // "When did it start and end?" is answered by its stretch, whose start is the value.
  if (clause.has("start") && clause.has("end") && isPart(what.terms[0]!) && clause.take("and or")) clause.take("end");
  const since = originOf(clause);
  const counted = since && { since };
  if (clause.has("start enter reach end leave first last longest shortest ordinal")) {
    const isChange = !isPart(what.terms[0]!) && clause.within.length > 0 && clause.has("start enter end leave");
    const instant = clause.takeInstant(what.terms[0]!);
    return instant && (!isWhole(what) || typeof instant.stretch === "number")
      ? {
          ask: "time",
          what,
          edge: instant.edge,
          stretch: instant.stretch,
          ...counted,
          ...(isChange && { change: true }),
        }
      : undefined;
  }
  // "When was the operation?" asks for a date.
  if ((!isAsked && !isSpans) || (isWhole(what) && !clause.says(/^over$/))) return undefined;
  clause.takeAll("stretch");
  if (clause.take("done")?.text === "over") return { ask: "time", what, edge: "end", stretch: -1, ...counted };
  if (clause.within.length > 0 && clause.says(/^next$/)) clause.take("after");
  clause.takeAgain(what);
  const stretch = clause.take("again") ? 2 : 1;
  return { ask: "time", what, edge: "start", stretch, ...counted };
};

export const MEASURE_RULES = [share, count, interval, duration, time];
