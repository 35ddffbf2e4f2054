// How a question was read, as a sentence.
import { list, plainName } from "@surgkit/datasets/internal";
import { capitalised } from "../../cohort/words.js";
import type { Bound, Query } from "../query.js";
import { outerStretch } from "../terms.js";
import { classInWords, lengthInWords, pluralOf } from "../words.js";
import type { Asking } from "./measures.js";
import {
  clauseOf,
  exceptInWords,
  instantInWords,
  rankedInWords,
  stateOf,
  stretchInWords,
  termInWords,
  where,
} from "./phrases.js";

function bounded(measure: string, bound: Bound | undefined, amount: (value: number) => string): string {
  if (!bound) return measure;
  const relation = { above: "more than", below: "less than" }[bound.is as string] ?? bound.is.replace("-", " ");
  return `whether ${measure} is ${relation} ${amount(bound.value)}`;
}

function durationInWords({ what, stretch, within }: Asking<"duration">): string {
  if (what.terms[0]!.task === undefined)
    return `the length of the ${within.length > 0 ? "time" : "recording"}${where(within)}`;
  const length =
    stretch === undefined
      ? "total time"
      : stretch === "mean"
        ? "mean length of the stretches"
        : `length of the ${stretchInWords(stretch)} stretch`;
  return `the ${length} in which ${clauseOf(what)}${where(within)}`;
}

const claimed = (named: string, task: string | undefined, label: string | undefined): string =>
  label === undefined ? named : `whether ${named} was ${termInWords({ task, label })}`;

function askedInWords(query: Query): string {
  const scopes = where(query.within);
  const isInstant = query.within.some(({ part }) => part === "instant");
  switch (query.ask) {
    case "presence": {
      const { what, each, denied, only } = query;
      if (only) return `whether ${clauseOf(what)}${where([only])}, and at no other time${scopes}`;
      const conditions = each ? what.terms.map((term) => ({ ...what, terms: [term] })) : [what];
      const adverb = denied ? (isInstant ? "not" : "never") : undefined;
      return `whether ${list(conditions.map((own) => clauseOf(own, adverb)))}${scopes}`;
    }
    case "time": {
      const { what, edge, stretch, since } = query;
      const time =
        stretch === outerStretch(edge)
          ? `when ${clauseOf(what, edge === "start" ? "first" : "last")}${scopes}`
          : `the ${edge} of the ${stretchInWords(stretch)} stretch in which ${clauseOf(what)}${scopes}`;
      return since ? `${time}, counted from ${instantInWords(since)}` : time;
    }
    case "duration":
      return bounded(durationInWords(query), query.bound, lengthInWords);
    case "share":
      return `the percentage of the time${scopes} in which ${clauseOf(query.what)}`;
    case "count":
      return bounded(`the number of separate stretches in which ${clauseOf(query.what)}${scopes}`, query.bound, String);
    case "classes": {
      const { task, as, absent, repeated } = query;
      if (as === "sequence") return `the order in which the ${pluralOf(task)} came${scopes}`;
      if (as === "stretches") return `the number of separate stretches of all ${pluralOf(task)}${scopes}`;
      const subject =
        as === "any"
          ? `whether any ${plainName(task)} was`
          : as === "one"
            ? `which ${plainName(task)} was`
            : `${as === "count" ? "how many" : "which"} ${pluralOf(task)} were`;
      return `${subject} ${absent ? "not " : ""}${stateOf(task)}${repeated ? " more than once" : ""}${scopes}`;
    }
    case "ranking": {
      const { task, ranking, place, among, is } = query;
      const choices = among ? `, out of ${list(among.map((label) => classInWords(task, label)))}` : "";
      return claimed(rankedInWords(task, ranking, place) + scopes + choices, task, is);
    }
    case "neighbour": {
      const { side, of, is } = query;
      return claimed(
        `the ${plainName(of.task ?? "")} that came directly ${side} ${termInWords(of)}${scopes}`,
        of.task,
        is,
      );
    }
    case "comparison": {
      const { by, more, less, margin } = query;
      const amount = by === "count" ? "more often" : "for longer";
      return `${margin ? "by how much" : "whether"} ${clauseOf({ terms: [more] })} ${amount} than ${termInWords(less)}${scopes}`;
    }
    case "order":
      return `whether ${instantInWords(query.earlier)} came before ${instantInWords(query.later)}`;
  }
}

export const queryInWords = (query: Query): string =>
  `${capitalised(("except" in query ? exceptInWords(query) : "") + askedInWords(query))}.`;
