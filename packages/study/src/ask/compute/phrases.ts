// The parts of a query, in words.
import { list, plainName } from "@surgkit/datasets/internal";
import type { Condition, Instant, Ranking, Scope, Stretch, Term } from "../query.js";
import { outerStretch } from "../terms.js";
import { classInWords, clock, isEvent, isInstrument, isStage, lengthInWords, ordinal } from "../words.js";

export function rankingInWords(ranking: Ranking, place = 1): string {
  if (ranking === "first") return ordinal(place);
  const words = { last: "last", longest: "longest", shortest: "shortest" }[ranking as string];
  return `${place > 1 ? `${ordinal(place)} ` : ""}${words ?? ranking.replace("-often", " frequent")}`;
}

export function termInWords({ task, label, ranking, place, at }: Term): string {
  if (task === undefined) return "the operation";
  if (at !== undefined) return `the stretch of ${classInWords(task, label!)} at ${clock(at)}`;
  if (label !== undefined) return classInWords(task, label);
  const name = plainName(task);
  if (ranking) return `the ${rankingInWords(ranking, place)} ${name}`;
  return isInstrument(task) || isStage(task) || isEvent(task) ? `some ${name}` : name;
}

/** What it is for a task's class to hold. */
export function stateOf(task: string | undefined): string {
  if (task === undefined || isStage(task)) return "under way";
  return isInstrument(task) ? "in view" : "labelled";
}

const isPlural = (name: string): boolean => /^the .*[^s]s$/.test(name);

/** As in `the hook was in view`. With `never`, as in `the hook was never in view`. */
export function clauseOf({ terms, together, absent }: Condition, adverb?: "never" | "not" | "first" | "last"): string {
  const [{ task, label }] = terms as [Term];
  const state = stateOf(task);
  const names = terms.map(termInWords);
  if (terms.length === 1 && task !== undefined && label === undefined && !terms[0]!.ranking) {
    const isDenied = adverb === "never" || adverb === "not";
    if (absent ? !adverb : isDenied) return `no ${plainName(task)} was ${state}`;
    if (absent)
      return isDenied ? `${names[0]!} was always ${state}` : `there was ${adverb!} no ${plainName(task)} ${state}`;
  }
  if (terms.length > 1 && !together && !absent && (adverb === "never" || adverb === "not"))
    return `neither ${list(names, "nor")} was ${adverb === "never" ? "ever " : ""}${state}`;
  const isBoth = terms.length > 1 && !!together !== !!absent;
  const verb = isBoth || isPlural(names.at(-1)!) ? "were" : "was";
  const held = absent ? (state === "in view" ? "out of view" : "absent") : state;
  return [list(names, isBoth ? "and" : "or"), verb, adverb, held, isBoth && "at once"].filter(Boolean).join(" ");
}

export function stretchInWords(stretch: Stretch | "mean"): string {
  return typeof stretch === "number" ? rankingInWords(stretch > 0 ? "first" : "last", Math.abs(stretch)) : stretch;
}

export function instantInWords(instant: Instant): string {
  if ("seconds" in instant) return clock(instant.seconds);
  if ("share" in instant) return `${Math.round(100 * instant.share)}% of the way through`;
  const { edge, of, stretch, offset } = instant;
  const isOuter = stretch === outerStretch(edge);
  const name = termInWords(of);
  let words = `the ${edge} of ${isOuter ? "" : `the ${stretchInWords(stretch)} stretch of `}${name}`;
  if (isOuter && of.task !== undefined && isInstrument(of.task))
    words = `the ${edge === "start" ? "first" : "last"} sight of ${name}`;
  return offset ? `${lengthInWords(Math.abs(offset))} ${offset > 0 ? "after" : "before"} ${words}` : words;
}

function scopeInWords(scope: Scope): string {
  switch (scope.part) {
    case "during":
    case "outside": {
      const { part, of } = scope;
      if (of.task === undefined || isStage(of.task)) return `${part} ${termInWords(of)}`;
      return `while ${clauseOf({ terms: [of], absent: part === "outside" })}`;
    }
    case "any":
      return `during ${list(scope.terms.map(termInWords), "or")}`;
    case "span": {
      const [from, to] = [scope.from, scope.to].map((own) => own && instantInWords(own));
      return from && to ? `between ${from} and ${to}` : from ? `after ${from}` : to ? `before ${to}` : "at any time";
    }
    case "instant":
      return `at ${instantInWords(scope.at)}`;
    default:
      return `in the ${scope.part} ${lengthInWords(scope.seconds)} of ${termInWords(scope.of)}`;
  }
}

export const scopesInWords = (scopes: readonly Scope[]): string => scopes.map(scopeInWords).join(" and ");

/** To follow a clause. */
export const where = (scopes: readonly Scope[]): string => (scopes.length > 0 ? ` ${scopesInWords(scopes)}` : "");

export const exceptInWords = ({ task, except }: { task: string; except?: string }): string =>
  except === undefined ? "" : `apart from ${classInWords(task, except)}, `;

/** As in `the longest phase` or `the instrument that was in view most often`. */
export function rankedInWords(task: string, ranking: Ranking, place = 1): string {
  if (isStage(task) || ranking === "first" || ranking === "last") return termInWords({ task, ranking, place });
  const nth = place > 1 ? `${ordinal(place)} ` : "";
  const amount = ranking.endsWith("often") ? nth + ranking.replace("-", " ") : `for the ${nth}${ranking} time`;
  return `the ${plainName(task)} that was ${stateOf(task)} ${amount}`;
}
