import { groupBy, invalidArgument } from "@surgkit/base/internal";
import type { Chat } from "@surgkit/chat";
import type { Finding } from "@surgkit/datasets";
import { percent } from "../../metrics/classes.js";
import { plural, quoteList } from "../../phrases.js";
import { CONTROLS, type AnswerRow } from "../../predictions/row.js";
import type { ResampleOptions } from "../../statistics/bootstrap.js";
import type { AdditiveStatistic } from "../../statistics/statistic.js";
import { mapValues } from "../../statistics/summary.js";
import { collectNames, summaryOf, type LoadedRun } from "../runs.js";
import { scoreOnce, scorerFor, type Scorer } from "../scorecard.js";
import type { WithdrawalOptions } from "../withdrawn.js";
import { judgesAgreement } from "./agreement.js";
import { breakDown } from "./breakdowns.js";
import { majorityOf, videoEffect } from "./controls.js";
import { scoreFindings } from "./findings.js";
import { gradeAnswers, toScoredAnswer, type GradedAnswer, type Grading } from "./grade.js";
import { reportSelection } from "./selection.js";
import { answerStatistic, describeVariants, verdictStatistic } from "./statistic.js";
import { buildTestSet, type TestSetOptions } from "./test-set.js";
import type { AnswerEvaluation, AnswerRun, ControlScores } from "./types.js";

export interface AnswerOptions extends TestSetOptions, ResampleOptions, WithdrawalOptions {
  /** Each grades every answer, the controls' too. */
  judges?: readonly Chat[];
}

type Run = LoadedRun<AnswerRow>;

interface Context {
  grading: Grading;
  /** Those that the test set asks about. */
  findings: Finding[];
  scorer: Scorer;
  statistic: AdditiveStatistic<GradedAnswer, string>;
  /** The same for every run, so it is graded once. */
  majority?: GradedAnswer[];
}

function warnAbout({ name, records, rows }: Run, { items, warnings }: Grading): void {
  const seen = new Set(records.flatMap(({ seenOperations }) => seenOperations));
  if (seen.size > 0)
    warnings.add(`${name} was trained on test operations, so its scores are too high: ${quoteList(seen)}.`);
  const empty = items.filter(({ id }) => rows.has(id) && !rows.get(id)!.prediction?.trim()).map(({ id }) => id);
  if (empty.length > 0)
    warnings.add(`${name} has ${plural(empty.length, "empty answer")}, scored as wrong: ${quoteList(empty)}.`);
  const notices = records.flatMap((record) => record.notices);
  for (const [text, same] of groupBy(notices, (notice) => notice.text)) {
    const count = same.reduce((sum, notice) => sum + notice.count, 0);
    warnings.add(`${name}${count < rows.size ? `, ${plural(count, "answer")}` : ""}: ${text}`);
  }
}

async function gradeMajority(grading: Grading): Promise<GradedAnswer[]> {
  const usual = majorityOf(grading.items);
  const predictions = usual.map(({ references }) => references[0]!);
  const graded = await gradeAnswers("the majority answer", predictions, { ...grading, verbalizer: undefined });
  // Its labels are known, and need no reading.
  return graded.map((one, i) => ({
    ...one,
    label: one.label && { ...one.label, prediction: usual[i]!.label!.values },
  }));
}

async function scoreControls(
  { name: run, rows }: Run,
  real: readonly GradedAnswer[],
  context: Context,
): Promise<ControlScores[]> {
  const { grading, findings, scorer, statistic } = context;
  const score = (name: ControlScores["name"], graded: readonly GradedAnswer[]): ControlScores => ({
    name,
    ...scorer.score(graded, statistic),
    findings: scoreFindings(graded, findings, scorer),
    sameAnswers: percent(
      graded.filter(({ prediction }, i) => prediction.trim() === real[i]!.prediction.trim()).length,
      real.length,
    )!,
    differences: scorer.compare(real, graded, statistic),
  });
  const controls: ControlScores[] = [];
  for (const name of CONTROLS) {
    const given = grading.items.map(({ id }) => rows.get(id)?.controls?.[name]);
    const absent = grading.items.filter(({ id }, i) => rows.has(id) && given[i] === undefined).length;
    if (given.every((answer) => answer === undefined)) continue;
    if (absent > 0) {
      // Scoring those as wrong would make the video seem to help.
      grading.warnings.add(
        `The ${name} control of ${run} is left out, since ${plural(absent, "row")} did not have it.`,
      );
      continue;
    }
    const predictions = given.map((answer) => answer ?? "");
    controls.push(score(name, await gradeAnswers(`the ${name} control of ${run}`, predictions, grading)));
  }
  if (controls.length === 0) return [];
  return [...controls, score("majority", (context.majority ??= await gradeMajority(grading)))];
}

async function scoreRun(
  run: Run,
  graded: readonly GradedAnswer[],
  first: readonly GradedAnswer[],
  context: Context,
): Promise<AnswerRun> {
  const { grading, findings, scorer, statistic } = context;
  const whole = scorer.score(graded, statistic, "whole");
  const controls = await scoreControls(run, graded, context);
  return {
    ...summaryOf(run),
    ...whole,
    ...breakDown(graded, (rows) => (rows.length === graded.length ? whole : scorer.score(rows, statistic))),
    findings: scoreFindings(graded, findings, scorer),
    controls,
    video: videoEffect(whole, controls),
    selection: reportSelection(grading.items, run.rows),
    judges: grading.judges.map(({ model }, judge) => {
      const own = graded.map(({ verdicts }) => ({ verdict: verdicts[judge] }));
      return {
        name: model,
        unscored: own.filter(({ verdict }) => !verdict).length,
        metrics: scoreOnce(own, verdictStatistic),
      };
    }),
    differences: graded === first ? null : scorer.compare(graded, first, statistic),
    answers: graded.map((one) => ({ ...toScoredAnswer(one), withdrawn: run.rows.get(one.item.id)?.withdrawn })),
  };
}

export async function scoreAnswerRuns(
  runs: readonly Run[],
  options: AnswerOptions,
  warnings: Set<string>,
): Promise<AnswerEvaluation> {
  const { judges = [], verbalizer, signal, onProgress } = options;
  if (new Set(judges).size < judges.length)
    throw invalidArgument("A judge is given twice, and would agree with itself.");
  const { items, codebook } = await buildTestSet(runs, options, warnings);
  const grading = { items, codebook, judges, verbalizer, warnings, signal, onProgress };
  const scorer = scorerFor(items, options, warnings);

  const gradedRuns: GradedAnswer[][] = [];
  for (const run of runs) {
    warnAbout(run, grading);
    const predictions = items.map(({ id }) => run.rows.get(id)?.prediction ?? "");
    gradedRuns.push(await gradeAnswers(run.name, predictions, grading));
  }

  const asked = new Set(items.map(({ label }) => label?.finding));
  const findings = codebook.findings.filter(({ name }) => asked.has(name));
  const context = { grading, findings, scorer, statistic: answerStatistic(gradedRuns[0]![0]!, findings) };
  const scored: AnswerRun[] = [];
  for (const [i, run] of runs.entries()) scored.push(await scoreRun(run, gradedRuns[i]!, gradedRuns[0]!, context));

  const definitions = describeVariants(grading);
  const { metrics, findings: ofFirst } = scored[0]!;
  const constant = ofFirst.filter((finding) => finding.metrics.balancedAccuracy === null).map(({ title }) => title);
  if (constant.length > 0)
    warnings.add(`Balanced accuracy leaves out ${quoteList(constant)}, whose right answer never varies.`);
  return {
    kind: "answers",
    count: items.length,
    metrics,
    variants: mapValues(metrics, (_, name) => definitions[name]!),
    method: scorer.method,
    verified: percent(items.filter(({ verified, golden }) => verified || golden).length, items.length)!,
    runs: scored,
    agreement: judgesAgreement(gradedRuns, judges.length),
    warnings: [...warnings],
    names: collectNames(runs, items),
  };
}
