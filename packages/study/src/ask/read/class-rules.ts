// Questions that ask for one class: which most, which first, and which next.
import { isDeepStrictEqual } from "node:util";
import { distinct } from "@surgkit/base/internal";
import type { Ranking } from "../query.js";
import { isInstrument } from "../words.js";
import type { Clause, Rule } from "./clause.js";
import { edgeOf, isPart } from "./cursor.js";
import { classes, impliedTask, takeAfterthought, takeAsScope } from "./list-rules.js";
import type { FoundScope } from "./scopes.js";
import { is, isPlural, termOf } from "./tokens.js";

/** "Once clipping had ended" is the same as "after clipping". */
function besideOf({ scope, beside }: FoundScope): FoundScope["beside"] {
  if (beside || scope.part !== "span" || (scope.from && scope.to)) return beside;
  const [side, at] = scope.from ? (["after", scope.from] as const) : (["before", scope.to!] as const);
  if (!("edge" in at) || at.of.task === undefined) return undefined;
  return isDeepStrictEqual(at, edgeOf(side === "after" ? "end" : "start", at.of)) ? { side, of: at.of } : undefined;
}

const neighbour: Rule = (clause) => {
  const [found, ...others] = clause.scopes.filter(({ scope }) => clause.within.includes(scope));
  const beside = found && besideOf(found);
  if (!beside || others.length > 0) return undefined;
  const { side, of } = beside;
  const isDirect = !!clause.take("directly") || /^(follow|next)/.test(found.tokens[0]!.text);
  const token = clause.take("task");
  clause.scopes = [];
  if (clause.says(/^(next|previous|following|preceding)$/)) clause.take(side);
  if (clause.isYesOrNo) {
    const [other] = clause.take("term")?.terms ?? [];
    const isClaim = (isDirect || token) && other && other.task === of.task && isPart(of);
    return isClaim ? { ask: "neighbour", side, of, is: other.label } : undefined;
  }
  const isOfOther = token
    ? termOf(token).task !== of.task || isPlural(token)
    : !isInstrument(of.task ?? "") && clause.has("use see");
  if (isOfOther || (!clause.take("what") && !token && !clause.has("occur") && clause.all.length > 0)) return undefined;
  if (side === "after") clause.take("done start enter");
  else clause.take("done end");
  return { ask: "neighbour", side, of };
};

function takeRanking(clause: Clause, isAmong: boolean, isMultiLabel: boolean): Ranking | undefined {
  const word =
    clause.take("longest shortest most least first last") ??
    (isAmong ? clause.take("more less sooner later") : undefined);
  if (!word) return clause.has("ordinal") ? "first" : undefined;
  if (is(word, "first sooner")) return (clause.take("start enter"), "first");
  // "The last instrument to appear" is not the last one in view.
  if (is(word, "last later"))
    return isMultiLabel && clause.has("appear") ? undefined : (clause.take("end leave"), "last");
  const isMost = is(word, "longest most more");
  if (!is(word, "longest shortest") && clause.takeAll("often stretch many").length > 0)
    return isMost ? "most-often" : "least-often";
  clause.takeAll("time by");
  // "How long was the longest phase?" asks for its length.
  if (clause.all.findIndex((own) => is(own, "long")) > clause.all.indexOf(word) && !clause.says(/^in (s|m)/))
    clause.take("long");
  return isMost ? "longest" : "shortest";
}

const ranking: Rule = (clause) => {
  takeAfterthought(clause);
  const token = clause.take("task");
  const exception = token ? clause.takeException(termOf(token).task!) : {};
  const named = clause.all
    .filter((own) => is(own, "term"))
    .map(termOf)
    .filter(({ label }) => label !== exception.except);
  const isOfOneTask = distinct([...named, ...(token ? [termOf(token)] : [])].map(({ task }) => task)).length === 1;
  const isAmong = named.length > 1 && isOfOneTask && (clause.has("or") || (clause.has("what") && clause.has("and")));
  const isClaim =
    clause.isYesOrNo && named.length === 1 && isOfOneTask && (token !== undefined || clause.within.length === 0);
  const isImplied = clause.has("what") && named.length === 0;
  const task = token
    ? termOf(token).task
    : isAmong || isClaim
      ? named[0]!.task
      : isImplied
        ? impliedTask(clause)
        : undefined;
  if (task === undefined || (clause.isYesOrNo && !isAmong && !isClaim)) return undefined;
  // "Was a second grasper used?" claims no place for the grasper.
  const isAdjective = clause.all.some(
    (own, at) =>
      is(own, "term") &&
      !own.afterAux &&
      is(clause.all[at - 1], "first last ordinal") &&
      !clause.all[at - 1]!.text.includes(" "),
  );
  if (isClaim && (isAdjective || clause.says(/^initially$/))) return undefined;
  if (isPlural(token) && !isAmong && !is(clause.beside(token!, -1), "of every")) return undefined;
  clause.takeAll("what every");
  if (isAmong) clause.takeAll("term or and between");
  else if (isClaim) clause.take("term");
  else if (!takeAsScope(clause, task)) return undefined;
  const isNext =
    clause.says(/^next$/) && clause.scopes.some(({ beside }) => beside?.side === "after") && clause.take("after");
  const by = isNext ? "first" : takeRanking(clause, isAmong, clause.isMultiLabel({ task }));
  // The least of an instrument may be none of it, in a phase that would not be counted.
  const isLeastOfThing = !isAmong && !isClaim && named.some((own) => !isPart(own)) && /shortest|least/.test(by ?? "");
  if (!by || clause.isInstant || isLeastOfThing) return undefined;
  const [place, labels] = [clause.take("ordinal")?.value, named.map(({ label }) => label!)];
  return {
    ask: "ranking",
    task,
    ranking: by,
    ...(place && { place }),
    ...(isAmong && { among: labels }),
    ...exception,
    ...(isClaim && { is: labels[0] }),
  };
};

export const CLASS_RULES = [neighbour, ranking, classes];
