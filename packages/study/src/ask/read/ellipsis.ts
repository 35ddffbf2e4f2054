// Completes a question that leaves out what the last one said, as in "and the clipper?" or "how many times?".
import type { Query, Term } from "../query.js";
import { mapTerms, outerStretch, termsIn } from "../terms.js";
import type { Context } from "./context.js";
import { isPart } from "./cursor.js";
import { scopesOf, type FoundScope } from "./scopes.js";
import { has, is, termOf, termToken, type Tag, type Token } from "./tokens.js";

/** Whether it is measured against an instant, which another scope would leave behind. */
const isCounted = (query: Query): boolean => query.ask === "order" || (query.ask === "time" && !!query.since);

/** The last query with another class in it. That takes the place of a class of its own task, if there is one. */
function withTerm(query: Query, term: Term): Query | undefined {
  const isAlike = (own: Term): boolean => own.task === term.task;
  if (query.ask === "time" && query.since) return { ...query, what: { terms: [term] } };
  const subject = termsIn({ ...query, within: [], only: undefined });
  const [scoped, ...others] = query.within.filter((own) => termsIn(own).length === 1 && termsIn(own).every(isAlike));
  const asksTask = "task" in query && !("among" in query) && !("is" in query);
  if (scoped && others.length === 0 && (asksTask || !subject.some(isAlike)))
    return { ...query, within: query.within.map((own) => (own === scoped ? mapTerms(own, () => term) : own)) };
  if (query.ask === "neighbour") return "is" in query || term.task === undefined ? undefined : { ...query, of: term };
  if ("what" in query && subject.length === 1) return { ...query, what: { ...query.what, terms: [term] } };
  const isScope = asksTask && query.task !== term.task && query.within.length === 0;
  return isScope ? { ...query, within: [{ part: "during", of: term }] } : undefined;
}

/** For a question that has only a class, a task or scopes: the last query, with those in it. */
export function completeQuery(
  rest: readonly Token[],
  found: readonly FoundScope[],
  { query, topic }: Context,
): Query | undefined {
  const [[token, ...others], beside] = [rest, found.length === 1 ? found[0]!.beside : undefined];
  if (!query || others.length > 0 || (found.length > 0 && isCounted(query))) return undefined;
  // A new scope or phase could be meant for either of two places in these.
  const isOfPart = found.length > 0 || !is(token, "term") || isPart(termOf(token!));
  if (isOfPart && ("only" in query || (found.length === 0 && query.within.some(({ part }) => part === "any"))))
    return undefined;
  const isOfTopic = beside && beside.of === topic && (isPart(topic) || query.ask !== "classes");
  if (beside && !token && (query.ask === "neighbour" || isOfTopic)) return { ask: "neighbour", ...beside, within: [] };
  const scoped = found.length > 0 ? { ...query, within: scopesOf(found) } : query;
  if (!token) return found.length > 0 ? scoped : undefined;
  if (is(token, "term")) return withTerm(scoped, termOf(token));
  if (is(token, "operation"))
    return query.within.length > 0 && !isCounted(query)
      ? { ...query, within: [] }
      : query.ask === "duration" && !query.stretch
        ? { ...query, what: { terms: [{}] } }
        : undefined;
  return "task" in scoped && !("among" in scoped) && !("is" in scoped)
    ? { ...scoped, task: termOf(token).task! }
    : undefined;
}

/** "And in all?": the last query without its scopes, and of every stretch. */
export function overall({ query }: Context): Query | undefined {
  if (!query || isCounted(query)) return undefined;
  const whole = mapTerms({ ...query, within: [] }, (term) => ({ ...term, at: undefined }));
  return whole.ask === "duration" ? { ...whole, stretch: undefined } : whole;
}

/** "By how much?" after a comparison, and "when was that?" or "for how long?" after one stretch or a condition that no class stands for. */
export function aboutTheSame(tokens: readonly Token[], { query }: Context): Query | undefined {
  const [asked, ...others] = tokens.filter((own) => !is(own, "it for occur"));
  if (query?.ask === "comparison" && is(asked, "much") && others.length === 0) return { ...query, margin: true };
  if (!query || !("what" in query) || isCounted(query) || "denied" in query || "each" in query) return undefined;
  const { what, within } = query;
  const isOuter = query.ask === "time" && query.stretch === outerStretch(query.edge);
  const stretch = "stretch" in query && !isOuter && query.stretch !== "mean" ? query.stretch : undefined;
  const isPlain = stretch === undefined && !what.absent && what.terms.length === 1;
  // "It" is the class, which was not absent.
  const isOfClass = what.absent && tokens.some(({ text }) => text === "it");
  if (isPlain || isOfClass || within.some(({ part }) => part === "instant")) return undefined;
  if (others.length === 0 && is(asked, "long")) return { ask: "duration", what, ...(stretch && { stretch }), within };
  if (!is(asked, "when") || others.length > 1 || !others.every((own) => is(own, "start end"))) return undefined;
  const edge = is(others[0], "end") ? "end" : "start";
  return { ask: "time", what, edge, stretch: stretch ?? outerStretch(edge), within };
}

/** "And the second?" after a ranking, and "and the last?" after the first minutes. */
export function withPlace([token, ...others]: readonly Token[], { query }: Context): Query | undefined {
  if (!query || !token || others.length > 0) return undefined;
  if (query.ask === "ranking" && is(token, "ordinal")) return { ...query, place: token.value };
  const { tag: part } = token;
  const [scope, ...more] = query.within;
  return (part === "first" || part === "last") &&
    scope &&
    "seconds" in scope &&
    scope.part !== part &&
    more.length === 0
    ? { ...query, within: [{ ...scope, part }] }
    : undefined;
}

/** After a question that failed only for one name, that question with this class in its place. */
export function correctName([token, ...others]: readonly Token[], { tokens = [] }: Context): Token[] | undefined {
  const unclear = tokens.filter((own) => is(own, "untracked ambiguous unknown"));
  if (!is(token, "term") || others.length > 0 || unclear.length !== 1 || is(unclear[0], "unknown")) return undefined;
  return tokens.map((own) => (own === unclear[0] ? { ...termToken(termOf(token!), own), loose: token!.loose } : own));
}

/** For a question without a subject, as in "how many times?" or "and the shortest?": the words that the last one lends it. */
export function lentWords(rest: readonly Token[], { query, topic }: Context): Token[] | undefined {
  const word = (tag: Tag): Token => ({ tag, text: "", from: 0, to: 0 });
  const isMeasure = has(rest, "long when share start end") || (has(rest, "often") && !has(rest, "most least"));
  // After "how long was it out of view?", so is "how often?".
  const wasAbsent = query && ("what" in query ? query.what.absent && !("denied" in query) : "absent" in query);
  const denial = wasAbsent && !has(rest, "use see appear not away") ? [word("away")] : [];
  if (query && "task" in query && !isMeasure) {
    const among = "among" in query ? query.among! : [];
    const choices = among.flatMap((label) => [termToken({ task: query.task, label }), word("or")]);
    const { task, except } = query;
    const exception = except === undefined ? [] : [word("outside"), termToken({ task, label: except })];
    return [{ ...word("task"), terms: [{ task }] }, ...choices, ...exception, ...denial];
  }
  if (has(rest, "what") && !isMeasure) return undefined;
  return (
    query &&
    topic && [
      ...(!isMeasure && query.ask === "duration" ? [word("long")] : []),
      termToken(topic),
      ...(query.ask === "classes" ? [] : denial),
    ]
  );
}
