// Takes out of a question the phrases that say which part of the operation it is about.
import type { Instant, Ranking, Scope, Term } from "../query.js";
import { isStage } from "../words.js";
import type { Tag, Token } from "./tokens.js";

/** A scope, with the words that it came from. */
export interface FoundScope {
  scope: Scope;
  tokens: Token[];
  /** Where it is before or after a class and no edge of that is named, as in "after clipping". */
  beside?: { side: "before" | "after"; of: Term };
}

export const RANKINGS: Partial<Record<Tag, Ranking>> = {
  first: "first",
  last: "last",
  longest: "longest",
  shortest: "shortest",
  ordinal: "first",
};

export const isPart = ({ task }: Term): boolean => task === undefined || isStage(task);

export const edgeOf = (edge: "start" | "end", of: Term): Instant => ({ edge, of, stretch: edge === "start" ? 1 : -1 });

/** Reads tokens from a place on. */
class Cursor {
  constructor(
    readonly tokens: readonly Token[],
    public at: number,
  ) {}

  is(...tags: Tag[]): boolean {
    return tags.includes(this.tokens[this.at]?.tag as Tag);
  }

  take(...tags: Tag[]): Token | undefined {
    return this.is(...tags) ? this.tokens[this.at++] : undefined;
  }

  /** Only within the same clause. */
  takeNear(...tags: Tag[]): Token | undefined {
    return this.tokens[this.at]?.afterComma ? undefined : this.take(...tags);
  }

  /** Goes back if `read` finds nothing. */
  attempt<Value>(read: () => Value | undefined): Value | undefined {
    const { at } = this;
    const value = read();
    if (value === undefined) this.at = at;
    return value;
  }

  term(): Term | undefined {
    return this.attempt(() => {
      if (this.take("operation")) {
        while (this.take("operation"));
        return {};
      }
      const ranked = this.take("first", "last", "longest", "shortest", "ordinal");
      const token = this.take(ranked ? "task" : "term", ...(ranked ? [] : (["task"] as const)));
      if (!token || !ranked)
        return token && (token.tag === "term" || !isPart(token.terms![0]!)) ? token.terms![0] : undefined;
      return { ...token.terms![0], ranking: RANKINGS[ranked.tag], ...(ranked.value && { place: ranked.value }) };
    });
  }

  /** As in "the start of clipping", "clipping ended", "the hook's first use" or "the end". A bare class gives only `of`. */
  anchor(): { of: Term; instant?: Instant } | undefined {
    return this.attempt(() => {
      const words: Token[] = [];
      let of = this.term();
      while (
        !of &&
        this.is("start", "enter", "end", "leave", "first", "last", "ordinal", "use", "stretch", "see", "time")
      ) {
        words.push(this.tokens[this.at++]!);
        of = this.attempt(() => (this.take("of"), this.term()));
        if (!of && this.tokens[this.at + 1]?.tag !== "term")
          this.attempt(() => this.take("of") && (this.is("use", "stretch", "first", "last") || undefined));
      }
      if (!of && !(words.length === 1 && ["start", "end"].includes(words[0]!.tag))) return undefined;
      const trailing: Tag[] =
        of && isPart(of)
          ? ["start", "end", "done"]
          : ["start", "enter", "end", "leave", "first", "last", "use", "see", "appear", "stretch"];
      const hasEdge = (): boolean => words.some(({ tag }) => ["start", "enter", "end", "leave", "done"].includes(tag));
      for (let word; of && !hasEdge() && (word = this.takeNear(...trailing));) words.push(word);
      const has = (...tags: Tag[]): Token | undefined => words.find(({ tag }) => tags.includes(tag));
      if (words.some(({ tag }) => tag === "ordinal") && !has("use", "stretch", "time")) return undefined;
      const edge = has("start", "enter")
        ? "start"
        : has("end", "leave", "done", "last")
          ? "end"
          : has("first", "ordinal", "appear") && "start";
      if (!edge) return { of: of! };
      const stretch = has("ordinal")?.value ?? (has("first") ? 1 : has("last") || edge === "end" ? -1 : 1);
      return { of: of ?? {}, instant: { edge, of: of ?? {}, stretch } };
    });
  }

  /** A time, or one that is counted from a class's edge. `edge` is what a bare class stands for. */
  instant(edge?: "start" | "end"): Instant | undefined {
    return this.attempt((): Instant | undefined => {
      if (this.take("halfway")) return (this.take("of"), this.take("operation"), { share: 0.5 });
      const time = this.take("clock", "amount");
      if (!time) {
        const anchor = this.anchor();
        return anchor && (anchor.instant ?? (edge && edgeOf(anchor.of.task === undefined ? "end" : edge, anchor.of)));
      }
      const offset = time.tag === "amount" ? this.#offset(time.value!) : undefined;
      if (offset) return offset;
      this.take("mark");
      this.attempt(
        () =>
          this.take("during", "into") &&
          (this.take("operation") ?? (this.is("term", "task", "first", "last", "what") ? undefined : true)),
      );
      return { seconds: time.value! };
    });
  }

  #offset(seconds: number): Instant | undefined {
    return this.attempt(() => {
      const side = this.take("before", "after", "into")?.tag;
      const from = side && this.instant(side === "after" ? "end" : "start");
      if (!from || !("edge" in from) || (side === "into" && from.of.task === undefined)) return undefined;
      return { ...from, offset: side === "before" ? -seconds : seconds };
    });
  }
}

/** In "between 5 and 10 minutes" and "from minute 5 to 10", one unit serves both ends. */
function range(cursor: Cursor, opening: Tag | undefined): Scope | undefined {
  const [first, joint, second] = cursor.tokens.slice(cursor.at);
  const unitOf = ({ text, tag }: Token): number | undefined =>
    tag === "number" || text.includes(":") ? undefined : /\bh/.test(text) ? 3600 : /\bm/.test(text) ? 60 : 1;
  const isJoined = joint?.tag === (opening === "between" ? "and" : "until") || joint?.tag === "until";
  const ends = [first, second].filter((own) => own && ["number", "amount", "clock"].includes(own.tag)) as Token[];
  if (isJoined && ends.length === 2 && ends.some(({ tag }) => tag === "number")) {
    const unit =
      ends.map(unitOf).find((own) => own !== undefined) ??
      (first!.value === 0 && second!.tag !== "number" ? 1 : undefined);
    if (unit === undefined) return undefined;
    const [from, to] = ends.map(({ tag, value }) => ({ seconds: value! * (tag === "number" ? unit : 1) }));
    cursor.at += 3;
    return { part: "span", from, to };
  }
  if (opening !== "between" && opening !== "from" && !cursor.is("clock", "amount")) return undefined;
  const from = cursor.instant(opening === "between" ? "end" : "start");
  if (!from) return undefined;
  // "From Calot to packaging" may or may not include packaging, but "until" does not.
  const to = cursor.attempt(() => {
    const word = cursor.take(opening === "between" ? "and" : "until", "until");
    return word && cursor.instant(opening === "between" || /til/.test(word.text) ? "start" : undefined);
  });
  if (to) return { part: "span", from, to };
  if (opening !== "from" || cursor.is("until")) return undefined;
  cursor.take("onwards", "for");
  return { part: "span", from };
}

/** As in "the first five minutes of clipping" or "the second half". */
function portion(cursor: Cursor): Scope | undefined {
  const word = cursor.take("first", "last", "ordinal");
  const length = word && cursor.take("amount", "unit", "half");
  if (!length || (word.tag === "ordinal" && (length.tag !== "half" || word.value !== 2))) return undefined;
  const part = word.tag === "first" ? "first" : "last";
  const of = cursor.attempt(() => cursor.take("of") && cursor.term()) ?? {};
  if (length.tag === "half")
    return of.task === undefined ? { part: "span", [part === "first" ? "to" : "from"]: { share: 0.5 } } : undefined;
  const beside = of.task === undefined ? cursor.attempt(() => around(cursor, length.value!)) : undefined;
  return beside ?? { part, seconds: length.value!, of };
}

/** As in "the two minutes before clipping". */
function around(cursor: Cursor, seconds: number): Scope | undefined {
  const side = cursor.take("before", "after")?.tag;
  const at = side && cursor.instant(side === "after" ? "end" : "start");
  if (!at || "share" in at) return undefined;
  const offset = side === "after" ? seconds : -seconds;
  const other =
    "seconds" in at ? { seconds: Math.max(0, at.seconds + offset) } : { ...at, offset: offset + (at.offset ?? 0) };
  return side === "after" ? { part: "span", from: at, to: other } : { part: "span", from: other, to: at };
}

function whileScope(cursor: Cursor, isWhen: boolean): Scope | undefined {
  const isDenied = !!cursor.take("not");
  cursor.take("during", "occur");
  const anchor = cursor.anchor();
  if (!anchor) return undefined;
  if (anchor.instant) return isWhen && !isDenied ? { part: "instant", at: anchor.instant } : undefined;
  const isAway = !isDenied && !isPart(anchor.of) && !!cursor.takeNear("not", "away");
  if (isAway) cursor.takeNear("use", "see", "occur");
  return { part: isDenied || isAway ? "outside" : "during", of: anchor.of };
}

function scopeAt(cursor: Cursor, isWhenAsked: boolean): Omit<FoundScope, "tokens"> | undefined {
  const found = (read: () => Scope | undefined): Omit<FoundScope, "tokens"> | undefined => {
    const scope = cursor.attempt(read);
    return scope && { scope };
  };
  const opening = cursor.take(
    "during",
    "throughout",
    "while",
    "when",
    "outside",
    "before",
    "after",
    "between",
    "from",
    "until",
    "by",
    "at",
    "for",
    "done",
  );
  const instant = (): Scope | undefined => {
    const at = cursor.instant();
    return at && { part: "instant", at };
  };
  const tag = opening?.tag;
  switch (tag) {
    case "when":
    case "while":
      return tag === "when" && (isWhenAsked || opening!.text !== "when")
        ? undefined
        : found(() => whileScope(cursor, tag === "when"));
    case "before":
    case "after":
    case "until":
    case "by": {
      const [start, side] = [cursor.at, tag === "after" ? "after" : "before"] as const;
      const anchor = cursor.anchor();
      if (anchor && !anchor.instant && (tag === "by" || anchor.of.task === undefined)) return undefined;
      cursor.at = start;
      const at = cursor.instant(side === "after" ? "end" : "start");
      const scope: Scope | undefined = at && (side === "after" ? { part: "span", from: at } : { part: "span", to: at });
      return (
        scope && { scope, ...(anchor && !anchor.instant && tag !== "until" && { beside: { side, of: anchor.of } }) }
      );
    }
    case "between":
    case "from":
      return found(() => range(cursor, tag));
    case "at":
      return found(instant);
    case "for":
    case "done":
      return found(() => portion(cursor));
    case undefined: {
      const isTime =
        cursor.is("clock", "halfway") ||
        (cursor.is("amount") &&
          ["mark", "during", "into", "before", "after"].includes(cursor.tokens[cursor.at + 1]?.tag ?? ""));
      return found(() => portion(cursor)) ?? found(() => range(cursor, tag)) ?? (isTime ? found(instant) : undefined);
    }
    default: {
      const during = (): Scope | undefined => {
        const of = cursor.term();
        if (of && !isPart(of)) cursor.takeNear("use", "see");
        return of && { part: tag === "outside" ? "outside" : "during", of };
      };
      if (tag === "outside") return found(during);
      const beside = (): Scope | undefined => {
        const length = cursor.take("amount", "unit");
        return length && around(cursor, length.value!);
      };
      return found(() => portion(cursor)) ?? found(beside) ?? found(() => range(cursor, tag)) ?? found(during);
    }
  }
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
