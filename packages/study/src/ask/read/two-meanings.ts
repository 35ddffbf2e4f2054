// Scopes whose numbers may be meant in two ways. A question that has one is not computed.
import { isPart } from "./cursor.js";
import type { FoundScope } from "./scopes.js";
import { has, is, termOf, type Token } from "./tokens.js";

/** In "did clipping go beyond 2 minutes?" and "was it used for between 1 and 2 minutes?", that is no time on the clock. */
export function mayBeLength({ scope, tokens }: FoundScope, rest: readonly Token[]): boolean {
  const [opening] = tokens;
  if (scope.part !== "span" || !is(tokens.at(-1), "amount") || is(opening, "before by")) return false;
  const before = rest.findLast(({ from }) => from < opening!.from);
  if (before?.text === "for" || /^(beyond|up to)$/.test(opening!.text)) return true;
  const isOfPart = rest.every((own) => !is(own, "term task") || isPart(termOf(own)));
  const isOfOnset = rest.some(
    (own) =>
      is(own, "start enter reach appear see ever") ||
      /^(happen|occur|t\w+ place|going on|under ?way)/.test(own.text) ||
      /^(any|there|they|we)$/.test(own.lead ?? ""),
  );
  return isOfPart && !isOfOnset;
}

/** Beside "during Calot", "the first minute" and "at the start" may be Calot's or the operation's. */
export const hasTwoClocks = (scopes: readonly FoundScope[]): boolean =>
  scopes.some(({ scope }) => scope.part === "during" && scope.of.task !== undefined && isPart(scope.of)) &&
  scopes.some(
    ({ tokens }) => has(tokens, "first last half halfway amount start end") && !has(tokens, "term task operation mark"),
  );
