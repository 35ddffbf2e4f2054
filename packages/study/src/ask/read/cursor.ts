// Reads a class, one of its edges, or a time from a place in a question.
import type { Instant, Ranking, Term } from "../query.js";
import { outerStretch } from "../terms.js";
import { isStage } from "../words.js";
import { is, type Tag, type Tags, type Token } from "./tokens.js";

export const RANKINGS: Partial<Record<Tag, Ranking>> = {
  first: "first",
  last: "last",
  longest: "longest",
  shortest: "shortest",
  ordinal: "first",
};

/** Whether it is a part of the operation, or all of it, and not something that comes and goes. */
export const isPart = ({ task }: Term): boolean => task === undefined || isStage(task);

export const edgeOf = (edge: "start" | "end", of: Term): Instant => ({ edge, of, stretch: outerStretch(edge) });

export class Cursor {
  constructor(
    readonly tokens: readonly Token[],
    public at: number,
  ) {}

  is<Text extends string>(tags: Tags<Text>, ahead = 0): boolean {
    return is<Text>(this.tokens[this.at + ahead], tags);
  }

  take<Text extends string>(tags: Tags<Text>): Token | undefined {
    return this.is<Text>(tags) ? this.tokens[this.at++] : undefined;
  }

  /** Only within the same clause. */
  takeNear<Text extends string>(tags: Tags<Text>): Token | undefined {
    return this.tokens[this.at]?.afterComma ? undefined : this.take<Text>(tags);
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
      const ranked = this.take("first last longest shortest ordinal");
      const [term] = (ranked ? this.take("task") : this.take("term task"))?.terms ?? [];
      if (!term) return undefined;
      if (ranked) return { ...term, ranking: RANKINGS[ranked.tag], ...(ranked.value && { place: ranked.value }) };
      // "Before any instrument" means something, and "before any phase" does not.
      return term.label !== undefined || !isPart(term) ? term : undefined;
    });
  }

  /** As in "the start of clipping", "clipping ended", "the hook's first use" or "the end". A bare class gives only `of`. */
  anchor(): { of: Term; instant?: Instant } | undefined {
    return this.attempt(() => {
      const words: Token[] = [];
      const has = <Text extends string>(tags: Tags<Text>): Token | undefined =>
        words.find((own) => is<Text>(own, tags));
      let of = this.term();
      while (!of && this.is("start enter end leave reach first last ordinal use stretch see time")) {
        words.push(this.tokens[this.at++]!);
        // In "before the end did the bag appear", the end is not the bag's.
        const { afterAux, afterComma } = this.tokens[this.at] ?? {};
        if (afterAux || afterComma) break;
        of = this.attempt(() => (this.take("of"), this.term()));
        if (!of && this.is("of") && this.is("use stretch first last", 1)) this.at++;
      }
      if (!of && !(words.length === 1 && has("start end"))) return undefined;
      while (of && !has("start enter end leave done reach")) {
        const word = isPart(of)
          ? this.takeNear("start end done")
          : this.takeNear("start enter end leave first last use see appear stretch");
        if (!word) break;
        words.push(word);
      }
      if (has("ordinal") && !has("stretch time") && has("use")?.text !== "use") return undefined;
      const edge = has("start enter reach")
        ? "start"
        : has("end leave done last")
          ? "end"
          : has("first ordinal appear") && "start";
      if (!edge) return { of: of! };
      const stretch = has("ordinal")?.value ?? (!has("first") && (has("last") || edge === "end") ? -1 : 1);
      return { of: of ?? {}, instant: { edge, of: of ?? {}, stretch } };
    });
  }

  /** A time, or one that is counted from a class's edge. `edge` is what a bare class stands for. */
  instant(edge?: "start" | "end"): Instant | undefined {
    return this.attempt((): Instant | undefined => {
      if (this.take("halfway")) {
        this.attempt(() => (this.take("of"), this.take("operation")));
        return this.is("term of") ? undefined : { share: 0.5 };
      }
      const time = this.take("clock amount");
      if (!time) {
        const anchor = this.anchor();
        return anchor?.instant ?? (anchor?.of.task !== undefined && edge ? edgeOf(edge, anchor.of) : undefined);
      }
      const offset = time.tag === "amount" ? this.#offset(time.value!) : undefined;
      if (offset) return offset;
      this.take("mark");
      // "Ten minutes in", but not "at 10:00 in which phase".
      if (this.is("during into") && !this.is("term task first last what", 1))
        this.at += this.is("operation", 1) ? 2 : 1;
      return { seconds: time.value! };
    });
  }

  #offset(seconds: number): Instant | undefined {
    return this.attempt(() => {
      const side = this.take("before after into from")?.tag;
      const from = side && this.instant(side === "after" ? "end" : "start");
      if (!from || "share" in from) return undefined;
      // "Five minutes from the end" lies before it.
      if (side === "from" && !("edge" in from && from.of.task === undefined)) return undefined;
      const offset =
        side === "before" || (side === "from" && "edge" in from && from.edge === "end") ? -seconds : seconds;
      return "edge" in from ? { ...from, offset } : { seconds: from.seconds + offset };
    });
  }
}
