// Takes out of a question the phrases that say which part of the operation it is about.
import type { Scope, Term } from "../query.js";
import { isInstrument } from "../words.js";
import { Cursor, isPart } from "./cursor.js";
import { is, type Token } from "./tokens.js";

/** A scope, with the words that it came from. */
export interface FoundScope {
  scope: Scope;
  tokens: Token[];
  /** Where it is before or after a class and no edge of that is named, as in "after clipping". */
  beside?: { side: "before" | "after"; of: Term };
}

/** "During the operation" leaves nothing out. */
export const scopesOf = (found: readonly FoundScope[]): Scope[] =>
  found.map(({ scope }) => scope).filter((own) => !(own.part === "during" && own.of.task === undefined));

/** In "between 5 and 10 minutes" and "from minute 5 to 10", one unit serves both ends. */
function sharedUnit(cursor: Cursor, isBetween: boolean): Scope | undefined {
  const [first, joint, second] = cursor.tokens.slice(cursor.at);
  const [bare, other] = is(first, "number") ? [first, second] : [second, first];
  const isJoined = is(joint, "until") || (isBetween && is(joint, "and"));
  if (!isJoined || !is(bare, "number") || !is(other, "amount clock")) return undefined;
  if (other!.text.includes(":") && bare!.value !== 0) return undefined;
  const unit = /\bh/.test(other!.text) ? 3600 : /\bm/.test(other!.text) ? 60 : 1;
  const [from, to] = [first!, second!].map((own) => ({ seconds: own.value! * (own === bare ? unit : 1) }));
  cursor.at += 3;
  return { part: "span", from, to };
}

function range(cursor: Cursor, opening?: "between" | "from"): Scope | undefined {
  const isBetween = opening === "between";
  const shared = sharedUnit(cursor, isBetween);
  const start = cursor.at;
  const from = !shared && (opening || cursor.is("clock amount")) && cursor.instant(isBetween ? "end" : "start");
  if (!from) return shared;
  // "From Calot to packaging" may or may not include packaging, but "until" does not.
  const to = cursor.attempt(() => {
    const word = isBetween ? cursor.take("and until") : cursor.take("until");
    return word && cursor.instant(isBetween || /til/.test(word.text) ? "start" : undefined);
  });
  if (to) return { part: "span", from, to };
  if (opening !== "from" || cursor.is("until")) return undefined;
  // "Bleeding from the hook" names a cause.
  const isCause = cursor.at === start + 1 && is(cursor.tokens[start], "term");
  return cursor.take("onwards for") || !isCause ? { part: "span", from } : undefined;
}

/** As in "the two minutes before clipping". */
function around(cursor: Cursor, seconds: number): Scope | undefined {
  const side = cursor.take("before after")?.tag;
  const at = side && cursor.instant(side === "after" ? "end" : "start");
  if (!at || "share" in at) return undefined;
  const offset = side === "after" ? seconds : -seconds;
  const other =
    "seconds" in at ? { seconds: Math.max(0, at.seconds + offset) } : { ...at, offset: offset + (at.offset ?? 0) };
  return side === "after" ? { part: "span", from: at, to: other } : { part: "span", from: other, to: at };
}

/** As in "the first five minutes of clipping" or "the second half". */
function portion(cursor: Cursor): Scope | undefined {
  const word = cursor.take("first last ordinal");
  const length = word && cursor.take("amount unit half");
  if (!length || (is(word, "ordinal") && (length.tag !== "half" || word.value !== 2))) return undefined;
  const part = is(word, "first") ? "first" : "last";
  const of = cursor.attempt(() => cursor.take("of") && cursor.term()) ?? {};
  if (of.task !== undefined)
    return length.tag === "half" || !isPart(of) ? undefined : { part, seconds: length.value!, of };
  if (length.tag === "half") return { part: "span", [part === "first" ? "to" : "from"]: { share: 0.5 } };
  return cursor.attempt(() => around(cursor, length.value!)) ?? { part, seconds: length.value!, of };
}

/** As in "while the hook was out of view" or "when clipping began". */
function clause(cursor: Cursor, isWhen: boolean): Scope | undefined {
  const isDenied = !!cursor.take("not");
  cursor.take("during occur");
  const anchor = cursor.anchor();
  if (!anchor) return undefined;
  if (anchor.instant) return isWhen && !isDenied ? { part: "instant", at: anchor.instant } : undefined;
  const isAway = !isDenied && !isPart(anchor.of) && !!cursor.takeNear("not away");
  if (isAway) cursor.takeNear("use see occur");
  return { part: isDenied || isAway ? "outside" : "during", of: anchor.of };
}

function during(cursor: Cursor): Scope | undefined {
  const of = cursor.term();
  if (of && !isPart(of)) cursor.takeNear("use see");
  return of && { part: "during", of };
}

/** As in "during Calot or clipping". */
function anyOf(cursor: Cursor): Scope | undefined {
  const terms: Term[] = [];
  let isLast = false;
  while (!isLast) {
    isLast = terms.length > 0 && !!cursor.take("or");
    if (isLast) cursor.take("during");
    else if (terms.length > 0 && !cursor.tokens[cursor.at]?.afterComma) return undefined;
    const [term] = cursor.take("term")?.terms ?? [];
    if (!term || !isPart(term)) return undefined;
    terms.push(term);
  }
  return { part: "any", terms };
}

/** "Outside the bag" is a place, and "apart from the hook" leaves out a class, and not its time. */
function outside(cursor: Cursor, { text }: Token): Scope | undefined {
  const of = cursor.term();
  if (!of || isPart(of)) return of && { part: "outside", of };
  const isOfTime = /^outside| (in|during)$/.test(text) && (!isInstrument(of.task!) || cursor.takeNear("use"));
  return isOfTime ? { part: "outside", of } : undefined;
}

function instant(cursor: Cursor): Scope | undefined {
  const at = cursor.instant();
  return at && { part: "instant", at };
}

function oneSided(cursor: Cursor, opening: Token): Omit<FoundScope, "tokens"> | undefined {
  const [start, side] = [cursor.at, is(opening, "after") ? "after" : "before"] as const;
  const anchor = cursor.anchor();
  const isBare = anchor !== undefined && !anchor.instant;
  cursor.at = start;
  // "Close to the hook" is no time, and "time to the hook" is.
  const isPlace =
    /^(to|through|thru|-)$/.test(opening.text) && !is(cursor.tokens[start - 2], "long time unit occur start");
  // "By Calot" and "through Calot" may or may not include it.
  const at =
    isPlace || (isBare && /^(by|thr)/.test(opening.text) && !is(opening, "before"))
      ? undefined
      : cursor.instant(side === "after" ? "end" : "start");
  if (!at) return undefined;
  const scope: Scope = side === "after" ? { part: "span", from: at } : { part: "span", to: at };
  return isBare && !is(opening, "until") ? { scope, beside: { side, of: anchor.of } } : { scope };
}

/** The ways to read what follows each word that may open a scope. */
function readersAfter(opening: Token | undefined, cursor: Cursor, isWhenAsked: boolean): (() => Scope | undefined)[] {
  const inPortion = (): Scope | undefined => portion(cursor);
  switch (opening?.tag) {
    case "when":
      return isWhenAsked || opening.text !== "when" ? [] : [() => clause(cursor, true)];
    case "while":
      return [() => clause(cursor, false)];
    case "between":
      return [() => range(cursor, "between")];
    case "from":
      return [() => range(cursor, "from")];
    case "at":
      return [() => instant(cursor)];
    case "outside":
      return [() => outside(cursor, opening)];
    case "for":
    case "done":
      return [inPortion];
    case undefined: {
      const isTime =
        cursor.is("clock halfway") || (cursor.is("amount") && cursor.is("mark during into before after from", 1));
      const isFromEdge = !cursor.is("from", 1) || cursor.is("start end", 2);
      return [inPortion, () => range(cursor), () => (isTime && isFromEdge ? instant(cursor) : undefined)];
    }
    default: {
      const beside = (): Scope | undefined => {
        const length = cursor.take("amount unit");
        return length && around(cursor, length.value!);
      };
      const inAny = (): Scope | undefined => (is(opening, "during") ? anyOf(cursor) : undefined);
      return [inPortion, beside, () => range(cursor), inAny, () => during(cursor)];
    }
  }
}

function scopeAt(cursor: Cursor, isWhenAsked: boolean): Omit<FoundScope, "tokens"> | undefined {
  const opening = cursor.take("during throughout while when outside before after between from until by at for done");
  if (is(opening, "before after until by")) return oneSided(cursor, opening!);
  for (const read of readersAfter(opening, cursor, isWhenAsked)) {
    const scope = cursor.attempt(read);
    if (scope) return { scope };
  }
  return undefined;
}

/** `isWhenAsked` is false where "when" can only open a clause, as in "which phase was it when the hook appeared?". */
export function takeScopes(tokens: readonly Token[], isWhenAsked: boolean): { scopes: FoundScope[]; rest: Token[] } {
  const [scopes, rest]: [FoundScope[], Token[]] = [[], []];
  for (let at = 0; at < tokens.length;) {
    const cursor = new Cursor(tokens, at);
    const found = scopeAt(cursor, isWhenAsked);
    if (found) scopes.push({ ...found, tokens: tokens.slice(at, cursor.at) });
    else rest.push(tokens[at]!);
    at = found ? cursor.at : at + 1;
  }
  return { scopes, rest };
}
