// Questions that ask for classes: which, in what order, which most, and which next.
import { distinct } from "@surgkit/base/internal";
import type { Ranking, Term } from "../query.js";
import { isInstrument, isStage } from "../words.js";
import type { Clause } from "./clause.js";
import type { Rule } from "./measure-rules.js";
import { edgeOf, isPart } from "./scopes.js";
import type { Token } from "./tokens.js";

const isPlural = (token: Token | undefined): boolean => token?.text.endsWith("s") ?? false;

/** Without a task's name, "what was in view" asks for instruments, and "what was happening" for phases. */
function impliedTask(clause: Clause): string | undefined {
  const tasks = Object.keys(clause.names.tasks);
  if (clause.has("use") || (clause.has("see") && !clause.has("occur")))
    return clause.has("use") ? tasks.find(isInstrument) : undefined;
  return tasks.find((task) => task === "phase") ?? tasks.find(isStage);
}

/** A class beside the task that is asked for is a scope: "in which phase was the hook first used?". */
function takeAsScope(clause: Clause, task: string): boolean {
  const token = clause.take("term");
  if (!token) return true;
  const of = token.terms![0]!;
  const isBeside = clause.takeAll("with", "together").length > 0;
  if (of.task === task && !(isBeside && clause.isMultiLabel(of))) return false;
  const isOwnEdge = (own: Token): boolean => own.tag !== "task" && clause.beside(own, 1)?.tag !== "task" && !isPart(of);
  const edge = clause.all.find(
    (own) => ["first", "last", "enter", "start", "end", "leave"].includes(own.tag) && isOwnEdge(own),
  );
  if (!edge) clause.scopes.push({ scope: { part: "during", of }, tokens: [token] });
  else {
    const isEnd = ["last", "end", "leave"].includes(edge.tag);
    clause.takeAll(
      ...(isEnd ? (["last", "end", "leave"] as const) : (["first", "enter", "start"] as const)),
      "time",
      "stretch",
    );
    clause.scopes.push({ scope: { part: "instant", at: edgeOf(isEnd ? "end" : "start", of) }, tokens: [token] });
  }
  return true;
}

/** "... and for how long?" adds nothing, since lists and rankings give their times. */
function takeAfterthought(clause: Clause): void {
  const and = clause.all.findLast(({ tag }) => tag === "and");
  const asked = and && clause.all.slice(clause.all.indexOf(and) + 1).filter(({ tag }) => tag === "long");
  if (asked?.length !== 1) return;
  clause.take("and");
  clause.take("long");
  clause.takeAll("every");
}

const neighbour: Rule = (clause) => {
  const [found, ...others] = clause.scopes;
  if (!found?.beside || others.length > 0) return undefined;
  const { side, of } = found.beside;
  const isDirect = !!clause.take("directly") || /^(follow|next)/.test(found.tokens[0]!.text);
  const token = clause.take("task");
  clause.scopes = [];
  if (clause.isYesOrNo) {
    const other = clause.take("term")?.terms![0];
    return isDirect && other && other.task === of.task && isPart(of)
      ? { ask: "neighbour", side, of, is: other.label }
      : undefined;
  }
  if (token ? token.terms![0]!.task !== of.task || isPlural(token) : isPart(of) && clause.has("use", "see"))
    return undefined;
  if (!clause.take("what") && !token && !clause.has("occur") && clause.all.length > 0) return undefined;
  if (clause.all.some(({ text }) => /^(next|previous|following|preceding)$/.test(text))) clause.take(side);
  clause.take("done", ...(side === "after" ? (["start", "enter"] as const) : []));
  return { ask: "neighbour", side, of };
};

function takeRanking(clause: Clause, isAmong: boolean): Ranking | undefined {
  const word = clause.take(
    "longest",
    "shortest",
    "most",
    "least",
    "first",
    "last",
    ...(isAmong ? (["more", "less"] as const) : []),
  );
  if (!word) return clause.has("ordinal") ? "first" : undefined;
  if (word.tag === "first" || word.tag === "last") {
    // "The last instrument to appear" is not the last one in view.
    if (word.tag === "last" && clause.has("appear")) return undefined;
    clause.take(...(word.tag === "first" ? (["start", "enter"] as const) : (["end", "leave"] as const)));
    return word.tag;
  }
  const isMost = ["longest", "most", "more"].includes(word.tag);
  if (word.tag !== "longest" && word.tag !== "shortest" && clause.takeAll("often", "stretch", "many").length > 0)
    return isMost ? "most-often" : "least-often";
  clause.takeAll("time");
  // "How long was the longest phase?" asks for its length.
  if (clause.all[0]?.tag !== "long" && clause.all.some(({ tag }) => tag === "what") && clause.all[1]?.tag !== "long")
    clause.take("long");
  return isMost ? "longest" : "shortest";
}

const ranking: Rule = (clause) => {
  takeAfterthought(clause);
  const token = clause.take("task");
  const named = clause.all.filter(({ tag }) => tag === "term").map(({ terms }) => terms![0]!);
  const isAmong =
    named.length > 1 &&
    clause.has("or", "and") &&
    distinct(named.map(({ task }) => task)).length === 1 &&
    (clause.has("what") || clause.has("or"));
  const isClaim =
    clause.isYesOrNo &&
    named.length === 1 &&
    (token ? token.terms![0]!.task === named[0]!.task : clause.scopes.length === 0);
  const task =
    token?.terms![0]!.task ??
    (isAmong || isClaim ? named[0]!.task : clause.has("what") && named.length === 0 ? impliedTask(clause) : undefined);
  if (task === undefined || clause.isInstant || (isAmong && named[0]!.task !== task)) return undefined;
  if (
    (clause.isYesOrNo && !isAmong && !isClaim) ||
    (isPlural(token) && !isAmong && clause.beside(token!, -1)?.tag !== "of")
  )
    return undefined;
  clause.takeAll("what");
  if (isAmong || isClaim) clause.takeAll("term", ...(isAmong ? (["or", "and"] as const) : []));
  else if (!takeAsScope(clause, task)) return undefined;
  const isNext =
    !clause.has("first") &&
    clause.scopes.some(({ beside }) => beside?.side === "after") &&
    clause.all.some(({ text }) => text === "next") &&
    clause.take("after");
  const by = isNext ? "first" : takeRanking(clause, isAmong);
  // The least of a class may be none of it, in a phase that would not be counted.
  if (
    !by ||
    clause.isInstant ||
    (!isAmong && !isClaim && named.length > 0 && /shortest|least/.test(by) && !isPart(named[0]!))
  )
    return undefined;
  const place = clause.take("ordinal")?.value;
  const labels = named.map(({ label }: Term) => label!);
  return {
    ask: "ranking",
    task,
    ranking: by,
    ...(place && { place }),
    ...(isAmong && { among: labels }),
    ...(isClaim && { is: labels[0] }),
  };
};

const classes: Rule = (clause) => {
  takeAfterthought(clause);
  const token = clause.take("task");
  const isOpenEnded =
    clause.within.length === 0 || clause.within.some(({ part }) => part === "during" || part === "outside");
  const isImplied =
    clause.has("order") ||
    (clause.has("what") &&
      !clause.has("term") &&
      (clause.has("use") || (clause.has("occur", "done") && !isOpenEnded) || (clause.isInstant && !clause.has("see"))));
  const task = token?.terms![0]!.task ?? (isImplied ? impliedTask(clause) : undefined);
  if (task === undefined || clause.isYesOrNo || (token && !clause.has("what") && clause.names.isRated(task)))
    return undefined;
  clause.takeAll("what", "at", "other", "done");
  const isEach = clause.takeAll("every").length > 0;
  if (
    isEach &&
    clause.scopes.length === 0 &&
    clause.all.some((own) => own.tag === "every" && clause.beside(own, -1)?.tag === "during")
  )
    return undefined;
  if (
    clause.all.some(({ tag }) => tag === "other") &&
    !clause.within.some((own) => own.part === "during" && own.of.task === task) &&
    !clause.has("with")
  )
    return undefined;
  const isOrder = clause.takeAll("order").length > 0;
  if (isOrder) clause.takeAll("first", "start", "enter", "stretch", "by");
  const isTimed = (isEach || (isPlural(token) && isStage(task))) && !clause.has("term") && !clause.has("total");
  const isWhen = isTimed && clause.takeAll("when", "start").length > 0;
  if (isTimed) clause.takeAll("long", "time");
  if (!takeAsScope(clause, task)) return undefined;
  const absent = !!clause.take("not", "away", "without");
  if (absent) clause.takeAll("ever", "with");
  const isCount = !!clause.take("many") || (clause.all.some(({ text }) => text === "count") && !!clause.take("often"));
  if ((isOrder || isWhen) && (absent || isCount)) return undefined;
  const as = isCount ? "count" : isOrder || isWhen ? "sequence" : isPlural(token) || isEach ? "list" : "one";
  return { ask: "classes", task, as, ...(absent && { absent }) };
};

export const CLASS_RULES = [neighbour, ranking, classes];
