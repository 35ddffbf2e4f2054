// Questions that ask whether something held, came first, or was more.
import { isDeepStrictEqual } from "node:util";
import type { Term } from "../query.js";
import { isInstrument } from "../words.js";
import type { Clause, Rule } from "./clause.js";
import { edgeOf, isPart } from "./cursor.js";
import { isWhole, namesADeed } from "./measure-rules.js";
import type { FoundScope } from "./scopes.js";
import { has, is, termOf } from "./tokens.js";

const comparison: Rule = (clause) => {
  const [word, than] = [clause.take("more less"), clause.take("than")];
  if (!word || !than) return undefined;
  const words = [...clause.all, ...clause.scopes.flatMap(({ tokens }) => tokens)].sort((a, b) => a.from - b.from);
  const [terms, before] = [clause.takeTerms(), clause.beside(word, -1)];
  // "How many times longer?" asks for a ratio.
  if (terms?.length !== 2 || clause.isInstant || before?.text === "times") return undefined;
  const by = clause.takeAll("often stretch").length > 0 ? "count" : "duration";
  const isMargin = is(before, "much long") || (is(before, "many") && by === "count") || clause.says(/^by how much$/);
  const margin = isMargin && !clause.isYesOrNo;
  if (margin) clause.take("much many");
  if (!margin && !clause.isYesOrNo && clause.has("long")) return undefined;
  clause.takeAll("time long");
  // What follows "than" is the measure, also in "compared to clipping, was Calot longer?".
  const named = words.find((own) => own.from > than.from && is(own, "term task"));
  const isMeasure = ({ task, label }: Term): boolean => task === termOf(named!).task && label === termOf(named!).label;
  if (!named || !terms.some(isMeasure)) return undefined;
  const ordered = isMeasure(terms[1]!) ? terms : terms.toReversed();
  const [more, less] = (word.tag === "more" ? ordered : ordered.toReversed()) as [Term, Term];
  return { ask: "comparison", by, more, less, ...(margin && { margin }) };
};

/** "Did Calot last until 10:00?" and "was the hook used from the start?" claim all of a span, or one of its edges. */
function isFilled({ scope, tokens: [word] }: FoundScope, subject: Term): boolean {
  if (is(word, "from"))
    return (
      scope.part === "span" && (isPart(subject) || (!scope.to && isDeepStrictEqual(scope.from, edgeOf("start", {}))))
    );
  return (is(word, "until") && word!.text !== "up to") || word?.text === "for";
}

/** "Did packaging start before cleaning ended?", "was the hook first used during clipping?" */
const order: Rule = (clause) => {
  const terms = clause.takeTerms();
  const [found, ...others] = clause.scopes.filter(({ scope }) => clause.within.includes(scope));
  if (!clause.isYesOrNo || terms?.length !== 1 || !found || others.length > 0) return undefined;
  const [of, { scope, beside, tokens }] = [terms[0]!, found];
  // "Was Calot over after 5:00?" may ask if it was over by then.
  if (isFilled(found, of) || (is(tokens[0], "after") && clause.says(/^over$/))) return undefined;
  const isByClock = isPart(of) && scope.part === "span" && !scope.from && !!scope.to && "seconds" in scope.to;
  const isDone = (is(tokens[0], "by") || isByClock || clause.says(/^over$/)) && clause.take("done");
  const isOfSame = beside !== undefined && beside.of.task === of.task;
  const isByFirstSight = isOfSame && !isPart(of) && (clause.says(/^c[oa]mes?$/) || /^preced/.test(tokens[0]!.text));
  const own = isDone ? edgeOf("end", of) : (clause.takeInstant(of) ?? (isByFirstSight && edgeOf("start", of)));
  if (!own || !("edge" in own)) return undefined;
  // An instrument comes and goes, so "did it leave during Calot?" is not about its last sight.
  const isOuter = isPart(of) || clause.says(/^(introduc|for good)/) || has(clause.all, "first last ordinal");
  if (!isOuter && isInstrument(of.task!) && (scope.part === "during" || own.edge === "end")) return undefined;
  clause.take("time");
  clause.scopes = [];
  if (scope.part === "during" && scope.of.task !== of.task) {
    clause.addScope({ part: "instant", at: own });
    return { ask: "presence", what: { terms: [scope.of] } };
  }
  if (scope.part !== "span" || (scope.from && scope.to)) return undefined;
  if (scope.to) return { ask: "order", earlier: own, later: scope.to };
  return {
    ask: "order",
    earlier: isOfSame && own.edge === "start" ? edgeOf("start", beside.of) : scope.from!,
    later: own,
  };
};

/** "Was the hook used after the clipper?" is true of any use after the clipper's first. */
function countFromFirst(clause: Clause, { task }: Term): void {
  clause.scopes = clause.scopes.map((own) =>
    own.beside?.side === "after" && own.beside.of.task === task
      ? { ...own, scope: { part: "span", from: edgeOf("start", own.beside.of) } }
      : own,
  );
}

/** "Was the hook only used during Calot?", and not "was only the hook used?". */
const only: Rule = (clause) => {
  const [word, [of, ...others] = []] = [clause.take("only"), clause.takeTerms()];
  const [scope, ...more] = clause.within;
  if (!word || !of || !scope || others.length + more.length > 0 || !clause.isYesOrNo || isPart(of)) return undefined;
  if (!clause.all.some((own) => is(own, "term") && own.from < word.from) || clause.has("whole throughout"))
    return undefined;
  if (scope.part === "instant" || clause.scopes.some(({ tokens }) => is(tokens[0], "for throughout"))) return undefined;
  clause.take("ever");
  clause.scopes = [];
  return { ask: "presence", what: { terms: [of] }, only: scope };
};

const presence: Rule = (clause) => {
  const found = clause.takeCondition();
  if (!found || isWhole(found)) return undefined;
  const { each, denial, ...what } = found;
  if (namesADeed(clause) && !clause.scopes.some(({ beside }) => beside)) return undefined;
  const sometime = denial ? clause.takeAll("time moment stretch gap") : clause.takeAll("time moment stretch");
  if (!clause.isYesOrNo && sometime.length > 0) return undefined;
  const [subject] = what.terms as [Term];
  // "Was the whole hook visible?" and "is the anastomosis visible at 20:00?" are about what can be seen of them.
  const isOfAll = clause.all.some((own, at) => {
    const next = clause.all[is(clause.all[at + 1], "of") ? at + 2 : at + 1];
    return is(own, "whole") && next?.terms?.[0] === subject;
  });
  const isOfSight =
    isPart(subject) && clause.has("see") && clause.within.length > 0 && !clause.says(/phase|step|stage/);
  if (isOfAll || isOfSight) return undefined;
  const isEver = clause.takeAll("ever").length > 0;
  const isKept = clause.isYesOrNo && !isEver && clause.says(/^(stay|remain|cover|occup|take up|continuously)/);
  if (isKept && !denial && clause.scopes.some(({ beside }) => beside)) return undefined;
  const isAlways =
    clause.takeAll("always whole throughout").length > 0 ||
    isKept ||
    clause.scopes.some(({ tokens }) => is(tokens[0], "throughout"));
  const isSome =
    isAlways ||
    isEver ||
    denial ||
    !clause.isYesOrNo ||
    clause.all.some(({ lead }) => lead === "any" || lead === "at all");
  if (!isSome && clause.scopes.some((own) => isFilled(own, subject))) return undefined;
  // "Did cutting come after clipping?" is about two things that the labels have as one.
  if (clause.scopes.some(({ beside }) => isDeepStrictEqual(beside?.of, subject))) return undefined;
  // "Was the hook always with the grasper?" says nothing of the time without the hook.
  if (
    clause.says(/^always$/) &&
    (what.together || clause.scopes.some(({ scope, tokens }) => scope.part === "outside" && tokens.length === 0))
  )
    return undefined;
  if (isAlways) clause.take("continuous");
  if (clause.within.length === 0) clause.take("enter reach");
  clause.takeAgain(what);
  if (isPart(what.terms[0]!) && clause.says(/^done$/) && !clause.isInstant) clause.take("done");
  countFromFirst(clause, what.terms[0]!);

  // "Was there a moment with the hook and the grasper?" means at once.
  if (each && sometime.length > 0) {
    if (denial) return undefined;
    what.together = true;
  }
  const asked = { ask: "presence", what, ...(each && sometime.length === 0 && { each }) } as const;
  const absent = { ...what, absent: true };
  if (!denial) return isAlways ? { ...asked, what: absent, denied: true } : asked;
  if (isAlways) return is(denial, "not") ? undefined : { ...asked, denied: true };
  // "Was there a time without it?" is not "was there no time with it?".
  const isSometime = sometime.some(({ from }) => from < denial.from) || (isEver && !is(denial, "not"));
  return isSometime ? { ...asked, what: absent } : { ...asked, denied: true };
};

export const YES_OR_NO_RULES = [comparison, only, order, presence];
