// One operation as sets of time. It notes which time each result depends on, so that gaps and predictions there can be told.
import type { Segment, TaskClasses } from "@surgkit/timeline/format";
import { intersect, secondsIn, spansOf, unite, without } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import { capitalised, valueAt } from "../../cohort/words.js";
import { endOf, type KnownOperation, type KnownTask } from "../../operations/known.js";
import type { Condition, Instant, Scope, Stretch, Term } from "../query.js";
import { outerStretch, termsIn } from "../terms.js";
import { classInWords, clock, isStage, ordinal, pluralOf, saysAbsent, timesInWords } from "../words.js";
import { instantInWords } from "./phrases.js";

/** The labels do not settle the question. Its message says why, in whole sentences. */
export class Unsettled extends Error {}

/** A result would change if `task` were different in these spans. */
export interface Dependence extends Term {
  task: string;
  spans: Span[];
  /** It is only because more of the scope might lie there. */
  isScope?: boolean;
}

/** Shorter than a frame, and longer than a rounding error. */
export const INSTANT = 1e-3;

export function stretchOf(spans: readonly Span[], stretch: Stretch): Span | undefined {
  if (typeof stretch === "number") return spans.at(stretch > 0 ? stretch - 1 : stretch);
  const sign = stretch === "longest" ? -1 : 1;
  return spans.toSorted((a, b) => sign * (secondsIn([a]) - secondsIn([b])))[0];
}

export class Facts {
  readonly dependences: Dependence[] = [];
  /** Sentences without which a result could be taken for another. */
  readonly remarks = new Set<string>();
  /** It ends at Infinity where nothing says how long the operation was. */
  readonly whole: Span;

  constructor(
    readonly operation: KnownOperation,
    readonly tasks: Readonly<Record<string, TaskClasses>>,
  ) {
    this.whole = { from: 0, to: endOf(operation) ?? Infinity };
  }

  known(task: string): KnownTask {
    const known = valueAt(this.operation.tasks, task);
    if (known) return known;
    const name = pluralOf(task);
    throw new Unsettled(`Nothing labels the ${name} of ${this.operation.name}. Label them, or predict them.`);
  }

  classesOf(task: string): TaskClasses {
    return valueAt(this.tasks, task)!;
  }

  /** For a result that needs to know where the operation ends. */
  finite(spans: Span[]): Span[] {
    if (Number.isFinite(spans.at(-1)?.to ?? 0)) return spans;
    throw new Unsettled("The labels do not say when the operation ends. Give its recording, or its phases.");
  }

  dependOn(terms: readonly Term[], spans: readonly Span[], isScope = false): void {
    for (const { task, label } of terms)
      if (task !== undefined) this.dependences.push({ task, label, spans: intersect(spans, [this.whole]), isScope });
  }

  /** Once something has been found within a scope, no more of that scope could undo it. */
  keepScopesTo(spans: readonly Span[]): void {
    for (const own of this.dependences) if (own.isScope) own.spans = intersect(own.spans, spans);
  }

  segmentsOf({ task, label }: Term & { task: string }): Segment[] {
    return this.known(task).segments.filter((own) =>
      label === undefined ? !saysAbsent(task, own.label) : own.label === label,
    );
  }

  /** The separate stretches in which a term holds. */
  spansOf({ task, label, at }: Term): Span[] {
    if (task === undefined) return [this.whole];
    const all = intersect(spansOf(this.segmentsOf({ task, label })), [this.whole]);
    return at === undefined ? all : intersect(all, this.turnsOf({ task, label, at }));
  }

  /** The times that a phase took place. Only another phase ends one: a gap or an exclusion does not. */
  turnsOf(term: Term): Span[] {
    const { task, label, at } = term;
    if (task === undefined || label === undefined || !isStage(task)) return this.spansOf(term);
    const turns: Span[] = [];
    const { segments } = this.known(task);
    for (const [i, { label: own, span }] of segments.entries()) {
      if (own !== label) continue;
      if (segments[i - 1]?.label === label) turns.at(-1)!.to = span.to;
      else turns.push({ ...span });
    }
    return intersect(turns, [this.whole]).filter(({ from, to }) => at === undefined || (from <= at && at < to));
  }

  /** Something is absent only where somebody looked. */
  spansWithout(term: Term): Span[] {
    if (term.task === undefined) return [];
    return without(intersect(this.known(term.task).covered, [this.whole]), this.spansOf(term));
  }

  spansWhere({ terms, together = false, absent = false }: Condition): Span[] {
    const each = terms.map((term) => (absent ? this.spansWithout(term) : this.spansOf(term)));
    return together === absent ? unite(each.flat()) : each.reduce((both, own) => intersect(both, own));
  }

  /** Where only unknown time lies between two of the spans, nothing shows that they are two. */
  joined(spans: readonly Span[], terms: readonly Term[]): Span[] {
    const [starts, ends] = [new Set(spans.map(({ from }) => from)), new Set(spans.map(({ to }) => to))];
    const unknown = terms.flatMap(({ task }) =>
      task === undefined ? [] : without([this.whole], this.known(task).covered),
    );
    return unite([...spans, ...unknown.filter(({ from, to }) => ends.has(from) && starts.has(to))]);
  }

  /** The exclusions into which any of the spans may go on. */
  excludedBeside(spans: readonly Span[]): Span[] {
    const edges = new Set(spans.flatMap(({ from, to }) => [from, to]));
    return this.operation.excluded.filter(({ from, to }) => edges.has(from) || edges.has(to));
  }

  /** The time that decides which of `spans` is the stretch. */
  deciding(spans: readonly Span[], stretch: Stretch, edge: "start" | "end" | "both"): Span {
    const own = stretchOf(spans, stretch);
    if (!own || typeof stretch !== "number") return this.whole;
    // A second beyond an edge shows that it is one.
    if (stretch > 0) return { from: 0, to: edge === "start" ? Math.min(own.to, own.from + 1) : own.to + 1 };
    return { from: edge === "end" ? Math.max(own.from, own.to - 1) : own.from - 1, to: this.whole.to };
  }

  timeOf(instant: Instant): number {
    if ("seconds" in instant) return instant.seconds;
    if ("share" in instant) return instant.share * this.finite([this.whole])[0]!.to;
    const { edge, of, stretch, offset = 0 } = instant;
    const spans = this.occurring(of);
    const span = stretchOf(spans, stretch);
    if (!span) throw new Unsettled(`There is no ${ordinal(stretch as number)} stretch of ${this.nameOf(of)}.`);
    this.dependOn([of], [this.deciding(spans, stretch, edge)]);
    const turns = isStage(of.task ?? "") ? this.turnsOf(of).length : 1;
    if (turns > 1 && stretch === outerStretch(edge))
      this.remarks.add(
        `${capitalised(this.nameOf(of))} took place ${timesInWords(turns)}, and its ${edge} is that of the ${stretch === 1 ? "first" : "last"} time.`,
      );
    return offset + (edge === "start" ? span.from : this.finite([span])[0]!.to);
  }

  /** Of a term that the question takes for granted. */
  occurring(term: Term): Span[] {
    const spans = this.spansOf(term);
    if (spans.length > 0) return spans;
    const source = this.known(term.task!).predicted.length > 0 ? "predicted timeline does" : "labels do";
    throw new Unsettled(
      `The question turns on ${this.nameOf(term)}, which the ${source} not have in the time that is known.`,
    );
  }

  nameOf({ task, label }: Term): string {
    if (task === undefined) return "the operation";
    return label === undefined ? `any of the ${pluralOf(task)}` : classInWords(task, label);
  }

  /** The time that lies in every scope. */
  spansWithin(scopes: readonly Scope[]): Span[] {
    const all = scopes.map((scope) => this.#spansOfScope(scope));
    const spans = all.reduce((both, own) => intersect(both, own), [this.whole]);
    if (spans.length > 0) return spans;
    const start = Math.max(0, ...all.map((own) => own[0]?.from ?? 0));
    if (start < this.whole.to || termsIn(scopes).length > 0)
      throw new Unsettled("No part of the operation lies in the time that was asked about.");
    const ending = this.operation.duration === undefined ? "labels end" : "recording ends";
    throw new Unsettled(`The ${ending} at ${clock(this.whole.to)}, and the question is about later time.`);
  }

  #spansOfScope(scope: Scope): Span[] {
    switch (scope.part) {
      case "during":
      case "outside": {
        const spans = scope.part === "during" ? this.occurring(scope.of) : this.spansWithout(scope.of);
        this.dependOn([scope.of], [this.whole], true);
        return spans;
      }
      case "any": {
        this.dependOn(scope.terms, [this.whole], true);
        return this.spansWhere(scope);
      }
      case "span": {
        const [from, to] = [scope.from ? this.timeOf(scope.from) : 0, scope.to ? this.timeOf(scope.to) : Infinity];
        if (to > from) return [{ from, to }];
        if (!scope.from || !scope.to) return [];
        const [a, b] = [scope.from, scope.to].map(instantInWords);
        const order = to === from ? `Both are at ${clock(to)}` : "They come in the other order";
        throw new Unsettled(`There is no time between ${a!} and ${b!}. ${order}.`);
      }
      case "first":
      case "last": {
        const isFirst = scope.part === "first";
        const edge = this.timeOf({ edge: isFirst ? "start" : "end", of: scope.of, stretch: isFirst ? 1 : -1 });
        const span = isFirst ? { from: edge, to: edge + scope.seconds } : { from: edge - scope.seconds, to: edge };
        this.dependOn([scope.of], [span]);
        return intersect([span], this.spansOf(scope.of));
      }
      case "instant": {
        const time = this.timeOf(scope.at);
        // A span does not hold at its own end, so that is taken from just inside.
        const isEnd = "edge" in scope.at ? scope.at.edge === "end" && !scope.at.offset : time === this.whole.to;
        return [isEnd ? { from: time - INSTANT, to: time } : { from: time, to: time + INSTANT }];
      }
    }
  }
}
