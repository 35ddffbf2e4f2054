// All the metrics of a group of answers, as one statistic, so that they share their resamples.
import { sum } from "@surgkit/base/internal";
import type { Finding } from "@surgkit/datasets";
import { PROMPT_VERSION, type Verdict } from "../../judge.js";
import { percent } from "../../metrics/classes.js";
import { overlapStatistic } from "../../metrics/overlap/pool.js";
import { OVERLAP_VARIANTS } from "../../metrics/overlap/score.js";
import type { AdditiveStatistic, Scores } from "../../statistics/statistic.js";
import { mean } from "../../statistics/summary.js";
import { isYesOrNo } from "../../verbalizer/rules.js";
import { labelStatistic } from "../label-statistic.js";
import type { GradedAnswer, Grading } from "./grade.js";

type Part<Row = GradedAnswer> = AdditiveStatistic<Row, string> & { width: number };

/** Where only one value occurs, always saying it would score 100, so there is no balanced accuracy. */
export const findingStatistic = (finding: Finding): ReturnType<typeof labelStatistic> =>
  labelStatistic(finding.scale, finding.multiple ? "multiple" : isYesOrNo(finding) ? "positive" : "single", 2);

export const verdictStatistic: Part<{ verdict?: Verdict | null }> = {
  width: 5,
  tally: ({ verdict }) =>
    verdict ? [1, 1, verdict.correctness, verdict.relevance, verdict.linguisticQuality] : [1, 0, 0, 0, 0],
  score(sums) {
    const of = (column: number): number | null => (sums[1] ? sums[column]! / sums[1] : null);
    const marks = { correctness: of(2), relevance: of(3), linguisticQuality: of(4) };
    return { ...marks, judgeMean: mean(Object.values(marks)), judgedRate: percent(sums[1]!, sums[0]!) };
  },
};

/** The findings that each pair of a score and its answer rate covers. */
const FAMILIES = [
  { score: "cvsBalancedAccuracy", rate: "cvsAnswerRate", of: "balancedAccuracy", kinds: ["cvs"] },
  { score: "assessmentF1", rate: "assessmentAnswerRate", of: "f1", kinds: ["difficulty", "adverse-event", "skill"] },
  { score: "balancedAccuracy", rate: "answerRate", of: "balancedAccuracy", kinds: undefined },
] as const;

/** Counts only the answers about `finding`. `rows` is how many those are. */
function findingPart(finding: Finding): Part {
  const statistic = findingStatistic(finding);
  return {
    width: statistic.width,
    tally: ({ label }) => (label?.finding === finding.name ? statistic.tally(label) : []),
    score: (sums) => ({ rows: sums[0]!, ...statistic.score(sums) }),
  };
}

function familyScores(findings: readonly Finding[], byFinding: readonly Scores[]): Scores {
  const scores: Scores = {};
  for (const { score, rate, of, kinds } of FAMILIES) {
    const own = byFinding.filter((_, i) => kinds?.some((kind) => kind === findings[i]!.kind) ?? true);
    if (own.length === 0) continue;
    scores[score] = mean(own.map((finding) => finding[of] ?? null));
    const answered = sum(own.map(({ rows, answerRate }) => (rows! * (answerRate ?? 0)) / 100));
    scores[rate] = percent(answered, sum(own.map(({ rows }) => rows!)));
  }
  return scores;
}

/** `findings` are those that the test set asks about. */
export function answerStatistic(
  sample: GradedAnswer,
  findings: readonly Finding[],
): AdditiveStatistic<GradedAnswer, string> {
  const parts: Part[] = [{ ...overlapStatistic, width: overlapStatistic.tally(sample).length }];
  if (sample.verdict !== undefined) parts.push(verdictStatistic);
  parts.push(...findings.map(findingPart));
  const starts = parts.map((_, i) => sum(parts.slice(0, i).map(({ width }) => width)));
  const width = starts.at(-1)! + parts.at(-1)!.width;
  return {
    tally(row) {
      const tally = new Float64Array(width);
      parts.forEach((part, i) => tally.set(part.tally(row), starts[i]));
      return tally;
    },
    score(sums) {
      const scores = parts.map((part, i) => part.score(sums.subarray(starts[i], starts[i]! + part.width)));
      const byFinding = scores.splice(parts.length - findings.length);
      return Object.assign({}, ...scores, familyScores(findings, byFinding)) as Scores;
    },
  };
}

/** The definition of each metric. */
export function describeVariants({ judges, verbalizer }: Grading): Record<string, string> {
  const names = judges.map(({ model }) => model).join(", ");
  const judged = `Mean mark over the answers that were scored, by ${names} on Surgkit's prompt ${PROMPT_VERSION}`;
  const read = `Labels by ${verbalizer?.model ?? "offline rules"}; no answer counts as wrong`;
  const rate = "Share of those questions whose answer commits itself to a label";
  return {
    ...OVERLAP_VARIANTS,
    correctness: judged,
    relevance: judged,
    linguisticQuality: judged,
    judgeMean: "Mean of the judge's three scores",
    judgedRate: "Share of answers that a judge scored",
    cvsBalancedAccuracy: `Mean over the CVS criteria of each one's balanced accuracy. ${read}`,
    cvsAnswerRate: rate,
    assessmentF1: `Mean F1 over difficulty, adverse-event and skill findings: of "present" if yes-or-no, else macro. ${read}`,
    assessmentAnswerRate: rate,
    balancedAccuracy: `Mean over all findings of each one's balanced accuracy. ${read}`,
    answerRate: rate,
  };
}
