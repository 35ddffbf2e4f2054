import { formatBytes, formatDuration } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import type { AnswerEvaluation } from "@surgkit/eval";
import type { TrainingPlan, TrainingResult } from "@surgkit/surgtemp";

export function describePlan(plan: TrainingPlan, { device, dtype }: Engine): string {
  const { model, settings, stages, operations, forecast } = plan;
  const steps = stages.map(({ name, steps }) => `${name} ${steps}`).join(", ");
  const caching =
    forecast.cacheSeconds > 0 ? `, and up to ${formatDuration(forecast.cacheSeconds)} for features not yet cached` : "";
  return [
    `Model       ${model}, preset ${settings.preset}, ${(plan.trainedWeights / 1e6).toPrecision(3)} million weights in the adapter`,
    `Operations  ${operations.trained.length} to train on, ${operations.validated.length} to validate on`,
    `Steps       ${steps}; examples of up to ${plan.longestExample} tokens`,
    `Memory      about ${formatBytes(forecast.bytes)} in ${dtype}; the ${device} has ${formatBytes(forecast.availableBytes)} free`,
    `Time        about ${formatDuration(forecast.seconds)}${caching}`,
    ...plan.notices.map((notice) => `Note: ${notice}`),
  ].join("\n");
}

export function describeResult({ adapter, adapterStep, report, curves }: TrainingResult): string {
  const scores = Object.entries(curves.validation.find(({ step }) => step === adapterStep)?.metrics ?? {});
  const validated = scores.map(([name, value]) => `, validation ${name} ${value.toFixed(3)}`).join("");
  return `Adapter     ${adapter} (step ${adapterStep} of ${curves.steps.length}${validated})\nReport      ${report}\n`;
}

/** A row for each run. The page has the intervals and the paired comparisons. */
export function describeScores({ runs }: AnswerEvaluation): string {
  const names = ["balancedAccuracy", "bleu", "meteor", "rougeL", "cider"].filter((name) => name in runs[0]!.metrics);
  const width = Math.max(3, ...runs.map(({ name }) => name.length));
  const line = (first: string, cells: string[]): string =>
    `${[first.padEnd(width), ...cells.map((cell, i) => cell.padStart(Math.max(6, names[i]!.length)))].join("  ")}\n`;
  const rows = runs.map(({ name, metrics }) =>
    line(
      name,
      names.map((metric) => metrics[metric]?.toFixed(1) ?? "-"),
    ),
  );
  return line("Run", names) + rows.join("");
}
