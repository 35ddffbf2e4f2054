// What the last answer leaves for a follow-up to refer to.
import type { StudyAnswer } from "../answer.js";
import type { Facts } from "../compute/facts.js";
import type { Query, Scope, Term } from "../query.js";
import { termsIn } from "../terms.js";
import { isStage } from "../words.js";
import { is, type Token } from "./tokens.js";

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

/** `answer` is undefined where the question was declined. */
export function topicOf(
  facts: Facts,
  query: Query,
  { value = null, evidence = [] }: Partial<StudyAnswer> = {},
): Pick<Context, "topic" | "seconds"> {
  const [first, ...others] = termsIn({ ...query, within: [], since: undefined, only: undefined });
  // Where a phase returns, "that" is the stretch that the answer cited.
  const cited = (term: Term): Term => {
    const isOne = evidence.length === 1 && term.label !== undefined && evidence[0]!.label === term.label;
    return isOne && isStage(term.task!) && facts.turnsOf(term).length > 1 ? { ...term, at: evidence[0]!.from } : term;
  };
  if (query.ask === "classes" || query.ask === "ranking" || query.ask === "neighbour") {
    const [label, ...more] = "is" in query ? [query.is] : [value].flat();
    return typeof label === "string" && more.length === 0 ? { topic: cited({ task: first!.task, label }) } : {};
  }
  return {
    ...(others.length === 0 && { topic: first && cited(first) }),
    ...(query.ask === "time" && !query.since && typeof value === "number" && { seconds: value }),
  };
}

/** "Did it come back?" and "how long was it in all?" are about the phase, and not the stretch of it that was cited. */
export function widened(context: Context, tokens: readonly Token[]): Context {
  const { at, ...topic } = context.topic ?? {};
  const isOfAll = tokens.some((own) =>
    is(
      own,
      "often many repeats again total share first last ordinal longest shortest stretch every more less ever operation",
    ),
  );
  return at !== undefined && isOfAll ? { ...context, topic } : context;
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
