import { formatDuration } from "@surgkit/base/internal";
import { stageTotals, stepPoints, stoppedNotices, validationPoints } from "@surgkit/core/internal";
import { facts, html, lineChart, table, type Html, type LineChart } from "@surgkit/report";
import type { Settings } from "./settings.js";
import type { RunResult } from "./trainer.js";

export type Run = Omit<RunResult<Settings>, "forecast">;
export type Series = LineChart["series"][number];

/** `x` turns a step into a place on the axis. */
export const trainingSeries = (name: string, { curves }: Run, x = (step: number): number => step): Series => ({
  name,
  points: stepPoints(curves, ({ metrics }) => metrics.loss).map((point) => ({ ...point, x: x(point.x) })),
});

export const validationSeries = (
  name: string,
  { curves }: Run,
  metric: string,
  x = (step: number): number => step,
): Series => ({
  name,
  points: validationPoints(curves, metric).map((point) => ({ ...point, x: x(point.x) })),
});

/** Nothing, where no series has a point. */
export function titledChart(note: string, chart: LineChart): Html | string {
  if (!chart.series.some(({ points }) => points.some(({ y }) => Number.isFinite(y)))) return "";
  return html`<h3>${chart.title}</h3>
    <p class="muted">${note}</p>
    ${lineChart(chart)}`;
}

/** Like a model card, a report names neither clips nor operations. */
export function warningsAbout({ curves, skipped }: Run): string[] {
  return [
    ...stoppedNotices(curves),
    curves.validation.length === 0 && "Nothing was validated, so these curves cannot show overfitting.",
    skipped.length > 0 && `Clips left out as unreadable: ${skipped.length}.`,
  ].filter((warning) => warning !== false);
}

export function runDetails({ stages, curves, settings, operations, realSeconds, step }: Run): Html {
  const rows = stages.map(({ name, clips, steps }, stage) => {
    const { done, seconds, percentWaiting } = stageTotals(curves, stage);
    const lastTenth = done.slice(-Math.ceil(done.length / 10)).flatMap(({ metrics }) => metrics.loss ?? []);
    const loss = lastTenth.length > 0 ? lastTenth.reduce((sum, value) => sum + value) / lastTenth.length : null;
    return [
      name,
      { value: clips, digits: 0 },
      `${done.length} of ${steps}`,
      { value: loss, digits: 3 },
      formatDuration(seconds),
      { value: percentWaiting },
    ];
  });
  const columns = ["Stage", "Clips", "Steps", "Loss in its last tenth", "Time", "Waiting for data (%)"].map((name) => ({
    name,
  }));
  const chosen = Object.entries(settings).filter(([key]) => key !== "model");
  return html`${table({ title: "Stages", columns, rows })}
  ${facts({
    Operations: `${operations.trained.length} trained on, ${operations.validated.length} validated on`,
    "Between frames": `${realSeconds.median} s of surgery`,
    "Weights of": `step ${step}`,
    Settings: chosen.map(([key, value]) => `${key} ${JSON.stringify(value).replaceAll('"', "")}`).join("; "),
  })}`;
}
