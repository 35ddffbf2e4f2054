import type { Block, ReportDocument, Table } from "@surgkit/report";
import { leadingMetric } from "../evaluate/answers/controls.js";
import type { AnswerEvaluation, AnswerRun, ScoredAnswer } from "../evaluate/answers/types.js";
import { nameOf } from "../evaluate/metric-names.js";
import { plural } from "../phrases.js";
import { breakdownBlocks, goldenBlocks } from "./breakdowns.js";
import {
  columnsOf,
  confusionTable,
  differenceCell,
  differenceTables,
  figure,
  mainMetrics,
  namedColumns,
  pValue,
  scoreTable,
  titleFor,
  integer,
  type Card,
  type Cell,
} from "./cells.js";
import type { Redactor } from "./redactor.js";

export const CONTROL_NAMES = {
  noVideo: "No video",
  otherVideo: "Another operation's video",
  shuffled: "Shuffled frames",
  majority: "Majority answer",
};

const WORST_ANSWERS = 10;
const LONGEST_QUOTATION = 400;

const blocksOf = (...tables: Table[]): Block[] => tables.map((table) => ({ table }));

/** A row for each card, with none marked as the best. */
const unranked = (heading: string, cards: readonly Card[], metrics = mainMetrics(cards)): Omit<Table, "title"> => ({
  columns: [{ name: heading }, ...columnsOf(metrics)],
  rows: cards.map((card) => [card.name, ...metrics.map((metric) => figure(card, metric))]),
});

function scoreBlocks({ runs, verified }: AnswerEvaluation): Block[] {
  const verdicts = runs.flatMap(({ name, video }): Block[] => {
    const text = `${runs.length > 1 ? `${name}: ` : ""}${video?.summary ?? ""}`;
    return video ? [video.effect === "helped" ? { text } : { notice: text }] : [];
  });
  const subsets = runs.flatMap(({ name, meanOfSubsets }) => (meanOfSubsets ? { name, metrics: meanOfSubsets } : []));
  const note = `Every question counts once.${runs[0]!.findings.length > 0 ? " bAcc is balanced accuracy." : ""} Verified by a clinician: ${+verified.toFixed(1)}% of the references.`;
  const meanNote =
    "Every subset counts once, whatever its size, as in SurgTEMP's table 6. Do not compare these with pooled scores.";
  return [
    ...verdicts,
    scoreTable({ title: "Pooled over all questions", note }, runs),
    ...(subsets.length > 0
      ? [scoreTable({ title: "Mean of subsets", note: meanNote }, subsets, mainMetrics(runs))]
      : []),
    ...differenceTables(runs),
  ];
}

function controlTable(run: AnswerRun, runs: readonly AnswerRun[]): Block[] {
  if (run.controls.length === 0) return [];
  const lead = leadingMetric(run);
  const controls = run.controls.map((control) => ({ ...control, name: CONTROL_NAMES[control.name] }));
  const gains = controls.map(({ name, differences, sameAnswers }) => [
    name,
    differenceCell(differences, lead),
    pValue(differences[lead]?.p ?? null),
    integer(sameAnswers),
  ]);
  const note =
    "The majority answer is the commonest right answer of each task and finding in this test set. It needs no model, and is high where a task has few questions.";
  const title = titleFor("The same questions under each control", run, runs);
  const gainColumns = namedColumns(["Against", nameOf(lead), "p", "Same answer %"]);
  return blocksOf(
    { title, note, ...unranked("Shown", [{ ...run, name: "The right video" }, ...controls]) },
    { title: titleFor("What the right video adds", run, runs), narrow: true, columns: gainColumns, rows: gains },
  );
}

function findingTables(run: AnswerRun, runs: readonly AnswerRun[]): Block[] {
  if (run.findings.length === 0) return [];
  const own = { balancedAccuracy: "bAcc", f1: "F1", accuracy: "Exact", answerRate: "Answered %" };
  const columns = [
    ...namedColumns(["Finding", "Questions"]),
    ...namedColumns(Object.values(own), "From the answers"),
    ...run.controls.map(({ name }) => ({ name: CONTROL_NAMES[name], group: "bAcc of the controls" })),
  ];
  const rows = run.findings.map((finding, i) => [
    finding.title,
    integer(finding.count),
    ...Object.keys(own).map((metric) => figure(finding, metric)),
    ...run.controls.map(({ findings }) => figure(findings[i]!, "balancedAccuracy")),
  ]);
  const note = "bAcc is balanced accuracy. An answer that commits itself to no label counts as wrong.";
  return [
    { table: { title: titleFor("By finding", run, runs), note, columns, rows } },
    ...run.findings.flatMap((finding) => confusionTable(titleFor(finding.title, run, runs), finding, "no answer")),
  ];
}

function selectionTables(all: readonly AnswerRun[]): Block[] {
  const runs = all.flatMap(({ name, selection }) => (selection ? { name, ...selection } : []));
  if (!runs[0]) return [];
  const measures = { auc: "AUC", precision: "Precision", recall: "Recall", hitRate: "Hit rate" };
  const keys = Object.keys(measures) as (keyof typeof measures)[];
  const { count, unsupported, trivial, chance, subjects } = runs[0];
  const note = `Means over ${plural(count, "question")}. Left out: ${unsupported} with no supporting frame among those sampled, and ${trivial} with nothing else.`;
  const rows = [...runs, { name: "Chance", ...chance }].map((run) => [
    run.name,
    ...keys.map((key) => ({ value: run[key] })),
  ]);
  const bySubject: Cell[][] = [
    ...subjects.map(({ name }) => [
      name,
      ...runs.map((run) => ({ value: run.subjects.find((own) => own.name === name)?.auc ?? null })),
    ]),
    ["Mean", ...runs.map((run) => ({ value: run.meanSubjectAuc }))],
  ];
  return blocksOf(
    {
      title: "Against each question's supporting frames",
      note,
      narrow: true,
      columns: namedColumns(["Run", ...Object.values(measures)]),
      rows,
    },
    {
      title: "AUC by subject",
      note: "Ranks all of one operation's frames together. Chance is 50.",
      narrow: true,
      columns: namedColumns(["Subject", ...runs.map(({ name }) => name)]),
      rows: bySubject,
    },
  );
}

function judgeTables({ runs, agreement }: AnswerEvaluation): Block[] {
  if (agreement.length === 0) return [];
  const cards = runs.flatMap((run) =>
    run.judges.map(({ name, metrics }) => ({ name: titleFor(name, run, runs), metrics })),
  );
  const metrics = ["correctness", "relevance", "linguisticQuality", "judgedRate"];
  const rows = [
    ["The order of the runs", ...agreement.map(({ runs: value }) => ({ value, digits: 3 }))],
    ["The order of single answers", ...agreement.map(({ answers: value }) => ({ value, digits: 3 }))],
  ].slice(runs.length > 1 ? 0 : 1);
  const note =
    "From 0, no agreement, to 1, the same order. It uses the mean of the three marks, on the answers that every judge scored.";
  const groups = agreement.map(({ name }) => name);
  return blocksOf(
    { title: "Each judge's means", narrow: true, ...unranked("Judge", cards, metrics) },
    { title: "Kendall's W", note, narrow: true, columns: namedColumns(["On", ...groups]), rows },
  );
}

function shorten(text: string): string {
  if (!text.trim()) return "(empty)";
  return text.length > LONGEST_QUOTATION
    ? `${Array.from(text.slice(0, LONGEST_QUOTATION)).slice(0, -1).join("")}…`
    : text;
}

/** A bare "No" can be right, and share almost no word with its reference. */
const hasRightLabel = ({ label }: ScoredAnswer): boolean =>
  !!label?.prediction && label.prediction.toSorted().join("\0") === label.reference.toSorted().join("\0");

function worstTable(run: AnswerRun, runs: readonly AnswerRun[], redactor: Redactor): Block[] {
  const judged = leadingMetric(run) === "correctness";
  const scoreOf = ({ verdict, rougeL }: ScoredAnswer): number | undefined => (judged ? verdict?.correctness : rougeL);
  const rows = run.answers
    .filter((answer) => !answer.withdrawn && scoreOf(answer) !== undefined && (judged || !hasRightLabel(answer)))
    .sort((a, b) => scoreOf(a)! - scoreOf(b)! || a.rougeL - b.rougeL)
    .slice(0, WORST_ANSWERS)
    .map((answer) => {
      const { id, question = "–", references, prediction } = redactor.answer(answer);
      return [...[id, question, references[0]!, prediction].map(shorten), integer(scoreOf(answer)!)];
    });
  const columns = [
    ...["Id", "Question", "Reference", "Answer"].map((name) => ({ name, prose: true })),
    { name: "Score" },
  ];
  const title = judged
    ? "Lowest by correctness"
    : `Lowest by ROUGE-L${run.findings.length > 0 ? ", other than those with the right label" : ""}`;
  return rows.length > 0 ? [{ table: { title: titleFor(title, run, runs), columns, rows } }] : [];
}

export function answerSections(evaluation: AnswerEvaluation, redactor: Redactor): ReportDocument["sections"] {
  const { runs } = evaluation;
  return [
    { title: "Scores", blocks: scoreBlocks(evaluation) },
    { title: "Does the video matter?", blocks: runs.flatMap((run) => controlTable(run, runs)) },
    { title: "Breakdowns", blocks: breakdownBlocks(runs) },
    { title: "The golden set", blocks: goldenBlocks(runs) },
    { title: "Answers as labels", blocks: runs.flatMap((run) => findingTables(run, runs)) },
    { title: "Frame selection", blocks: selectionTables(runs) },
    { title: "The judges", blocks: judgeTables(evaluation) },
    { title: "The worst answers", blocks: runs.flatMap((run) => worstTable(run, runs, redactor)) },
    {
      title: "Other kinds of BLEU",
      blocks: [scoreTable({ title: "Pooled over all questions" }, runs, ["bleu", "answerBleu", "sacreBleu"])],
    },
  ];
}
