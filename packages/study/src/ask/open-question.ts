// A question as a model should get it: whole, and without the scopes that its frames will stand for.
import { termInWords } from "./compute/phrases.js";
import type { Context, OpenQuestion } from "./read/context.js";
import type { Parsed } from "./read/read-question.js";
import { scopesOf } from "./read/scopes.js";
import { has, is, termOf } from "./read/tokens.js";

/** Of the conversation so far, a model gets this many characters. */
const MOST_CARRIED = 1000;

function withoutScopes(question: string, { scopes, rest }: Parsed): string {
  const partial = scopesOf(scopes);
  const spans = scopes
    .filter(({ scope }) => partial.includes(scope))
    .map(({ tokens }) => ({ from: tokens[0]!.from, to: tokens.at(-1)!.to }));
  const cuts = [...spans, ...rest.filter((own) => is(own, "directly"))];
  const isCut = (at: number): boolean => cuts.some(({ from, to }) => at >= from && at < to);
  const bare =
    spans.length === 0 ? question : question.replace(/[^]/g, (character, at: number) => (isCut(at) ? "" : character));
  return bare === question || !/\p{L}/u.test(bare)
    ? question
    : bare
        .replace(/^[\s,]+|[\s,]+(?=\?|$)/g, "")
        .replace(/ {2,}/g, " ")
        .replace(/\bthe(?=\W*$)/, "this");
}

/** In "during Calot or clipping" and "darker after clipping than before", the scope is only half of the time that is meant. */
function isPartlyScoped({ tokens, scopes, rest }: Parsed): boolean {
  const beside = scopes.flatMap(({ tokens: own }) => [
    tokens[tokens.indexOf(own[0]!) - 1],
    tokens[tokens.indexOf(own.at(-1)!) + 1],
  ]);
  const isJoined = beside.some((own) => own && rest.includes(own) && is(own, "and or not") && !own.afterComma);
  const isChoice = scopes.some(({ scope }) => scope.part === "any");
  return scopes.length > 0 && (isJoined || isChoice || has(rest, "than before after only"));
}

/** A model has not seen the answer that "it" refers to. */
function withNames(text: string, question: string, { rest }: Parsed): string {
  return rest.reduce((named, token) => {
    const word = question.slice(token.from, token.to);
    const isBound = is(token, "term") && token.text === "" && /^(it|that|them|those)$/i.test(word);
    return isBound ? named.replace(new RegExp(`\\b${word}\\b`), () => termInWords(termOf(token))) : named;
  }, text);
}

export function openQuestionOf(question: string, parsed: Parsed, context: Context | undefined): OpenQuestion {
  const { tokens, rest, isElliptical } = parsed;
  if (isPartlyScoped(parsed)) return { bare: question, whole: question, scopes: [] };
  const own = { bare: withoutScopes(question, parsed), whole: question, scopes: scopesOf(parsed.scopes) };
  const hasPronoun = rest.some((token) => is(token, "it") || (is(token, "term") && token.text === ""));
  const isJoined = tokens.length > 0 && /^\W*(and|what about|how about)\b/i.test(question);
  if (!context || !(isElliptical || hasPronoun || isJoined)) return own;
  const { bare, whole, scopes } = context.open;
  // A question that was computed is nothing for a model to answer again.
  const isOwn = hasPronoun || parsed.isYesOrNo || has(rest, "what");
  if (context.query && !parsed.query && !isElliptical && isOwn) {
    const [named, all] = [own.bare, question].map((text) => withNames(text, question, parsed)) as [string, string];
    return { bare: named, whole: all, scopes: own.scopes.length > 0 ? own.scopes : scopes };
  }
  const isOnlyScopes = isElliptical && rest.length === 0 && own.scopes.length > 0;
  return {
    bare: isOnlyScopes ? bare : `${bare.slice(-MOST_CARRIED)} ${own.bare}`,
    whole: `${whole.slice(-MOST_CARRIED)} ${question}`,
    scopes: own.scopes.length > 0 ? own.scopes : scopes,
  };
}
