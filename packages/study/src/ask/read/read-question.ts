// Turns a question into a query, by rules. Every word must be accounted for, or there is none.
import type { Query } from "../query.js";
import { termsIn } from "../terms.js";
import { CLASS_RULES } from "./class-rules.js";
import { Clause } from "./clause.js";
import { thenOf, widened, type Context } from "./context.js";
import { withoutSmallWords } from "./dropped.js";
import { aboutTheSame, completeQuery, correctName, lentWords, overall, withPlace } from "./ellipsis.js";
import { withIdioms, withoutOpeningDenial } from "./idioms.js";
import { MEASURE_RULES } from "./measure-rules.js";
import type { Names } from "./names.js";
import { bindPronouns } from "./pronouns.js";
import { takeScopes, type FoundScope } from "./scopes.js";
import { has, is, isPlural, termOf, tokenize, type Token } from "./tokens.js";
import { hasTwoClocks, mayBeLength } from "./two-meanings.js";
import { YES_OR_NO_RULES } from "./yes-or-no-rules.js";

/** No rule reads a longer question, and correcting its words would take long. */
export const MOST_READ = 500;
const RULES = [...CLASS_RULES, ...MEASURE_RULES, ...YES_OR_NO_RULES];

/** A question as far as rules understand it. */
export interface Parsed {
  /** Only where all of it is understood. */
  query?: Query;
  tokens: readonly Token[];
  scopes: FoundScope[];
  /** The tokens that are in no scope. */
  rest: Token[];
  isYesOrNo: boolean;
  /** It has no meaning without the question before it. */
  isElliptical?: boolean;
}

function divide(tokens: readonly Token[], context: Context | undefined): Parsed {
  const isOpenedByAux = !!tokens[0]?.afterAux;
  const isWhenAsked =
    !isOpenedByAux &&
    !tokens.some((own) => is(own, "what long often many share much") || (own.afterComma && own.afterAux));
  const { scopes, rest } = takeScopes(tokens, isWhenAsked);
  const then = rest.find((own) => is(own, "then"));
  const before = then && context && thenOf(context);
  if (before) scopes.push(...before.map((scope) => ({ scope, tokens: [then] })));
  const isAsking = is(rest[0], "long often many share much") || has(rest, "when what");
  const isYesOrNo = (isOpenedByAux || !!rest[0]?.afterAux) && !isAsking;
  return { tokens, scopes, rest: rest.filter((own) => !before || own !== then), isYesOrNo };
}

function applyRules({ rest, scopes, isYesOrNo }: Parsed, names: Names): Query | undefined {
  if (isYesOrNo && scopes.some((own) => mayBeLength(own, rest))) return undefined;
  for (const rule of RULES) {
    const clause = new Clause(rest, scopes, isYesOrNo, names);
    const asked = rule(clause);
    if (asked && clause.isSpent) return hasTwoClocks(clause.scopes) ? undefined : { ...asked, within: clause.within };
  }
  return undefined;
}

/** As in "and the clipper?", "and overall?" or "during clipping?". */
function readEllipsis(parsed: Parsed, content: Token[], names: Names, context: Context): Query | undefined {
  const corrected = parsed.scopes.length === 0 && correctName(content, context);
  if (corrected) return applyRules(divide(corrected, undefined), names);
  const isOverall = content.length + parsed.scopes.length === 0 && has(parsed.rest, "total");
  return isOverall ? overall(context) : completeQuery(content, parsed.scopes, context);
}

/** A question without a subject keeps the last one's, and its scopes unless it has its own. */
function readWithoutSubject(parsed: Parsed, names: Names, context: Context): Query | undefined {
  const placed = parsed.scopes.length === 0 && withPlace(parsed.rest, context);
  if (placed) return placed;
  const lent = lentWords(parsed.rest, context);
  const kept = (context.query?.within ?? []).filter(({ part }) => part !== "instant" || is(lent?.[0], "task"));
  const scopes = parsed.scopes.length > 0 ? parsed.scopes : kept.map((scope) => ({ scope, tokens: [] }));
  return lent && applyRules({ ...parsed, rest: [...parsed.rest, ...lent], scopes }, names);
}

export function readQuestion(question: string, names: Names, operation: string, last?: Context): Parsed {
  const written = withoutOpeningDenial(
    withoutSmallWords(question.length > MOST_READ ? [] : tokenize(question, names, operation)),
  );
  const opening = written.findIndex((own) => !is(own, "and also") && !(own.text === "then" && written.length > 3));
  const words = withIdioms(opening < 0 ? [] : written.slice(opening));
  const context = last && widened(last, words);
  const parsed = divide(bindPronouns(words, context), context);
  const { tokens, scopes, rest, isYesOrNo } = parsed;

  const same = context && aboutTheSame(words, context);
  if (same) return { ...parsed, query: same };

  const isWhatNext =
    tokens.some(({ text }) => text === "then") &&
    tokens.every((own) => is(own, "what then occur") && !own.text.endsWith("ing"));
  if (isWhatNext && context?.topic?.task !== undefined)
    return { ...parsed, query: { ask: "neighbour", side: "after", of: context.topic, within: [] } };

  const content = rest.filter((own) => !is(own, "for of whole with total"));
  const isBare = !isYesOrNo && content.every((own) => is(own, "term task operation"));
  if (isBare && (opening > 0 || (context && content.length + scopes.length === 1 && !is(content[0], "task"))))
    return { ...parsed, isElliptical: true, query: context && readEllipsis(parsed, content, names, context) };

  // After "which phase is it at 10:00?", "which tools?" is about that time too, and after "how long was Calot?" about Calot.
  const isBrief = tokens.length === 2 && is(tokens[0], "what") && is(tokens[1], "task");
  const kept = (context?.query && context.topic?.task !== undefined ? thenOf(context) : context?.query?.within) ?? [];
  if (isBrief && kept.length > 0 && termsIn(kept).every(({ task }) => task !== termOf(tokens[1]!).task))
    return { ...parsed, query: applyRules({ ...parsed, scopes: kept.map((scope) => ({ scope, tokens: [] })) }, names) };

  if (isBrief && kept.length > 0 && !isPlural(tokens[1])) return { ...parsed, isElliptical: true };

  const hasSubject = has(rest, "term task operation unknown untracked ambiguous it");
  const isWhole = has(rest, "what") && (scopes.length > 0 || has(rest, "order"));
  if (context && !hasSubject && !isWhole && (scopes.length === 0 || opening > 0)) {
    const query = readWithoutSubject(parsed, names, context);
    if (query || !has(rest, "what")) return { ...parsed, query };
  }
  return { ...parsed, query: applyRules(parsed, names) };
}
