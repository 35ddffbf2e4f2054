import { formatColumns } from "@surgkit/base/internal";
import type { TaskScores } from "../evaluate/classifications/types.js";
import type { Evaluation } from "../evaluate/evaluate.js";
import { nameOf } from "../evaluate/metric-names.js";
import { CONTROL_NAMES } from "./answers.js";
import { acrossRuns, figure, mainMetrics, type Card } from "./cells.js";
import { describeScope } from "./write.js";

function format(card: Card, metric: string): string {
  const { value, interval, digits = 1 } = figure(card, metric);
  const range = interval ? ` (${interval.low.toFixed(1)}-${interval.high.toFixed(1)})` : "";
  return value === null ? "-" : `${value.toFixed(digits)}${range}`;
}

/** A column for each card, since there are fewer of those than of metrics. */
function columns(corner: string, cards: readonly Card[], more: string[][] = []): string {
  const rows = mainMetrics(cards).map((metric) => [nameOf(metric), ...cards.map((card) => format(card, metric))]);
  return formatColumns([corner, ...cards.map(({ name }) => name)], [...rows, ...more]).trimEnd();
}

function specialScores(runs: readonly TaskScores[]): string[][] {
  const row = (name: string, of: (run: TaskScores) => number | null | undefined): string[][] =>
    of(runs[0]!) === undefined ? [] : [[name, ...runs.map((run) => of(run)?.toFixed(1) ?? "-")]];
  return [
    ...row("Timeline accuracy", ({ timeline }) => timeline?.accuracy.mean),
    ...row("Timeline Jaccard", ({ timeline }) => timeline?.jaccard.mean),
    ...row("Triplet AP", ({ triplets }) => triplets?.ivt.perVideo),
  ];
}

/** The main scores as plain text, for a terminal. It leaves out the warnings. */
export function summarizeEvaluation(evaluation: Evaluation): string {
  const parts = [`${describeScope(evaluation)}, pooled${evaluation.method === null ? "" : `; ${evaluation.method}`}`];
  if (evaluation.kind === "answers") {
    const { runs } = evaluation;
    const controls = runs.length > 1 ? [] : runs[0]!.controls;
    parts.push(
      columns("", [...runs, ...controls.map(({ name, metrics }) => ({ name: CONTROL_NAMES[name], metrics }))]),
    );
    for (const { name, video } of runs) if (video) parts.push(`${runs.length > 1 ? `${name}: ` : ""}${video.summary}`);
  } else {
    for (const { name, cards } of acrossRuns(evaluation.runs, ({ tasks }) => tasks))
      parts.push(columns(name, cards, specialScores(cards)));
  }
  return `${parts.join("\n\n")}\n`;
}
