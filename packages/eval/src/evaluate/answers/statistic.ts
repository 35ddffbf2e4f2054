// All the metrics of a group of answers, as one statistic, so that they share their resamples.
import type { Finding } from "@surgkit/datasets";
import { PROMPT_VERSION, type Verdict } from "../../judge.js";
import { percent } from "../../metrics/classes.js";
import { overlapStatistic } from "../../metrics/overlap/pool.js";
import type { AdditiveStatistic, Scores } from "../../statistics/statistic.js";
import { mean, sum } from "../../statistics/summary.js";
import { isYesOrNo } from "../../verbalizer/rules.js";
import { labelStatistic } from "../label-statistic.js";
import type { GradedAnswer, Graders } from "./grade.js";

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

function labelsStatistic(findings: readonly Finding[]): Part {
  let width = 0;
  const parts = findings.map((finding) => {
    const statistic = findingStatistic(finding);
    return { finding, statistic, at: (width += statistic.width) - statistic.width };
  });
  const byName = new Map(parts.map((part) => [part.finding.name, part]));
  return {
    width,
    tally({ label }) {
      const tally = new Uint8Array(width);
      const part = label && byName.get(label.finding);
      if (part) tally.set(part.statistic.tally(label), part.at);
      return tally;
    },
    score(sums) {
      const scored = parts.map(({ finding, statistic, at }) => ({
        kind: finding.kind,
        rows: sums[at]!,
        ...statistic.score(sums.subarray(at)),
      }));
      const scores: Scores = {};
      for (const { score, rate, of, kinds } of FAMILIES) {
        const own = scored.filter(({ kind }) => kinds?.some((wanted) => wanted === kind) ?? true);
        if (own.length === 0) continue;
        scores[score] = mean(own.map((finding) => finding[of]));
        const answered = sum(own.map(({ rows, answerRate }) => (rows * (answerRate ?? 0)) / 100));
        scores[rate] = percent(answered, sum(own.map(({ rows }) => rows)));
      }
      return scores;
    },
  };
}

/** `findings` are those that the test set asks about. */
export function answerStatistic(
  sample: GradedAnswer,
  findings: readonly Finding[],
): AdditiveStatistic<GradedAnswer, string> {
  const parts: Part[] = [{ ...overlapStatistic, width: overlapStatistic.tally(sample).length }];
  if (sample.verdict !== undefined) parts.push(verdictStatistic);
  if (findings.length > 0) parts.push(labelsStatistic(findings));
  const starts = parts.map((_, i) => sum(parts.slice(0, i).map(({ width }) => width)));
  const width = starts.at(-1)! + parts.at(-1)!.width;
  return {
    tally(row) {
      const tally = new Float64Array(width);
      parts.forEach((part, i) => tally.set(part.tally(row), starts[i]));
      return tally;
    },
    score: (sums) =>
      Object.assign(
        {},
        ...parts.map((part, i) => part.score(sums.subarray(starts[i], starts[i]! + part.width))),
      ) as Scores,
  };
}

/** The definitions of the judge's and the verbalizer's metrics. */
export function describeVariants({ judges, verbalizer }: Graders): Record<string, string> {
  const names = judges.map(({ model }) => model).join(", ");
  const judged = `Mean mark over the answers that were scored, by ${names} on Surgkit's prompt ${PROMPT_VERSION}`;
  const read = `Labels by ${verbalizer?.model ?? "offline rules"}; no answer counts as wrong`;
  const rate = "Share of those questions whose answer commits itself to a label";
  return {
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
