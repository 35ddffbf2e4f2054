import { capitalised } from "../../cohort/words.js";
import type { Query, Term } from "../query.js";
import { mapTerms } from "../terms.js";
import { isStage } from "../words.js";
import { classes, neighbour, ranking } from "./classes.js";
import { Unsettled, type Facts } from "./facts.js";
import { comparison, count, duration, order, presence, share, time, yesOrNo } from "./measures.js";
import { exceptInWords, termInWords } from "./phrases.js";
import { lowered, type Result } from "./result.js";

/** Puts its class in the place of a term such as "the longest phase". */
export function resolved<Value>(facts: Facts, value: Value, isOfClass = false): Value {
  return mapTerms(value, (term): Term => {
    const { task, ranking: by, place } = term;
    if (task === undefined || by === undefined) return term;
    const { value: label, text, evidence } = ranking(facts, { ask: "ranking", task, ranking: by, place, within: [] });
    if (typeof label !== "string") throw new Unsettled(`The question turns on ${termInWords(term)}. ${text}`);
    // "The fourth phase" may be the second phase come back.
    const isReturning = (by === "first" || by === "last") && isStage(task) && facts.turnsOf({ task, label }).length > 1;
    return { task, label, ...(isReturning && !isOfClass && { at: evidence[0]!.from }) };
  });
}

const compared = (result: Result, label: string | undefined): Result =>
  label === undefined ? result : yesOrNo([result.value].flat().includes(label), result);

function excepted(result: Result, query: { task: string; except?: string }): Result {
  return query.except === undefined
    ? result
    : { ...result, text: capitalised(exceptInWords(query)) + lowered(result.text) };
}

export function evaluate(facts: Facts, asked: Query): Result {
  const query = resolved(facts, asked, asked.ask === "count");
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
    case "classes": {
      const result = excepted(classes(facts, query), query);
      return query.as === "any" ? yesOrNo((result.value as string[]).length > 0, result) : result;
    }
    case "ranking":
      return compared(excepted(ranking(facts, query), query), query.is);
    case "neighbour":
      return compared(neighbour(facts, query), query.is);
  }
}
