import { groupBy, invalidArgument } from "@surgkit/base/internal";
import type { Chat } from "@surgkit/chat";
import type { Finding } from "@surgkit/datasets";
import { counted, listed } from "../../listing.js";
import { percent } from "../../metrics/classes.js";
import { CONTROLS, type AnswerRow } from "../../predictions/row.js";
import type { ResampleOptions } from "../../statistics/bootstrap.js";
import type { AdditiveStatistic } from "../../statistics/statistic.js";
import { namesIn, summaryOf, type LoadedRun } from "../runs.js";
import { scoreOnce, scorerFor, type Scorer } from "../scorecard.js";
import type { WithdrawalOptions } from "../withdrawn.js";
import { judgesAgreement } from "./agreement.js";
import { breakDown } from "./breakdowns.js";
import { majorityOf, videoEffect } from "./controls.js";
import { scoreFindings } from "./findings.js";
import { markAnswers, toScoredAnswer, type Marked, type Markers } from "./mark.js";
import { reportSelection } from "./selection.js";
import { answerStatistic, describeVariants, verdictStatistic } from "./statistic.js";
import { buildTestSet, type TestSet, type TestSetOptions } from "./test-set.js";
import type { AnswerEvaluation, AnswerRun, ControlScores } from "./types.js";

export interface AnswerOptions extends TestSetOptions, ResampleOptions, WithdrawalOptions {
  /** Each marks every answer, the controls' too. */
  judges?: readonly Chat[];
}

type Run = LoadedRun<AnswerRow>;

interface Context {
  testSet: TestSet;
  /** Those that the test set asks about. */
  findings: Finding[];
  markers: Markers;
  scorer: Scorer;
  statistic: AdditiveStatistic<Marked, string>;
  /** The same for every run, so it is marked once. */
  majority?: Marked[];
}

function warnAbout({ name, records, rows }: Run, { items }: TestSet, warnings: Set<string>): void {
  const seen = new Set(records.flatMap(({ seenOperations }) => seenOperations));
  if (seen.size > 0)
    warnings.add(`${name} was trained on test operations, so its scores are too high: ${listed(seen)}.`);
  const empty = items.filter(({ id }) => rows.has(id) && !rows.get(id)!.prediction?.trim()).map(({ id }) => id);
  if (empty.length > 0)
    warnings.add(`${name} has ${counted(empty.length, "empty answer")}, scored as wrong: ${listed(empty)}.`);
  for (const [text, same] of groupBy(
    records.flatMap(({ notices }) => notices),
    ({ text }) => text,
  )) {
    const count = same.reduce((sum, notice) => sum + notice.count, 0);
    warnings.add(`${name}${count < rows.size ? `, ${counted(count, "answer")}` : ""}: ${text}`);
  }
}

async function markMajority({ testSet, markers }: Context): Promise<Marked[]> {
  const usual = majorityOf(testSet.items);
  const answers = { owner: "the majority answer", predictions: usual.map(({ references }) => references[0]!) };
  const { marked } = await markAnswers(testSet, answers, { ...markers, verbalizer: undefined });
  // Its labels are known, and need no reading.
  return marked.map((one, i) => ({
    ...one,
    label: one.label && { ...one.label, prediction: usual[i]!.label!.values },
  }));
}

async function scoreControls(
  { name: run, rows }: Run,
  real: readonly Marked[],
  context: Context,
): Promise<ControlScores[]> {
  const { testSet, findings, markers, scorer, statistic } = context;
  const score = (name: ControlScores["name"], marked: readonly Marked[]): ControlScores => ({
    name,
    ...scorer.score(marked, statistic),
    findings: scoreFindings(marked, findings, scorer),
    sameAnswers: percent(
      marked.filter(({ prediction }, i) => prediction.trim() === real[i]!.prediction.trim()).length,
      real.length,
    )!,
    differences: scorer.compare(real, marked, statistic),
  });
  const controls: ControlScores[] = [];
  for (const name of CONTROLS) {
    const given = testSet.items.map(({ id }) => rows.get(id)?.controls?.[name]);
    const absent = testSet.items.filter(({ id }, i) => rows.has(id) && given[i] === undefined).length;
    if (given.every((answer) => answer === undefined)) continue;
    if (absent > 0) {
      // Scoring those as wrong would make the video seem to help.
      markers.warnings.add(
        `The ${name} control of ${run} is left out, since ${counted(absent, "row")} did not have it.`,
      );
      continue;
    }
    const answers = { owner: `the ${name} control of ${run}`, predictions: given.map((answer) => answer ?? "") };
    controls.push(score(name, (await markAnswers(testSet, answers, markers)).marked));
  }
  if (controls.length === 0) return [];
  return [...controls, score("majority", (context.majority ??= await markMajority(context)))];
}

async function scoreRun(
  run: Run,
  marked: readonly Marked[],
  first: readonly Marked[],
  context: Context,
): Promise<AnswerRun> {
  const { testSet, findings, markers, scorer, statistic } = context;
  const whole = scorer.score(marked, statistic, "whole");
  const controls = await scoreControls(run, marked, context);
  return {
    ...summaryOf(run),
    ...whole,
    ...breakDown(marked, (rows) => (rows.length === marked.length ? whole : scorer.score(rows, statistic))),
    findings: scoreFindings(marked, findings, scorer),
    controls,
    video: videoEffect(whole, controls),
    selection: reportSelection(testSet.items, run.rows),
    judges: markers.judges.map(({ model }, judge) => {
      const own = marked.map(({ verdicts }) => ({ verdict: verdicts[judge] }));
      return {
        name: model,
        unscored: own.filter(({ verdict }) => !verdict).length,
        metrics: scoreOnce(own, verdictStatistic),
      };
    }),
    differences: marked === first ? null : scorer.compare(marked, first, statistic),
    answers: marked.map((one) => ({ ...toScoredAnswer(one), withdrawn: run.rows.get(one.item.id)?.withdrawn })),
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
  const markers = { judges, verbalizer, warnings, signal, onProgress };
  const testSet = await buildTestSet(runs, options, warnings);
  const { items, codebook } = testSet;
  const scorer = scorerFor(items, options, warnings);

  const markings: Marked[][] = [];
  const definitions = describeVariants(markers);
  for (const run of runs) {
    warnAbout(run, testSet, warnings);
    const predictions = items.map(({ id }) => run.rows.get(id)?.prediction ?? "");
    const { marked, variants } = await markAnswers(testSet, { owner: run.name, predictions }, markers);
    markings.push(marked);
    Object.assign(definitions, variants);
  }

  const asked = new Set(items.map(({ label }) => label?.finding));
  const findings = codebook.findings.filter(({ name }) => asked.has(name));
  const context = { testSet, findings, markers, scorer, statistic: answerStatistic(markings[0]![0]!, findings) };
  const scored: AnswerRun[] = [];
  for (const [i, run] of runs.entries()) scored.push(await scoreRun(run, markings[i]!, markings[0]!, context));

  const { metrics, findings: ofFirst } = scored[0]!;
  const constant = ofFirst.filter((finding) => finding.metrics.balancedAccuracy === null).map(({ title }) => title);
  if (constant.length > 0)
    warnings.add(`Balanced accuracy leaves out ${listed(constant)}, whose right answer never varies.`);
  return {
    kind: "answers",
    count: items.length,
    metrics,
    variants: Object.fromEntries(Object.keys(metrics).map((name) => [name, definitions[name]!])),
    method: scorer.method,
    verified: percent(items.filter(({ verified, golden }) => verified || golden).length, items.length)!,
    runs: scored,
    agreement: judgesAgreement(markings, judges.length),
    warnings: [...warnings],
    names: namesIn(runs, items),
  };
}
