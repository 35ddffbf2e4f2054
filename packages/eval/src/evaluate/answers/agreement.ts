import type { Verdict } from "../../judge.js";
import { kendallW } from "../../statistics/kendall.js";
import { mean } from "../../statistics/summary.js";
import { groupByDimension } from "./breakdowns.js";
import type { GradedAnswer } from "./grade.js";
import type { Agreement } from "./types.js";

const overall = (verdict: Verdict): number => (verdict.correctness + verdict.relevance + verdict.linguisticQuality) / 3;

/** Judges are compared on the answers that all of them scored. */
function agree(name: string, runs: readonly (readonly GradedAnswer[])[], judges: number): Agreement {
  const shared = runs
    .map((graded) => graded.filter(({ verdicts }) => verdicts.every(Boolean)))
    .filter(({ length }) => length > 0);
  const marks = Array.from({ length: judges }, (_, judge) =>
    shared.map((graded) => graded.map(({ verdicts }) => overall(verdicts[judge]!))),
  );
  return {
    name,
    runs: kendallW(marks.map((byRun) => byRun.map((own) => mean(own)!))),
    answers: kendallW(marks.map((byRun) => byRun.flat())),
  };
}

export function judgesAgreement(runs: readonly (readonly GradedAnswer[])[], judges: number): Agreement[] {
  if (judges < 2) return [];
  const levels = runs.map((graded) => new Map(groupByDimension(graded, "level")));
  const byLevel = [...levels[0]!.keys()].map((level) => {
    const parts = levels.map((own) => own.get(level)!);
    return agree(level, parts, judges);
  });
  return [agree("overall", runs, judges), ...byLevel];
}
