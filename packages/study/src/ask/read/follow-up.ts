// What "it", "then" and "and the clipper?" refer to.
import type { AnswerValue } from "../answer.js";
import type { Instant, Query, Scope, Term } from "../query.js";
import { termsIn } from "../terms.js";
import { isPart, type FoundScope } from "./scopes.js";
import type { Tag, Token } from "./tokens.js";

/** What the last answer was about. */
export interface Context {
  /** Where its question was understood. */
  query?: Query;
  /** Its question as a model would get it: without its scopes, and whole. */
  open?: { question: string; whole: string; scopes: Scope[] };
  /** The class that the answer named, or else the one that the question did. */
  topic?: Term;
  /** The time that the answer gave. */
  seconds?: number;
}

export function contextOf(query: Query, value: AnswerValue | null): Context {
  const [first] = termsIn(query);
  const [only, ...others] = [value].flat();
  const isNamed = query.ask === "classes" || query.ask === "ranking" || query.ask === "neighbour";
  if (isNamed && typeof value !== "boolean")
    return {
      query,
      ...(typeof only === "string" && others.length === 0 && { topic: { task: first!.task, label: only } }),
    };
  const subjects = termsIn({ ...query, within: [] });
  const seconds = query.ask === "time" && typeof value === "number" ? value : undefined;
  return { query, seconds, ...(subjects.length === 1 && !isNamed && { topic: first }) };
}

export const termToken = (term: Term, at: Pick<Token, "from" | "to"> = { from: 0, to: 0 }): Token => ({
  ...at,
  text: "",
  tag: term.task === undefined ? "operation" : "term",
  terms: [term],
});

const scopesOf = ({ query, open }: Context): Scope[] => query?.within ?? open?.scopes ?? [];

const PREPOSITIONS: readonly Tag[] = [
  "during",
  "before",
  "after",
  "outside",
  "while",
  "throughout",
  "until",
  "of",
  "than",
  "with",
];

/** The time that "then" means. */
export function thenOf(context: Context): Scope[] | undefined {
  const { query, seconds, topic } = context;
  if (seconds !== undefined && query?.ask === "time") {
    const isEdge = query.within.length === 0 && topic && !query.what.absent;
    const at: Instant = isEdge ? { edge: query.edge, of: topic, stretch: query.stretch } : { seconds };
    return [{ part: "instant", at }];
  }
  if (scopesOf(context).length > 0) return scopesOf(context);
  return topic && [{ part: "during", of: topic }];
}

/** Puts a class in the place of each pronoun, and drops those that refer to nothing. One that cannot be placed stays. */
export function bindPronouns(tokens: readonly Token[], context: Context | undefined): Token[] {
  const has = (...tags: Tag[]): boolean => tokens.some(({ tag }) => tags.includes(tag));
  const mentioned = context && [context.topic, ...termsIn(context.query ?? context.open?.scopes ?? [])];
  const bound: Token[] = [];
  for (let at = 0; at < tokens.length; at++) {
    const [before, token, after] = [tokens[at - 1], tokens[at]!, tokens[at + 1]];
    const isDangling =
      (token.tag === "before" || token.tag === "after") &&
      (!after ||
        (after.tag === "task" && at === tokens.length - 2 && /^(next|previous|following|preceding)$/.test(token.text)));
    if (isDangling && context && !has("term")) {
      // In "and before?", the class is the one that the last question stood beside.
      const own = context.query;
      const anchor =
        own?.ask === "neighbour" && own.side !== token.tag ? own.of : (termsIn(scopesOf(context))[0] ?? context.topic);
      const chosen = own && own.ask !== "neighbour" && "task" in own ? (context.topic ?? anchor) : anchor;
      if (chosen && !tokens.slice(0, at).some(({ tag }) => tag === "before" || tag === "after")) {
        bound.push(...(after ? [after] : []), token, termToken(chosen, token));
        break;
      }
    }
    if (token.tag !== "it") {
      bound.push(token);
      continue;
    }
    const isObject = before !== undefined && PREPOSITIONS.includes(before.tag) && !token.afterAux;
    if (after?.tag === "task" && !after.afterAux && token.text !== "it") {
      const term = mentioned?.find(
        (own) => own?.task === after.terms![0]!.task && (own?.label ?? own?.ranking) !== undefined,
      );
      bound.push(term ? termToken(term, token) : token);
      at++;
      continue;
    }
    if (after?.tag === "operation") continue;
    const isRelative =
      token.text === "that" && !token.afterAux && !isObject && after !== undefined && before !== undefined;
    const isDummy =
      !isObject &&
      has("task") &&
      !(
        has("use", "see", "appear") ||
        !has("at", "clock", "amount", "when", "during", "before", "after", "first", "last", "longest", "shortest") ||
        (tokens.at(-1)?.tag === "during" && !has("clock", "amount"))
      );
    const isAnticipating = token.text === "it" && after?.tag === "term";
    if (isRelative || isDummy || isAnticipating) continue;
    // With nothing said before, "how long did it take?" is about the operation.
    const term = context ? context.topic : token.text === "it" && !isObject && !has("use", "see") ? {} : undefined;
    bound.push(term ? { ...token, ...termToken(term, token) } : token);
  }
  return bound;
}

const replaceTerm = (scope: Scope, term: Term): Scope =>
  JSON.parse(JSON.stringify(scope), (key, own: unknown) => (key === "of" ? term : own)) as Scope;

/** The last query with another class in it. That takes the place of a class of its own task, if there is one. */
function withTerm(query: Query, term: Term): Query | undefined {
  const isAlike = (own: Term): boolean => own.task === term.task;
  const subject = termsIn({ ...query, within: [] });
  const scoped = query.within.filter((scope) => termsIn(scope).length === 1 && termsIn(scope).every(isAlike));
  const isAsked = "task" in query && !("among" in query);
  if (scoped.length === 1 && (isAsked || !subject.some(isAlike)))
    return { ...query, within: query.within.map((scope) => (scope === scoped[0] ? replaceTerm(scope, term) : scope)) };
  if (query.ask === "neighbour") return query.is === undefined ? { ...query, of: term } : undefined;
  if ("what" in query && subject.length === 1) {
    // After "how long was the hook used?", "and clipping?" could be about the phase or the hook in it.
    const isScoped = query.within.some((scope) => termsIn(scope).some((own) => own.task === subject[0]!.task));
    return isScoped && !isAlike(subject[0]!) ? undefined : { ...query, what: { ...query.what, terms: [term] } };
  }
  if (isAsked && query.task !== term.task && query.within.length === 0)
    return { ...query, within: [{ part: "during", of: term }] };
  return undefined;
}

/** For a question that has only a class, a task or scopes: the last query, with those in it. */
export function completeEllipsis(
  rest: readonly Token[],
  found: readonly FoundScope[],
  context: Context,
): Query | undefined {
  const { query, topic } = context;
  const [token, ...others] = rest;
  const [beside] = found.map((own) => own.beside);
  if (!query || others.length > 0) return undefined;
  const isOfTopic = beside && found.length === 1 && !token;
  if (isOfTopic && (query.ask === "neighbour" || (beside.of === topic && (isPart(topic) || query.ask !== "classes"))))
    return { ask: "neighbour", ...beside, within: [] };
  const scopes = found.map(({ scope }) => scope).filter((own) => !(own.part === "during" && own.of.task === undefined));
  const scoped = found.length > 0 ? ({ ...query, within: scopes } as Query) : query;
  if (found.length > 0 && query.ask === "order") return undefined;
  if (!token) return found.length > 0 ? scoped : undefined;
  if (token.tag === "task")
    return "task" in scoped && !("among" in scoped) && !("is" in scoped)
      ? { ...scoped, task: token.terms![0]!.task! }
      : undefined;
  return withTerm(scoped, token.terms?.[0] ?? {});
}

/** For a question without a subject, as in "how many times?" or "and the shortest?": the words that the last one lends it. */
export function lentWords(rest: readonly Token[], { query, topic }: Context): Token[] | undefined {
  if (!query) return undefined;
  const word = (tag: Tag): Token => ({ tag, text: "", from: 0, to: 0 });
  const isMeasure = rest.some(({ tag }) => ["long", "when", "often", "share", "start", "end"].includes(tag));
  if ("task" in query && !isMeasure) {
    const choices =
      query.ask === "ranking"
        ? query.among?.flatMap((label) => [termToken({ task: query.task, label }), word("or")])
        : [];
    return [{ ...word("task"), terms: [{ task: query.task }] }, ...(choices ?? [])];
  }
  const asked = isMeasure ? [] : query.ask === "duration" ? [word("long")] : [];
  return topic && [...asked, termToken(topic)];
}
