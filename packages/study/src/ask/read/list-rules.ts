// Questions that ask which classes held, how many, and in what order.
import type { Asked } from "../query.js";
import { isEvent, isInstrument, isStage } from "../words.js";
import type { Clause, Rule } from "./clause.js";
import { edgeOf, isPart } from "./cursor.js";
import { is, isPlural, termOf, type Token } from "./tokens.js";

/** "What is in view at 5:00?" uses the words in which instruments are labelled. */
const isInView = (clause: Clause): boolean => clause.isInstant && clause.says(/^(in (view|frame|shot)|on ?screen)$/);

/** Without a task's name, "what was used" asks for instruments, and "what was happening" for phases. "What was seen" is open. */
export function impliedTask(clause: Clause): string | undefined {
  const tasks = Object.keys(clause.names.tasks);
  if (clause.has("use") || isInView(clause)) return tasks.find(isInstrument);
  return clause.has("see appear") ? undefined : (tasks.find((task) => task === "phase") ?? tasks.find(isStage));
}

/** A class beside the task that is asked for is a scope: "in which phase was the hook first used?". */
export function takeAsScope(clause: Clause, task: string): boolean {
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
export function takeAfterthought(clause: Clause): void {
  const and = clause.all.findLastIndex((own) => is(own, "and"));
  if (and < 0 || !clause.all.slice(and).some((own) => is(own, "long"))) return;
  clause.take("and");
  clause.take("long");
  clause.takeAll("every");
}

/** "What happened during clipping?" asks for more than labels hold, and "what happened after 10:00?" for phases. */
function asksForClasses(clause: Clause): boolean {
  const isByClock = clause.within.length > 0 && clause.within.every(({ part }) => !/during|outside|any/.test(part));
  const isAsked = clause.has("use") || (isByClock && (clause.has("occur done") || clause.isInstant));
  return clause.has("order") || (clause.has("what") && !clause.has("term") && isAsked);
}

/** "Repeated" or "more than once". With a scope, it is unclear where the first time may lie. */
function takeRepeated(clause: Clause): { repeated?: true } {
  if (clause.within.length > 0 || clause.has("term not away without")) return {};
  const isMoreThanOnce = clause.says(/^once$/) && clause.has("more") && clause.has("than");
  const words = isMoreThanOnce ? clause.takeAll("more than repeats") : clause.takeAll("again");
  return words.length > 0 ? { repeated: true } : {};
}

/** "Which tools were in view throughout?" and "which phases were over by 10:00?" ask for only some of those that occur. */
function asksForSome(clause: Clause, token: Token | undefined): boolean {
  const isThroughout =
    clause.has("throughout") ||
    clause.says(/^(stay|remain)/) ||
    clause.scopes.some(({ scope, tokens }) => is(tokens[0], "throughout") && clause.within.includes(scope)) ||
    clause.all.some(
      (own) =>
        is(own, "whole") &&
        (clause.beside(own, -1)?.text === "for" ||
          (!is(clause.beside(own, 1), "operation task") && clause.within.length + Number(clause.has("term")) > 0)),
    );
  const isUntil = clause.within.some(
    (own) =>
      (own.part === "span" && !!own.to && "seconds" in own.to && !own.from) ||
      (own.part === "instant" && isPlural(token)),
  );
  return isThroughout || (clause.says(/^over$/) && clause.within.length > 0) || (clause.has("done") && isUntil);
}

/** "Was any phase skipped?" and "was any instrument but the hook used?" */
function anyClass(
  clause: Clause,
  token: Token | undefined,
  exception: { except?: string; repeated?: true },
): Asked | undefined {
  if (!token || !/^(any|an?)$/.test(token.lead ?? "") || clause.has("term")) return undefined;
  const denial = clause.take("not away");
  const isSkipped = denial && denial.from > token.from && (is(denial, "not") || denial.text === "missing");
  if (denial ? !isSkipped : Object.keys(exception).length === 0) return undefined;
  clause.takeAll("ever done");
  return { ask: "classes", task: termOf(token).task!, as: "any", ...(denial && { absent: true }), ...exception };
}

export const classes: Rule = (clause) => {
  takeAfterthought(clause);
  const token = clause.take("task");
  const task = token ? termOf(token).task : impliedTask(clause);
  if (task === undefined || (!clause.has("what") && clause.names.isRated(task))) return undefined;
  const exception = { ...clause.takeException(task), ...(token && takeRepeated(clause)) };
  if (!token && !asksForClasses(clause)) return undefined;
  if (clause.isYesOrNo) return anyClass(clause, token, exception);
  if (asksForSome(clause, token)) return undefined;
  clause.takeAll("what at done");
  const isEach = clause.takeAll("every").length > 0;
  const isOrder = clause.takeAll("order").length > 0;
  if (isOrder) clause.takeAll("first start enter stretch by time");
  // Lists give each class's time, and sequences each one's start.
  const isTimed =
    (isEach || (isStage(task) && (isPlural(token) || clause.says(/^(durations|lengths)$/)))) &&
    !clause.has("term total");
  // "Which phases started after 10:00?" leaves out the one that was under way.
  if (clause.has("start") && clause.within.length > 0) return undefined;
  const isSequence = isOrder || (isTimed && clause.takeAll("when start").length > 0);
  if (isTimed) clause.takeAll("long time");
  if (!takeAsScope(clause, task)) return undefined;
  if (clause.within.some((own) => own.part === "during" && own.of.task === task)) clause.take("other");
  const absent = !!clause.take("not away without");
  clause.takeAll(absent ? "ever with" : "ever");
  const isCount = !!clause.take("many") || (clause.says(/^count$/) && !!clause.take("often"));
  if (isSequence && (absent || isCount || exception.repeated)) return undefined;
  const as = isCount ? "count" : isSequence ? "sequence" : isPlural(token) || isEach || isTimed ? "list" : "one";
  // "How many events?" counts a bleeding each time, and "how many different events?" once.
  const isEachTime =
    isCount &&
    isEvent(task) &&
    !absent &&
    !exception.repeated &&
    !/^(di|unique|kinds? |types? )/.test(token?.lead ?? "");
  return { ask: "classes", task, as: isEachTime ? "stretches" : as, ...(absent && { absent }), ...exception };
};
