import { formatDuration } from "@surgkit/base/internal";
import { facts, html, lineChart, table, type Html, type LineChart } from "@surgkit/report";
import type { RunResult } from "./trainer.js";
import type { Settings } from "./settings.js";

export type Run = Omit<RunResult<Settings>, "forecast">;
export type Series = LineChart["series"][number];

/** `x` turns a step into a place on the axis. */
export const trainingSeries = (name: string, { curves }: Run, x = (step: number): number => step): Series => ({
  name,
  points: curves.steps.map(({ step, metrics }) => ({ x: x(step), y: metrics.loss ?? NaN })),
});

export const validationSeries = (
  name: string,
  { curves }: Run,
  metric: string,
  x = (step: number): number => step,
): Series => ({
  name,
  points: curves.validation.map(({ step, metrics }) => ({ x: x(step), y: metrics[metric] ?? NaN })),
});

/** Nothing, where no series has a point. */
export function titledChart(note: string, chart: LineChart): Html | string {
  if (!chart.series.some(({ points }) => points.some(({ y }) => Number.isFinite(y)))) return "";
  return html`<h3>${chart.title}</h3>
    <p class="muted">${note}</p>
    ${lineChart(chart)}`;
}

/** Like a model card, a report names neither clips nor operations. */
export function warningsAbout({ curves, stages, skipped }: Run): string[] {
  const total = stages.reduce((sum, { steps }) => sum + steps, 0);
  return [
    curves.steps.length < total &&
      `The run stopped. This is its checkpoint of step ${curves.steps.length} of ${total}.`,
    curves.validation.length === 0 && "Nothing was validated, so these curves cannot show overfitting.",
    skipped.length > 0 && `Clips left out as unreadable: ${skipped.length}.`,
  ].filter((warning) => warning !== false);
}

export function runDetails({ stages, curves, settings, operations, realSeconds, step }: Run): Html {
  const rows = stages.map(({ name, clips, steps }, stage) => {
    const done = curves.steps.filter((point) => point.stage === stage);
    const [seconds, waited] = (["seconds", "waited"] as const).map((key) =>
      done.reduce((sum, point) => sum + point[key], 0),
    );
    const lastTenth = done.slice(-Math.ceil(done.length / 10)).flatMap(({ metrics }) => metrics.loss ?? []);
    const loss = lastTenth.length > 0 ? lastTenth.reduce((sum, value) => sum + value) / lastTenth.length : null;
    const wait = { value: seconds ? (100 * waited!) / seconds : null };
    return [
      name,
      { value: clips, digits: 0 },
      `${done.length} of ${steps}`,
      { value: loss, digits: 3 },
      formatDuration(seconds!),
      wait,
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
