// Questions that ask for a number: when, how long and how often.
import type { Bound, Condition } from "../query.js";
import type { Clause, Rule } from "./clause.js";
import { edgeOf, isPart } from "./cursor.js";
import { is, termOf } from "./tokens.js";

export const isWhole = ({ terms }: Condition): boolean => terms[0]!.task === undefined;

/** Loose words for phases that are also things that surgeons do in any phase. */
export const namesADeed = ({ all }: Clause): boolean =>
  all.some(({ loose, text }) => loose && /^(retraction|coagulation|coag|cutting|dissection)$/.test(text));

/** For a measure, a denial means the time without it. An "and" must say whether it means at once, unless it cannot. */
function takeMeasured(clause: Clause): Condition | undefined {
  const found = clause.takeCondition();
  if (!found || clause.isInstant) return undefined;
  const { each, denial, ...what } = found;
  if (each && what.terms.some((term) => clause.isMultiLabel(term))) return undefined;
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
  const whole = clause.all.find((own) => is(own, "term") && is(clause.beside(own, -1), "of"));
  const isOfSubject = whole && what?.terms.includes(termOf(whole)) && clause.within.length > 0;
  return what && !isWhole(what) && !isOfSubject ? { ask: "share", what } : undefined;
};

const count: Rule = (clause) => {
  const isAgain = clause.isYesOrNo && clause.within.length === 0 && clause.take("again");
  const bound: Bound | undefined = isAgain ? { is: "above", value: 1 } : clause.takeBound("repeats");
  const isCounted = clause.has("often") || (clause.has("many") && (clause.has("stretch gap") || clause.says(/^uses$/)));
  if ((!bound && (clause.isYesOrNo || !isCounted)) || namesADeed(clause)) return undefined;
  clause.takeAll("what many often stretch continuous");
  const what = takeMeasured(clause);
  // An instrument leaves the picture far more often than it leaves the patient.
  if (!clause.says(/insert|introduc|pick|deploy|switch|brought|bring|reach for/)) clause.take("enter");
  if (what && isPart(what.terms[0]!)) clause.take("start reach done");
  return what && !isWhole(what) ? { ask: "count", what, ...(bound && { bound }) } : undefined;
};

/** "How long after clipping did packaging start?" */
const interval: Rule = (clause) => {
  const [long, [found, ...others]] = [clause.take("long"), clause.scopes];
  if (!long || found?.scope.part !== "span" || others.length > 0) return undefined;
  const { from, to } = found.scope;
  const terms = clause.takeTerms();
  const other = terms?.length === 1 ? clause.takeInstant(terms[0]!) : undefined;
  if (!other || (from && to) || found.tokens[0]?.from !== long.to + 1) return undefined;
  clause.scopes = [];
  clause.addScope({ part: "span", from: from ?? other, to: to ?? other });
  return { ask: "duration", what: { terms: [{}] } };
};

const duration: Rule = (clause) => {
  const bound = clause.takeBound("amount");
  const isSaid = clause.has("long unit") || (clause.has("total") && clause.has("time moment use see"));
  // "The time of clipping" and "the first time" ask when.
  const isTime =
    clause.all.some((own) => is(own, "time") && !is(clause.beside(own, 1), "of")) &&
    !clause.has("first last ordinal appear");
  const isExtreme = clause.has("longest shortest") || (clause.has("much") && clause.has("use see time"));
  if (!bound && (clause.isYesOrNo || !(isSaid || isTime || isExtreme))) return undefined;
  clause.takeAll("what long unit time moment much always");
  const what = takeMeasured(clause);
  if (!what) return undefined;
  // Without a word for stretches, an average may be over operations.
  const isMean = clause.has("mean") && clause.takeAll("stretch every").length > 0 && clause.take("mean");
  const stretch = isMean ? "mean" : clause.takeStretch();
  if (clause.has("total")) clause.takeAll("every stretch");
  if (isWhole(what) && (stretch !== undefined || clause.has("use see"))) return undefined;
  return { ask: "duration", what, ...(stretch && { stretch }), ...(bound && { bound }) };
};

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
  if (clause.has("start enter reach end leave first last longest shortest ordinal")) {
    const instant = clause.takeInstant(what.terms[0]!);
    return instant && (!isWhole(what) || typeof instant.stretch === "number")
      ? { ask: "time", what, edge: instant.edge, stretch: instant.stretch }
      : undefined;
  }
  if (!isAsked && !isSpans) return undefined;
  clause.takeAll("stretch");
  if (clause.take("done")?.text === "over") return { ask: "time", what, edge: "end", stretch: -1 };
  return { ask: "time", what, edge: "start", stretch: clause.take("again") && clause.within.length === 0 ? 2 : 1 };
};

export const MEASURE_RULES = [share, count, interval, duration, time];
