// What the last answer leaves for a follow-up to refer to.
import type { AnswerValue } from "../answer.js";
import type { Query, Scope, Term } from "../query.js";
import { termsIn } from "../terms.js";
import type { Token } from "./tokens.js";

/** A question as a model should get it. */
export interface OpenQuestion {
  /** Without the scopes, for when its frames stand for them. */
  bare: string;
  whole: string;
  scopes: Scope[];
}

export interface Context {
  /** Where its question was understood. */
  query?: Query;
  /** Where it was not, its words. */
  tokens?: readonly Token[];
  open: OpenQuestion;
  /** The class that the answer named, or else the one that the question did. */
  topic?: Term;
  /** The time that the answer gave. */
  seconds?: number;
}

export function topicOf(query: Query, value: AnswerValue | null): Pick<Context, "topic" | "seconds"> {
  const [first, ...others] = termsIn({ ...query, within: [] });
  if (query.ask === "classes" || query.ask === "ranking" || query.ask === "neighbour") {
    const [label, ...more] = "is" in query ? [query.is] : [value].flat();
    return typeof label === "string" && more.length === 0 ? { topic: { task: first!.task, label } } : {};
  }
  return {
    ...(others.length === 0 && { topic: first }),
    ...(query.ask === "time" && typeof value === "number" && { seconds: value }),
  };
}

export const scopesBefore = ({ query, open }: Context): Scope[] => query?.within ?? open.scopes;

/** The time that "then" means. */
export function thenOf(context: Context): Scope[] | undefined {
  const { query, seconds, topic } = context;
  if (seconds !== undefined && query?.ask === "time") {
    const { within, what, edge, stretch } = query;
    const isEdge = within.length === 0 && topic && !what.absent;
    return [{ part: "instant", at: isEdge ? { edge, of: topic, stretch } : { seconds } }];
  }
  return scopesBefore(context).length > 0 ? scopesBefore(context) : topic && [{ part: "during", of: topic }];
}
