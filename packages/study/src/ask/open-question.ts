// A question as a model should get it: whole, and without the scopes that its frames will stand for.
import type { Context, OpenQuestion } from "./read/context.js";
import type { Parsed } from "./read/read-question.js";
import { scopesOf } from "./read/scopes.js";
import { is } from "./read/tokens.js";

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
    : bare.replace(/^[\s,]+|[\s,]+(?=\?|$)/g, "").replace(/ {2,}/g, " ");
}

export function openQuestionOf(question: string, parsed: Parsed, context: Context | undefined): OpenQuestion {
  const { tokens, rest, isElliptical } = parsed;
  const own = { bare: withoutScopes(question, parsed), whole: question, scopes: scopesOf(parsed.scopes) };
  const hasPronoun = rest.some((token) => is(token, "it") || (is(token, "term") && token.text === ""));
  const isJoined = tokens.length > 0 && /^\W*(and|what about|how about)\b/i.test(question);
  if (!context || !(isElliptical || hasPronoun || isJoined)) return own;
  const { bare, whole, scopes } = context.open;
  const isOnlyScopes = isElliptical && rest.length === 0 && own.scopes.length > 0;
  return {
    bare: isOnlyScopes ? bare : `${bare.slice(-MOST_CARRIED)} ${own.bare}`,
    whole: `${whole.slice(-MOST_CARRIED)} ${question}`,
    scopes: own.scopes.length > 0 ? own.scopes : scopes,
  };
}
