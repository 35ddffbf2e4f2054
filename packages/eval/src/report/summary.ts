import { formatColumns, formatCount } from "@surgkit/base/internal";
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
  const row = (name: string, of: (run: TaskScores) => string | undefined): string[][] =>
    of(runs[0]!) === undefined ? [] : [[name, ...runs.map((run) => of(run) ?? "-")]];
  const truly = formatCount(runs[0]!.timeline?.segments.true ?? 0);
  return [
    ...row(`Segments (${truly} true)`, ({ timeline }) =>
      timeline ? formatCount(timeline.segments.predicted) : undefined,
    ),
    ...row("Triplet AP", ({ triplets }) => (triplets ? (triplets.ivt.perVideo?.toFixed(1) ?? "-") : undefined)),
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
    const relaxed = evaluation.runs[0]!.tasks.find(({ timeline }) => timeline?.relaxed)?.timeline!.relaxed;
    if (relaxed)
      parts.push(
        `Timeline scores are strict means over operations. Relaxed ones forgive ${relaxed.seconds} s at each boundary.`,
      );
  }
  return `${parts.join("\n\n")}\n`;
}
