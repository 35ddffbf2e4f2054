import { groupBy, invalidArgument, randomUniform } from "@surgkit/base/internal";
import type { Question } from "../../records/question.js";

export interface SampleOptions {
  /** From 0 to 1. The default is the paper's 0.01. */
  share?: number;
  /** The default is 0. */
  seed?: number;
}

/** Draws the same share of each task of each subset, and at least one of each. The order of `questions` is kept. */
export function sampleQuestions(
  questions: readonly Question[],
  { share = 0.01, seed = 0 }: SampleOptions = {},
): Question[] {
  if (!(share > 0 && share <= 1)) throw invalidArgument(`The share must be over 0 and at most 1, not ${share}.`);
  const strata = groupBy(questions, ({ subset, task }) => JSON.stringify([subset, task]));
  const drawn = new Set(
    [...strata.values()].flatMap((stratum) =>
      stratum
        .map((question) => ({ question, draw: randomUniform({ seed, purpose: `review ${question.id}` }, 1)[0]! }))
        .sort((a, b) => a.draw - b.draw)
        .slice(0, Math.max(1, Math.round(share * stratum.length)))
        .map(({ question }) => question),
    ),
  );
  return questions.filter((question) => drawn.has(question));
}
