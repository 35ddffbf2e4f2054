import { basename } from "node:path";
import { formatCount, formatDuration } from "@surgkit/base/internal";
import { stageMarks, stageTotals, stepPoints, stoppedNotices, validationPoints } from "@surgkit/core/internal";
import type { Curves, StepPoint } from "@surgkit/core/training";
import { facts, html, notices, table, writePage, type Html, type LineChart } from "@surgkit/report";
import { titledChart } from "@surgkit/report/internal";
import type { TrainingPlan } from "./plan.js";

type Series = LineChart["series"][number];

function flatten(settings: object, prefix = ""): [string, string][] {
  return Object.entries(settings).flatMap(([key, value]: [string, unknown]): [string, string][] =>
    typeof value === "object" && value && !Array.isArray(value)
      ? flatten(value, `${prefix}${key}.`)
      : [[prefix + key, typeof value === "string" ? basename(value) : JSON.stringify(value)]],
  );
}

function stageTable({ stages }: TrainingPlan, curves: Curves): Html {
  const rows = stages.map(({ name, examples, steps }, stage) => {
    const { done, seconds, percentWaiting } = stageTotals(curves, stage);
    const perStep = { value: done.length > 0 ? seconds / done.length : null, digits: 2 };
    const progress = [{ value: examples, digits: 0 }, `${done.length} of ${steps}`];
    return [name, ...progress, formatDuration(seconds), perStep, { value: percentWaiting }];
  });
  const columns = ["Stage", "Examples", "Steps", "Time", "Seconds a step", "Waiting for data (%)"];
  return table({ title: "Stages", columns: columns.map((name) => ({ name })), rows });
}

/** One page of a run's curves. Like a model card, it names neither folders nor operations. */
export function writeTrainingReport(
  path: string,
  plan: TrainingPlan & { adapterStep?: number },
  curves: Curves,
): Promise<void> {
  const trained = (name: string, valueOf: (point: StepPoint) => number | undefined): Series => ({
    name,
    points: stepPoints(curves, valueOf),
  });
  const answerLoss = trained("Training", ({ metrics }) => metrics.answerLoss);
  const selectionLoss = trained("Training", ({ metrics }) => metrics.selectionLoss);
  const gradientNorm = trained("Norm", (point) => point.gradientNorm);
  const rate = trained("Rate", (point) => point.rate);
  const validated = (metric: string): Series => ({ name: "Validation", points: validationPoints(curves, metric) });
  const chart = (title: string, note: string, ...series: Series[]): Html | string =>
    titledChart(note, { title, series, marks: stageMarks(curves), xLabel: "step" });
  const { trained: seen, validated: held } = plan.operations;
  const warnings = [
    ...stoppedNotices(curves),
    ...(held.length === 0 ? ["There were no validation examples, so these curves cannot show overfitting."] : []),
    ...(plan.skipped.length > 0 ? [`Examples left out for their length: ${plan.skipped.length}.`] : []),
  ];
  const kept = plan.adapterStep === undefined ? "" : ` The adapter has the weights of step ${plan.adapterStep}.`;
  const names = plan.model.split(" + ").map((name) => basename(name));
  return writePage(path, {
    title: `Training ${names.join(" + ")}`,
    subtitle: `Operations trained on: ${seen.length}. Validated on: ${held.length}. Weights trained: ${formatCount(plan.trainedWeights)}.${kept}`,
    body: html`<section>
        <h2>Curves</h2>
        ${notices(warnings)}
        ${chart(
          "Answer loss",
          "Cross-entropy for each token of an answer. A low loss can come from wording alone: score the answers with predict --controls.",
          answerLoss,
          validated("answerLoss"),
        )}
        ${chart("Selection loss", "It falls as supporting frames come to score above the others.", selectionLoss)}
        ${chart("Selection AUC", "How often a supporting frame scores above another. Chance is 0.5.", validated("selectionAuc"))}
        ${chart("Gradient norm", "Before clipping.", gradientNorm)}
        ${chart("Learning rate", "As a share of each group's peak.", rate)}
      </section>
      <section>
        <h2>The run</h2>
        ${stageTable(plan, curves)} ${facts(Object.fromEntries(flatten(plan.settings)))}
      </section>`,
  });
}
