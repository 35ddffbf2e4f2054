// Turns a question into a query, by rules. Every word must be accounted for, or there is none.
import { distinct } from "@surgkit/base/internal";
import type { Query, Scope, Term } from "../query.js";
import { termsIn } from "../terms.js";
import { CLASS_RULES } from "./class-rules.js";
import { Clause } from "./clause.js";
import { bindPronouns, completeEllipsis, lentWords, thenOf, type Context } from "./follow-up.js";
import { MEASURE_RULES } from "./measure-rules.js";
import type { Names } from "./names.js";
import { takeScopes, type FoundScope } from "./scopes.js";
import { tokenize, type Tag, type Token } from "./tokens.js";

/** No rule reads a longer question, and correcting its words would take long. */
const MOST_CHARACTERS = 500;
const ASKING: readonly Tag[] = ["what", "long", "often", "many", "share", "much"];

/** A question as far as rules understand it. */
export interface Parsed {
  /** Only where all of it is understood. */
  query?: Query;
  tokens: Token[];
  scopes: FoundScope[];
  /** The tokens that are in no scope. */
  rest: Token[];
  /** It has no meaning without the question before it. */
  isElliptical: boolean;
}

/** Why a well-formed query still cannot be put to these labels. */
export function objectionTo(query: Query, names: Names): string | undefined {
  const subjects = termsIn({ ...query, within: [] });
  const rated = distinct(termsIn(query).flatMap(({ task }) => (task !== undefined && names.isRated(task) ? task : [])));
  const isGraded = subjects.some(
    ({ task, label }) => rated.includes(task!) && label === undefined && !names.hasAbsence(task!),
  );
  const isRating = query.ask === "classes" || (query.ask === "presence" && !isGraded && !query.what.absent);
  if (rated.length > 0 && (!isRating || termsIn(query.within).some(({ task }) => rated.includes(task!))))
    return `The labels rate ${rated[0]!} over whole spans, and do not time it. Ask what its value was.`;
  const isAlone = ({ task, label }: Term): boolean =>
    task !== undefined &&
    !names.tasks[task]!.multiLabel &&
    query.within.some((own) => own.part === "during" && own.of.task === task && (label ?? query.ask) !== own.of.label);
  // "Was there cutting during dissection?" is about what was done, which phases do not say.
  if (subjects.some(isAlone))
    return "The labels give one phase at a time, and do not say what else was done during it.";
  return undefined;
}

/** In "how long did it last?", it is no place in an order. */
function withLastAsVerb(tokens: readonly Token[]): Token[] {
  const isMeasured = tokens.some(({ tag }) =>
    ["long", "longest", "shortest", "more", "less", "above", "below", "done", "unit"].includes(tag),
  );
  return tokens.map((token, at) => {
    const [before, after] = [tokens[at - 1], tokens[at + 1]];
    const isAfterSubject =
      before && ["term", "task", "it", "operation", "stretch", "use"].includes(before.tag) && !token.afterAux;
    const isOrder =
      after &&
      ["use", "see", "appear", "stretch", "time", "term", "task", "amount", "unit", "occur", "half"].includes(
        after.tag,
      );
    const isUsedLast = before?.tag === "use" && before.text === "used";
    return token.text === "last" && isMeasured && isAfterSubject && !isOrder && !isUsedLast
      ? { ...token, tag: "occur" }
      : token;
  });
}

/** "The whole of clipping" after "during" is that phase, and all of it only in a yes-or-no question. */
function withWholeFirst(tokens: readonly Token[]): Token[] {
  const moved = [...tokens];
  for (let at = moved.length - 1; at > 0; at--) {
    if (moved[at]!.tag !== "whole" || !["during", "throughout"].includes(moved[at - 1]!.tag)) continue;
    const [whole] = moved.splice(at, moved[at + 1]?.tag === "of" ? 2 : 1);
    if (moved[at]?.tag !== "operation") moved.splice(at - 1, 0, whole!);
  }
  return moved;
}

function applyRules(
  rest: readonly Token[],
  scopes: readonly FoundScope[],
  isYesOrNo: boolean,
  names: Names,
): Query | undefined {
  for (const rule of [...CLASS_RULES, ...MEASURE_RULES]) {
    const clause = new Clause(rest, scopes, isYesOrNo, names);
    const asked = rule(clause);
    const isPartial = (scope: Scope): boolean => !(scope.part === "during" && scope.of.task === undefined);
    if (asked && clause.isSpent) return { ...asked, within: clause.within.filter(isPartial) };
  }
  return undefined;
}

export function readQuestion(question: string, names: Names, operation: string, context?: Context): Parsed {
  if (question.length > MOST_CHARACTERS) return { tokens: [], scopes: [], rest: [], isElliptical: false };
  const written = tokenize(question, names, operation);
  const opening = written.findIndex(
    ({ tag, text }) => tag !== "and" && tag !== "also" && !(text === "then" && written.length > 2),
  );
  const tokens = bindPronouns(withWholeFirst(withLastAsVerb(opening < 0 ? [] : written.slice(opening))), context);
  const isAsking = tokens.some(({ tag }) => ASKING.includes(tag));
  const firstWord = tokens.find(({ tag }) => tag !== "ever");
  const isOpenedByAux = !!(tokens[0]?.afterAux || firstWord?.afterAux);
  const { scopes, rest: all } = takeScopes(tokens, !isAsking && !isOpenedByAux);
  const parsed = { tokens, scopes, rest: all, isElliptical: false };

  let rest = all;
  const then = rest.find(({ tag }) => tag === "then");
  if (then && context) {
    const isNext =
      then.text === "then" &&
      context.topic &&
      rest.every(({ tag }) => ["what", "occur", "then"].includes(tag)) &&
      !rest.some(({ text }) => text.endsWith("ing"));
    if (isNext) return { ...parsed, query: { ask: "neighbour", side: "after", of: context.topic!, within: [] } };
    const own = thenOf(context);
    if (own) scopes.push(...own.map((scope) => ({ scope, tokens: [then] })));
    if (own) parsed.rest = rest = rest.filter((token) => token !== then);
  }
  const [head] = rest;
  const isYesOrNo =
    (isOpenedByAux || !!head?.afterAux) &&
    !ASKING.includes(head?.tag as Tag) &&
    !rest.some(({ tag }) => tag === "when" || tag === "what");

  const content = rest.filter(({ tag }) => !["for", "of", "whole", "with", "total"].includes(tag));
  const isBare = content.every(({ tag }) => ["term", "task", "operation"].includes(tag)) && !isYesOrNo;
  const isElliptical = isBare && (opening > 0 || content.length + scopes.length === 1);
  if (isElliptical && (context || opening > 0)) {
    const isWhole = content.length === 0 && scopes.length === 0 && rest.some(({ tag }) => tag === "total");
    const found = isWhole ? [{ scope: { part: "during", of: {} } as const, tokens: rest }] : scopes;
    return { ...parsed, isElliptical, query: context && completeEllipsis(content, found, context) };
  }

  const hasSubject = rest.some(({ tag }) =>
    ["term", "task", "operation", "unknown", "untracked", "ambiguous", "it"].includes(tag),
  );
  const isLeaning =
    context &&
    !hasSubject &&
    (scopes.length === 0 || opening > 0) &&
    !rest.some(({ tag }) => tag === "what" && rest.some((own) => own.tag === "use" || own.tag === "occur"));
  if (isLeaning) {
    const lent = lentWords(rest, context);
    const inherited =
      scopes.length > 0 ? scopes : (context.query?.within ?? []).map((scope) => ({ scope, tokens: [] }));
    const usable = inherited.filter(
      ({ scope }) => scope.part !== "instant" || scopes.length > 0 || lent?.[0]?.tag === "task",
    );
    return { ...parsed, query: lent && applyRules([...rest, ...lent], usable, isYesOrNo, names) };
  }
  return { ...parsed, query: applyRules(rest, scopes, isYesOrNo, names) };
}
