import type { TaskScores } from "../evaluate/classifications/types.js";
import type { Evaluation } from "../evaluate/evaluate.js";
import { nameOf } from "../evaluate/metric-names.js";
import { CONTROL_NAMES } from "./answers.js";
import { figure, mainMetrics, type PartialScorecard } from "./cells.js";
import { runsByTask } from "./classifications.js";
import { describeScope } from "./write.js";

function format(card: PartialScorecard, metric: string): string {
  const { value, interval, digits = 1 } = figure(card, metric);
  const range = interval ? ` (${interval.low.toFixed(1)}-${interval.high.toFixed(1)})` : "";
  return value === null ? "-" : `${value.toFixed(digits)}${range}`;
}

/** A column for each card, since there are fewer of those than of metrics. */
function columns(
  corner: string,
  cards: readonly (PartialScorecard & { name: string })[],
  more: string[][] = [],
): string {
  const metrics = mainMetrics(cards.map((card) => card.metrics));
  const rows = [
    [corner, ...cards.map(({ name }) => name)],
    ...metrics.map((metric) => [nameOf(metric), ...cards.map((card) => format(card, metric))]),
    ...more,
  ];
  const widths = rows[0]!.map((_, i) => Math.max(...rows.map((row) => row[i]!.length)));
  return rows
    .map((row) =>
      row
        .map((cell, i) => cell.padEnd(widths[i]!))
        .join("  ")
        .trimEnd(),
    )
    .join("\n");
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
    for (const { task, runs } of runsByTask(evaluation)) parts.push(columns(task.name, runs, specialScores(runs)));
  }
  return `${parts.join("\n\n")}\n`;
}
