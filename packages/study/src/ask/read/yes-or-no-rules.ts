// Questions that ask whether something held, came first, or was more.
import type { Term } from "../query.js";
import type { Clause, Rule } from "./clause.js";
import { edgeOf, isPart } from "./cursor.js";
import { isWhole, namesADeed } from "./measure-rules.js";
import { is } from "./tokens.js";

const comparison: Rule = (clause) => {
  const word = clause.take("more less");
  if (!word || !clause.has("than")) return undefined;
  const terms = clause.takeTerms();
  const by = clause.takeAll("often stretch").length > 0 ? "count" : "duration";
  clause.takeAll("than time long");
  if (terms?.length !== 2 || clause.isInstant) return undefined;
  const [more, less] = (word.tag === "more" ? terms : terms.toReversed()) as [Term, Term];
  return { ask: "comparison", by, more, less };
};

/** "Did packaging start before cleaning ended?", "was the hook first used during clipping?" */
const order: Rule = (clause) => {
  const terms = clause.takeTerms();
  const [found, ...others] = clause.scopes.filter(({ scope }) => clause.within.includes(scope));
  if (!clause.isYesOrNo || terms?.length !== 1 || !found || others.length > 0) return undefined;
  const [of, { scope, beside, tokens }] = [terms[0]!, found];
  const isDone = (is(tokens[0], "by") || clause.says(/^over$/)) && clause.take("done");
  const isOfSame = beside !== undefined && beside.of.task === of.task;
  const isByFirstSight = isOfSame && !isPart(of) && (clause.says(/^c[oa]mes?$/) || /^preced/.test(tokens[0]!.text));
  const own = isDone ? edgeOf("end", of) : (clause.takeInstant(of) ?? (isByFirstSight && edgeOf("start", of)));
  if (!own || !("edge" in own)) return undefined;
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

const presence: Rule = (clause) => {
  const found = clause.takeCondition();
  if (!found || isWhole(found)) return undefined;
  const { each, denial, ...what } = found;
  if (namesADeed(clause) && !clause.scopes.some(({ beside }) => beside)) return undefined;
  const sometime = denial ? clause.takeAll("time moment stretch gap") : clause.takeAll("time moment stretch");
  if (!clause.isYesOrNo && sometime.length > 0) return undefined;
  const isEver = clause.takeAll("ever").length > 0;
  const isAlways =
    clause.takeAll("always whole throughout").length > 0 ||
    clause.scopes.some(({ tokens }) => is(tokens[0], "throughout"));
  if (isAlways) clause.take("continuous");
  if (clause.within.length > 0) clause.take("again");
  else clause.take("enter reach");
  if (isPart(what.terms[0]!) && clause.says(/^done$/) && !clause.isInstant) clause.take("done");
  countFromFirst(clause, what.terms[0]!);

  // "Was there a moment with the hook and the grasper?" means at once.
  if (each && sometime.length > 0) {
    if (denial) return undefined;
    what.together = true;
  }
  const asked = { ask: "presence", what, ...(each && sometime.length === 0 && { each }) } as const;
  const absent = { ...what, absent: true };
  // "Wasn't the hook used?" asks whether it was.
  if (!denial || (denial.contracted && clause.all[0] === denial))
    return isAlways ? { ...asked, what: absent, denied: true } : asked;
  if (isAlways) return is(denial, "not") ? undefined : { ...asked, denied: true };
  // "Was there a time without it?" is not "was there no time with it?".
  const isSometime = sometime.some(({ from }) => from < denial.from) || (isEver && !is(denial, "not"));
  return isSometime ? { ...asked, what: absent } : { ...asked, denied: true };
};

export const YES_OR_NO_RULES = [comparison, order, presence];
