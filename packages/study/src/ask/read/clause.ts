// What is left of a question without its scopes. A rule takes from it what it understands, and must leave nothing.
import type { Asked, Bound, Condition, Instant, Scope, Stretch, Term } from "../query.js";
import { outerStretch } from "../terms.js";
import { isInstrument } from "../words.js";
import { isPart, RANKINGS } from "./cursor.js";
import type { Names } from "./names.js";
import { scopesOf, type FoundScope } from "./scopes.js";
import { has, is, termOf, type Tag, type Tags, type Token } from "./tokens.js";

export type Rule = (clause: Clause) => Asked | undefined;

const BOUNDS: Partial<Record<Tag, Bound["is"]>> = {
  more: "above",
  above: "above",
  done: "above",
  less: "below",
  below: "below",
  "at-least": "at-least",
  "at-most": "at-most",
};

export class Clause {
  readonly #left: Token[];
  scopes: FoundScope[];

  constructor(
    readonly all: readonly Token[],
    scopes: readonly FoundScope[],
    /** It opens with "was", "did" or the like. */
    readonly isYesOrNo: boolean,
    readonly names: Names,
  ) {
    [this.#left, this.scopes] = [[...all], [...scopes]];
  }

  get within(): Scope[] {
    return scopesOf(this.scopes);
  }

  get isInstant(): boolean {
    return this.within.some(({ part }) => part === "instant");
  }

  /** What may be left says only that something holds, or joins words that a rule has taken. */
  get isSpent(): boolean {
    return this.#left.every((own) => is(own, "use see appear occur of for during total operation whole throughout"));
  }

  has<Text extends string>(tags: Tags<Text>): boolean {
    return has<Text>(this.#left, tags);
  }

  /** Whether the question has such words, taken or not. */
  says(words: RegExp): boolean {
    return this.all.some(({ text }) => words.test(text));
  }

  /** Takes the first token that has one of the tags. */
  take<Text extends string>(tags: Tags<Text>): Token | undefined {
    const at = this.#left.findIndex((own) => is<Text>(own, tags));
    return at < 0 ? undefined : this.#left.splice(at, 1)[0];
  }

  takeAll<Text extends string>(tags: Tags<Text>): Token[] {
    return this.#left.filter((own) => is<Text>(own, tags)).map(() => this.take<Text>(tags)!);
  }

  /** The token that came `by` places after this one. */
  beside(token: Token, by: number): Token | undefined {
    return this.all[this.all.indexOf(token) + by];
  }

  addScope(scope: Scope): void {
    this.scopes.push({ scope, tokens: [] });
  }

  isMultiLabel({ task }: Term): boolean {
    return task !== undefined && this.names.tasks[task]!.multiLabel;
  }

  /** The class in "apart from the hook", where the question asks for others of its task. */
  takeException(task: string): { except?: string } {
    const word = this.#left.find((own) => is(own, "outside"));
    const token = word && this.beside(word, 1);
    if (!is(token, "term") || termOf(token!).task !== task) return {};
    this.#left.splice(this.#left.indexOf(word!), 2);
    this.take("other");
    return { except: termOf(token!).label };
  }

  /** With a scope, "again" leaves out the first stretch, which may be all that the scope holds. */
  takeAgain({ terms: [of, ...others] }: Condition): void {
    if (others.length > 0 || this.within.length === 0 || !this.take("again")) return;
    this.addScope({ part: "span", from: { edge: "end", of: of!, stretch: 1 } });
  }

  /** As in "more than twice" or "under five minutes". */
  takeBound(of: "amount" | "repeats"): Bound | undefined {
    if (!this.isYesOrNo || !this.has(of) || this.says(/^done$/)) return undefined;
    const word = this.take("more above done less below at-least at-most");
    // "Over in five minutes" is not "over five minutes".
    if ((!word && of === "amount") || (is(word, "done") && this.beside(word!, 1)?.tag !== of)) return undefined;
    this.take("than");
    return { is: word ? BOUNDS[word.tag]! : "exactly", value: this.take(of)!.value! };
  }

  /** Which stretch is meant. "The second hook" may be another hook, so a place needs a word such as "time" or "use". */
  takeStretch(): Stretch | undefined {
    const isOfUses =
      has(this.all, "stretch time moment") ||
      this.says(/^use$/) ||
      this.all.some(
        (own, at) => is(this.all[at - 1], "ordinal") && is(own, "term") && !isInstrument(termOf(own).task!),
      );
    const word = this.take("first last longest shortest") ?? (isOfUses ? this.take("ordinal") : undefined);
    if (!word) return undefined;
    this.takeAll("stretch continuous");
    if (word.tag === "longest" || word.tag === "shortest") return word.tag;
    return word.tag === "last" ? -1 : (word.value ?? 1);
  }

  /** The edge of a class that words such as "start" and "last" name. */
  takeInstant(of: Term): Extract<Instant, { edge: string }> | undefined {
    const stretch = this.takeStretch();
    const words = this.takeAll("start enter reach end leave");
    const edges = new Set(words.map((own) => (is(own, "end leave") ? "end" : "start")));
    if (edges.size > 1 || (isPart(of) && has(words, "leave"))) return undefined;
    const [edge = stretch === -1 ? "end" : stretch && "start"] = edges;
    return edge ? { edge, of, stretch: stretch ?? outerStretch(edge) } : undefined;
  }

  /** "Was any instrument used twice?" and "how long was the first one in view?" are not about all of them as one. */
  #meansOneOf(token: Token): boolean {
    const word = this.beside(token, -1);
    if (word?.text === "which" || is(word, "longest shortest ordinal")) return true;
    if (is(word, "first last")) return this.says(/^how long$/) || (is(word, "last") && this.has("appear enter"));
    const isAlways = this.has("always whole") || this.scopes.some(({ tokens }) => is(tokens[0], "throughout"));
    if (token.lead === "any" && isAlways) return true;
    const isSaidOfOne = this.all
      .slice(this.all.indexOf(token))
      .some((own) => is(own, "amount repeats again than not away"));
    return this.isYesOrNo && /^(any|an?)$/.test(token.lead ?? "") && isSaidOfOne;
  }

  /** A task that is spoken of, and not asked for: "the longest phase", or "any instrument". */
  #takeTaskAsTerm(token: Token): Term | undefined {
    const [term, word] = [termOf(token), this.beside(token, -1)];
    if (!isPart(term)) return this.#meansOneOf(token) ? undefined : term;
    const ranking = word && RANKINGS[word.tag];
    if (!ranking || !this.#left.includes(word) || this.within.length > 0) return undefined;
    this.#left.splice(this.#left.indexOf(word), 1);
    const place = word.value ?? (is(this.beside(word, -1), "ordinal") ? this.take("ordinal")?.value : undefined);
    return { ...term, ranking, ...(place && { place }) };
  }

  /** In "time spent in clipping", the scope is the subject. */
  #takeScopesAsTerms(): Term[] {
    const terms = this.within.flatMap((own) => (own.part === "during" ? own.of : []));
    if (terms.length !== (this.has("than") ? 2 : 1)) return [];
    this.scopes = this.scopes.filter(({ scope }) => scope.part !== "during");
    return terms;
  }

  /** The classes that the clause is about. A phase beside an instrument becomes a scope, as in "hook time, Calot". */
  takeTerms(): Term[] | undefined {
    const task = this.take("task");
    const described = task && this.#takeTaskAsTerm(task);
    if (task && !described) return undefined;
    let tokens = this.takeAll("term");
    const [part, ...otherParts] = tokens.filter((own) => isPart(termOf(own)));
    if (part && otherParts.length === 0 && (tokens.length > 1 || (described && !isPart(described)))) {
      const isJoined = [-1, 1].some((by) => is(this.beside(part, by), "and or than"));
      const isRanked = is(this.beside(part, -1), "first last ordinal longest shortest") && !part.afterComma;
      // "Was the hook used for clipping?" asks what it did, and in "the first mobilisation" it is not the hook that is first.
      if (isJoined || isRanked || (this.beside(part, -1)?.text === "for" && this.has("use"))) return undefined;
      this.addScope({ part: "during", of: termOf(part) });
      tokens = tokens.filter((own) => own !== part);
    }
    // "Was Calot's triangle visible?" and "was coagulation used?" are not about phases, and a target may be in view untouched.
    if (tokens.some((own) => own.loose && isPart(termOf(own))) && this.has("use see")) return undefined;
    if (tokens.some((own) => /^(target|verb)$/.test(termOf(own).task!)) && this.has("see appear")) return undefined;
    const terms = [...(described ? [described] : []), ...tokens.map(termOf)];
    return terms.length > 0 ? terms : this.#takeScopesAsTerms();
  }

  /** The terms with the words that join and deny them. `each` is an "and" that does not say "at once". */
  takeCondition(): (Condition & { each?: boolean; denial?: Token }) | undefined {
    const terms = this.takeTerms();
    // "Hook vs grasper" asks for two results, and not for one of both.
    if (!terms || this.says(/^(vs|versus)$/)) return undefined;
    if (terms.length === 0) return { terms: [{}] };
    const without = this.#left.find((own) => is(own, "without"));
    if (without && terms.length === 2 && this.beside(without, 1)?.terms?.[0] === terms[1] && !this.has("and or")) {
      this.take("without");
      this.addScope({ part: "outside", of: terms.pop()! });
    }
    const [denial, ...more] = this.takeAll("not away without");
    if (more.some(({ text }) => text !== "nor")) return undefined;
    if (terms.length === 1 || (denial && is(this.beside(denial, -1), "with"))) {
      // "Time with suction" names one class, and "was it used with?" lacks one.
      const word = this.#left.find((own) => is(own, "with"));
      if (word && is(this.beside(word, 1), "term task not")) this.take("with");
    }
    if (terms.length === 1) return { terms, denial };
    const together = this.takeAll("together with").length > 0;
    const [isOr, isAnd] = [this.takeAll("or").length + more.length > 0, this.takeAll("and").length > 0];
    const isOneAtATime = terms.every((own) => own.task === terms[0]!.task && !this.isMultiLabel(own));
    // "The hook and not the clipper" denies only one, and so may "was the hook or the clipper missing?".
    const isAfterOr = denial && this.all.some((own) => own.text === "or" && own.from < denial.from);
    const isPartial = isAfterOr || (denial && is(this.beside(denial, -1), "and"));
    if (isPartial || isOr === (isAnd || together) || (isOneAtATime && together && this.isYesOrNo)) return undefined;
    return { terms, denial, ...(together && !isOneAtATime && { together }), ...(isAnd && !together && { each: true }) };
  }
}
