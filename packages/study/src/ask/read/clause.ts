// What is left of a question without its scopes. A rule takes from it what it understands, and must leave nothing.
import type { Bound, Condition, Scope, Stretch, Term } from "../query.js";
import type { Names } from "./names.js";
import { isPart, RANKINGS, type FoundScope } from "./scopes.js";
import type { Tag, Token } from "./tokens.js";

/** These say only that something holds, or join words that a rule has taken. */
const SOFT: readonly Tag[] = [
  "use",
  "see",
  "appear",
  "occur",
  "of",
  "for",
  "during",
  "total",
  "operation",
  "whole",
  "throughout",
];

export class Clause {
  readonly #tokens: Token[];
  scopes: FoundScope[];

  constructor(
    readonly all: readonly Token[],
    scopes: readonly FoundScope[],
    /** It opens with "was", "did" or the like. */
    readonly isYesOrNo: boolean,
    readonly names: Names,
  ) {
    [this.#tokens, this.scopes] = [[...all], [...scopes]];
  }

  get within(): Scope[] {
    return this.scopes.map(({ scope }) => scope);
  }

  get isInstant(): boolean {
    return this.within.some(({ part }) => part === "instant");
  }

  get isSpent(): boolean {
    return this.#tokens.every(({ tag }) => SOFT.includes(tag));
  }

  count(...tags: Tag[]): number {
    return this.#tokens.filter(({ tag }) => tags.includes(tag)).length;
  }

  has(...tags: Tag[]): boolean {
    return this.count(...tags) > 0;
  }

  /** Takes the first token that has one of the tags. */
  take(...tags: Tag[]): Token | undefined {
    const at = this.#tokens.findIndex(({ tag }) => tags.includes(tag));
    return at < 0 ? undefined : this.#tokens.splice(at, 1)[0];
  }

  takeAll(...tags: Tag[]): Token[] {
    return Array.from({ length: this.count(...tags) }, () => this.take(...tags)!);
  }

  /** The token that came `by` places after this one. */
  beside(token: Token, by: number): Token | undefined {
    return this.all[this.all.indexOf(token) + by];
  }

  isMultiLabel({ task }: Term): boolean {
    return task !== undefined && this.names.tasks[task]!.multiLabel;
  }

  /** As in "more than twice" or "under five minutes". */
  takeBound(of: "amount" | "repeats"): Bound | undefined {
    const amount = this.#tokens.find(({ tag }) => tag === of || (of === "amount" && tag === "clock"));
    if (!amount || !this.isYesOrNo) return undefined;
    const sides = {
      more: "above",
      above: "above",
      done: "above",
      less: "below",
      below: "below",
      "at-least": "at-least",
      "at-most": "at-most",
    } as const;
    const word = this.take(...(Object.keys(sides) as Tag[]));
    if ((!word && of === "amount") || word?.text === "done") return undefined;
    this.take(amount.tag);
    this.take("than");
    return { is: word ? sides[word.tag as keyof typeof sides] : "exactly", value: amount.value! };
  }

  /** Which stretch is meant. "The second hook" may be another hook, so a place needs a word such as "time" or "use". */
  takeStretch(): Stretch | undefined {
    const word = this.take("first", "last", "longest", "shortest", "ordinal");
    if (word?.tag === "ordinal" && !this.has("stretch", "time", "use", "moment")) this.#tokens.push(word);
    if (!word) return undefined;
    this.takeAll("stretch");
    if (word.tag === "longest" || word.tag === "shortest") return word.tag;
    return word.tag === "last" ? -1 : (word.value ?? 1);
  }

  /** A task that is spoken of, and not asked for: "the longest phase", or "any instrument". */
  #takeTaskAsTerm(): Term | undefined {
    const token = this.take("task");
    if (!token) return undefined;
    const [term, word] = [token.terms![0]!, this.beside(token, -1)];
    const ranking = word && RANKINGS[word.tag];
    if (!ranking || !isPart(term)) return isPart(term) ? undefined : term;
    this.#tokens.splice(this.#tokens.indexOf(word), 1);
    const place = word.value ?? (this.beside(word, -1)?.tag === "ordinal" ? this.take("ordinal")?.value : undefined);
    return this.scopes.length > 0 ? undefined : { ...term, ranking, ...(place && { place }) };
  }

  /** The classes that the clause is about. A phase beside an instrument becomes a scope, as in "hook time, Calot". */
  takeTerms(): Term[] | undefined {
    const hadTask = this.has("task");
    const described = this.#takeTaskAsTerm();
    if (hadTask && !described) return undefined;
    let tokens = this.takeAll("term");
    const parts = tokens.filter(({ terms }) => isPart(terms![0]!));
    const isMixed = parts.length === 1 && (tokens.length > 1 || (described !== undefined && !isPart(described)));
    if (isMixed) {
      const part = parts[0]!;
      // "Was the hook used for clipping?" asks what it did.
      const isJoined = [-1, 1].some((by) => ["and", "or", "than"].includes(this.beside(part, by)?.tag ?? ""));
      if (isJoined || (this.beside(part, -1)?.text === "for" && this.has("use"))) return undefined;
      this.scopes.push({ scope: { part: "during", of: part.terms![0]! }, tokens: [part] });
      tokens = tokens.filter((own) => own !== part);
      this.take("with");
    }
    // "Was Calot's triangle visible?" and "was coagulation used?" are not about phases.
    if (tokens.some(({ terms, loose }) => loose && isPart(terms![0]!)) && this.has("use", "see")) return undefined;
    if (tokens.some(({ terms }) => /^(target|verb)$/.test(terms![0]!.task!)) && this.has("see", "appear"))
      return undefined;
    const terms = [...(described ? [described] : []), ...tokens.map((own) => own.terms![0]!)];
    if (terms.length > 0) return terms;
    // In "time spent in clipping", the scope is the subject.
    const during = this.scopes.filter(({ scope }) => scope.part === "during" && scope.of.task !== undefined);
    if (during.length !== (this.has("than") ? 2 : 1)) return [];
    this.scopes = this.scopes.filter((own) => !during.includes(own));
    return during.map(({ scope }) => (scope as { of: Term }).of);
  }

  /** The terms with the words that join and deny them. `each` is an "and" that does not say "at once". */
  takeCondition(): (Condition & { each?: boolean; denial?: Token }) | undefined {
    const terms = this.takeTerms();
    if (!terms) return undefined;
    if (terms.length === 0) return { terms: [{}] };
    const without = this.#tokens.find(({ tag }) => tag === "without");
    if (without && terms.length === 2 && this.beside(without, 1)?.terms?.[0] === terms[1] && !this.has("and", "or")) {
      this.take("without");
      this.scopes.push({ scope: { part: "outside", of: terms.pop()! }, tokens: [without] });
    }
    const denials = this.takeAll("not", "away", "without");
    const isNeither = denials.length > 1 && denials.slice(1).every(({ text }) => text === "nor");
    if (denials.length > 1 && !isNeither) return undefined;
    const [denial] = denials;
    if (denial && this.beside(denial, -1)?.tag === "with") this.take("with");
    if (terms.length === 1) return { terms, denial };
    const [together, isOr] = [this.takeAll("together", "with").length > 0, this.takeAll("or").length > 0 || isNeither];
    const isAnd = this.takeAll("and").length > 0;
    const isOneAtATime = terms.every((own) => own.task === terms[0]!.task && !this.isMultiLabel(own));
    // "The hook and not the clipper" denies only one.
    const isPartial = denial && this.beside(denial, -1)?.tag === "and";
    if (isPartial || (isOr && (isAnd || together)) || !(isOr || isAnd || together)) return undefined;
    if (isOneAtATime && together && this.isYesOrNo) return undefined;
    return { terms, denial, ...(together && !isOneAtATime && { together }), ...(isAnd && !together && { each: true }) };
  }
}
