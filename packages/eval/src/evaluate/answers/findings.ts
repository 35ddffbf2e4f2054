import { groupBy } from "@surgkit/base/internal";
import type { Finding } from "@surgkit/datasets";
import { scoreClassification, scoreLabelSets } from "../../metrics/classification.js";
import type { Scorer } from "../scorecard.js";
import type { GradedAnswer } from "./grade.js";
import { findingStatistic } from "./statistic.js";
import type { FindingScores } from "./types.js";

export function scoreFindings(
  graded: readonly GradedAnswer[],
  findings: readonly Finding[],
  scorer: Scorer,
): FindingScores[] {
  const labels = graded.flatMap(({ label, operation }) => (label ? { ...label, operation } : []));
  const byFinding = groupBy(labels, ({ finding }) => finding);
  return findings.map((finding) => {
    const { name, title = name, kind, scale, multiple } = finding;
    const rows = byFinding.get(name)!;
    const single = (): { reference: string; prediction: string | null }[] =>
      rows.map(({ reference, prediction }) => ({ reference: reference[0]!, prediction: prediction?.[0] ?? null }));
    const { classes, confusion } = multiple
      ? { ...scoreLabelSets(rows, scale), confusion: null }
      : scoreClassification(single(), scale);
    return { name, title, kind, ...scorer.score(rows, findingStatistic(finding)), classes, confusion };
  });
}
