// What "it", "that phase" and a bare "and before?" refer to.
import type { Term } from "../query.js";
import { termsIn } from "../terms.js";
import { scopesBefore, type Context } from "./context.js";
import { has, is, isPlural, termOf, termToken, type Token } from "./tokens.js";

/** In "and before?" or "what was the next phase?", the class that they stand beside. */
function withAnchor(tokens: readonly Token[], context: Context): readonly Token[] {
  const at = tokens.findIndex((own) => is(own, "before after"));
  const [side, task, ...more] = at < 0 ? [] : tokens.slice(at);
  const isAdjective = is(task, "task") && /^(next|previous|following|preceding)$/.test(side!.text);
  if (!side || more.length > 0 || (task && !isAdjective) || has(tokens, "term")) return tokens;
  const { query, topic } = context;
  const [scoped] = termsIn(scopesBefore(context));
  const isTurned = query?.ask === "neighbour" && query.side !== side.tag;
  const anchor = isTurned ? query.of : query && "what" in query ? (scoped ?? topic) : (topic ?? scoped);
  return anchor ? [...tokens.slice(0, at), ...(task ? [task] : []), side, termToken(anchor, side)] : tokens;
}

/** As in "the phase that came next", "which phase is it at 10:00?" and "was it the hook?". */
function refersToNothing(tokens: readonly Token[], at: number): boolean {
  const [before, token, after] = [tokens[at - 1], tokens[at]!, tokens[at + 1]];
  if (is(after, "operation") || (token.text === "it" && is(after, "term"))) return true;
  if (!token.afterAux && is(before, "during before after outside while throughout until of than with")) return false;
  if (token.text === "that" && !token.afterAux && before && after) return true;
  const isPlaced = tokens.some((own) =>
    is(own, "at clock amount when while then before after first last longest shortest"),
  );
  const next = tokens.slice(at).find((own) => is(own, "term use see appear"));
  return isPlaced && has(tokens, "task") && !is(next, "use see appear");
}

/** Puts a class in the place of each pronoun, and drops those that refer to nothing. One that cannot be placed stays. */
export function bindPronouns(written: readonly Token[], context: Context | undefined): Token[] {
  // After "how long was the hook used in clipping?", "and before that?" is "and before?".
  const isBeside = written.length === 2 && is(written[0], "before after") && written[1]!.text === "that";
  const isOfScope = isBeside && context?.seconds === undefined && context?.query && "what" in context.query;
  const tokens = context ? withAnchor(isOfScope && context.topic ? written.slice(0, 1) : written, context) : written;
  const mentioned = context ? [context.topic ?? {}, ...termsIn(context.query ?? context.open.scopes)] : [];
  const [asksTask, isOfUse] = [has(tokens, "task"), has(tokens, "use see appear")];
  const isOfOthers = tokens.some(
    (own) => is(own, "term") || (is(own, "task") && (isPlural(own) || termOf(own).task !== context?.topic?.task)),
  );
  const bound: Token[] = [];
  const bind = (token: Token, term: Term | undefined): number => bound.push(term ? termToken(term, token) : token);
  for (let at = 0; at < tokens.length; at++) {
    const [token, after] = [tokens[at]!, tokens[at + 1]];
    if (!is(token, "it")) bound.push(token);
    else if (is(after, "task") && !after!.afterAux && token.text !== "it") {
      const { task } = termOf(tokens[++at]!);
      bind(
        token,
        mentioned.find((own) => own.task === task && (own.label ?? own.ranking) !== undefined),
      );
    } else if (refersToNothing(tokens, at)) continue;
    // After a time, "was the hook used after that?" is counted from that time, and "what came after that?" is not.
    else if (context?.seconds !== undefined && is(tokens[at - 1], "before after until") && isOfOthers)
      bound.push({ ...token, tag: "clock", value: context.seconds });
    // After a time, "which phase was that?" is about that time.
    else if (context?.seconds !== undefined && asksTask && token.afterAux && !isOfUse)
      bound.push({ ...token, tag: "then" });
    // With nothing said before, "how long did it take?" is about the operation.
    else bind(token, context ? context.topic : token.text === "it" && token.afterAux && !isOfUse ? {} : undefined);
  }
  // "In which phases?" is about the class before it.
  const isOnlyWhere = bound.length === 3 && is(bound[0], "during") && is(bound[1], "what") && is(bound[2], "task");
  if (isOnlyWhere && context) bind({ ...bound[2]!, tag: "it", afterAux: true }, context.topic);
  return bound;
}
