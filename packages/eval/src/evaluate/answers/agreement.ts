import type { Verdict } from "../../judge.js";
import { kendallW } from "../../statistics/kendall.js";
import { mean } from "../../statistics/summary.js";
import { divide } from "./breakdowns.js";
import type { Marked } from "./mark.js";
import type { Agreement } from "./types.js";

const overall = (verdict: Verdict): number => (verdict.correctness + verdict.relevance + verdict.linguisticQuality) / 3;

/** Judges are compared on the answers that all of them scored. */
function agree(name: string, runs: readonly (readonly Marked[])[], judges: number): Agreement {
  const shared = runs
    .map((marked) => marked.filter(({ verdicts }) => verdicts.every(Boolean)))
    .filter(({ length }) => length > 0);
  const marks = Array.from({ length: judges }, (_, judge) =>
    shared.map((marked) => marked.map(({ verdicts }) => overall(verdicts[judge]!))),
  );
  return {
    name,
    runs: kendallW(marks.map((byRun) => byRun.map((own) => mean(own)!))),
    answers: kendallW(marks.map((byRun) => byRun.flat())),
  };
}

export function judgesAgreement(runs: readonly (readonly Marked[])[], judges: number): Agreement[] {
  if (judges < 2) return [];
  const levels = runs.map((marked) => new Map(divide(marked, "level")));
  return [
    agree("overall", runs, judges),
    ...[...levels[0]!.keys()].map((level) =>
      agree(
        level,
        levels.map((own) => own.get(level)!),
        judges,
      ),
    ),
  ];
}
