// Questions that ask for classes: which, in what order, which most, and which next.
import { isDeepStrictEqual } from "node:util";
import { distinct } from "@surgkit/base/internal";
import type { Asked, Ranking } from "../query.js";
import { isEvent, isInstrument, isStage } from "../words.js";
import type { Clause, Rule } from "./clause.js";
import { edgeOf, isPart } from "./cursor.js";
import type { FoundScope } from "./scopes.js";
import { is, termOf, type Token } from "./tokens.js";

const isPlural = (token: Token | undefined): boolean => token?.text.endsWith("s") ?? false;

/** Without a task's name, "what was used" asks for instruments, and "what was happening" for phases. "What was seen" is open. */
function impliedTask(clause: Clause): string | undefined {
  const tasks = Object.keys(clause.names.tasks);
  if (clause.has("use")) return tasks.find(isInstrument);
  return clause.has("see appear") ? undefined : (tasks.find((task) => task === "phase") ?? tasks.find(isStage));
}

/** A class beside the task that is asked for is a scope: "in which phase was the hook first used?". */
function takeAsScope(clause: Clause, task: string): boolean {
  const token = clause.take("term");
  if (!token) return true;
  const of = termOf(token);
  const isBeside = clause.takeAll("with together").length > 0;
  if (of.task === task && !(isBeside && clause.isMultiLabel(of))) return false;
  // "The first phase with the hook" ranks phases.
  const edge = clause.all.find(
    (own) => is(own, "first last enter start end leave") && !is(clause.beside(own, 1), "task"),
  );
  if (!edge || isPart(of)) clause.addScope({ part: "during", of });
  else {
    const isEnd = is(edge, "last end leave");
    if (isEnd) clause.takeAll("last end leave time stretch");
    else clause.takeAll("first enter start time stretch");
    clause.addScope({ part: "instant", at: edgeOf(isEnd ? "end" : "start", of) });
  }
  return true;
}

/** "... and for how long?" adds nothing, since lists and rankings give their times. */
function takeAfterthought(clause: Clause): void {
  const and = clause.all.findLastIndex((own) => is(own, "and"));
  if (and < 0 || !clause.all.slice(and).some((own) => is(own, "long"))) return;
  clause.take("and");
  clause.take("long");
  clause.takeAll("every");
}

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

/** "What happened during clipping?" asks for more than labels hold, and "what happened after 10:00?" for phases. */
function asksForClasses(clause: Clause): boolean {
  const isByClock =
    clause.within.length > 0 && clause.within.every(({ part }) => part !== "during" && part !== "outside");
  const isAsked = clause.has("use") || (isByClock && (clause.has("occur done") || clause.isInstant));
  return clause.has("order") || (clause.has("what") && !clause.has("term") && isAsked);
}

/** "Was any phase skipped?" and "was any instrument but the hook used?" */
function anyClass(clause: Clause, token: Token | undefined, exception: { except?: string }): Asked | undefined {
  if (!token || !/^(any|an?)$/.test(token.lead ?? "") || clause.has("term")) return undefined;
  const denial = clause.take("not away");
  const isSkipped = denial && denial.from > token.from && (is(denial, "not") || denial.text === "missing");
  if (denial ? !isSkipped : exception.except === undefined) return undefined;
  clause.takeAll("ever done");
  return { ask: "classes", task: termOf(token).task!, as: "any", ...(denial && { absent: true }), ...exception };
}

const classes: Rule = (clause) => {
  takeAfterthought(clause);
  const token = clause.take("task");
  const task = token ? termOf(token).task : impliedTask(clause);
  if (task === undefined || (!clause.has("what") && clause.names.isRated(task))) return undefined;
  const exception = clause.takeException(task);
  if (!token && !asksForClasses(clause)) return undefined;
  if (clause.isYesOrNo) return anyClass(clause, token, exception);
  clause.takeAll("what at done");
  const isEach = clause.takeAll("every").length > 0;
  const isOrder = clause.takeAll("order").length > 0;
  if (isOrder) clause.takeAll("first start enter stretch by time");
  // Lists give each class's time, and sequences each one's start.
  const isTimed =
    (isEach || (isStage(task) && (isPlural(token) || clause.says(/^(durations|lengths)$/)))) &&
    !clause.has("term total");
  const isSequence = isOrder || (isTimed && clause.takeAll("when start").length > 0);
  if (isTimed) clause.takeAll("long time");
  if (!takeAsScope(clause, task)) return undefined;
  if (clause.within.some((own) => own.part === "during" && own.of.task === task)) clause.take("other");
  const absent = !!clause.take("not away without");
  clause.takeAll(absent ? "ever with" : "ever");
  const isCount = !!clause.take("many") || (clause.says(/^count$/) && !!clause.take("often"));
  if (isSequence && (absent || isCount)) return undefined;
  // "Which instruments were in view throughout?" asks for those that never left.
  if (clause.scopes.some(({ scope, tokens }) => is(tokens[0], "throughout") && clause.within.includes(scope)))
    return undefined;
  const as = isCount ? "count" : isSequence ? "sequence" : isPlural(token) || isEach || isTimed ? "list" : "one";
  // "How many events?" counts a bleeding each time, and "how many different events?" once.
  const isEachTime = isCount && isEvent(task) && !absent && !/^(di|unique|kinds? |types? )/.test(token?.lead ?? "");
  return { ask: "classes", task, as: isEachTime ? "stretches" : as, ...(absent && { absent }), ...exception };
};

export const CLASS_RULES = [neighbour, ranking, classes];
