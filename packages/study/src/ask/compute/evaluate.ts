import type { Query, Term } from "../query.js";
import { mapTerms } from "../terms.js";
import { classes, neighbour, ranking } from "./classes.js";
import { Unsettled, type Facts } from "./facts.js";
import { comparison, count, duration, order, presence, share, time, yesOrNo } from "./measures.js";
import { termInWords } from "./phrases.js";
import type { Result } from "./result.js";

/** Puts its class in the place of a term such as "the longest phase". */
export function resolved<Value>(facts: Facts, value: Value): Value {
  return mapTerms(value, (term): Term => {
    const { task, ranking: by, place } = term;
    if (task === undefined || by === undefined) return term;
    const { value: label, text } = ranking(facts, { ask: "ranking", task, ranking: by, place, within: [] });
    if (typeof label !== "string") throw new Unsettled(`The question turns on ${termInWords(term)}. ${text}`);
    return { task, label };
  });
}

const compared = (result: Result, label: string | undefined): Result =>
  label === undefined ? result : yesOrNo([result.value].flat().includes(label), result);

export function evaluate(facts: Facts, asked: Query): Result {
  const query = resolved(facts, asked);
  switch (query.ask) {
    case "presence":
      return presence(facts, query);
    case "time":
      return time(facts, query);
    case "duration":
      return duration(facts, query);
    case "share":
      return share(facts, query);
    case "count":
      return count(facts, query);
    case "comparison":
      return comparison(facts, query);
    case "order":
      return order(facts, query);
    case "classes":
      return classes(facts, query);
    case "ranking":
      return compared(ranking(facts, query), query.is);
    case "neighbour":
      return compared(neighbour(facts, query), query.is);
  }
}
