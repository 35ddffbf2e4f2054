import { chunked, mean } from "@surgkit/base/internal";
import { scaleLinear } from "d3-scale";
import { gridLines } from "./axes.js";
import { at, html, type Html } from "./html.js";

export interface LineChart {
  /** For screen readers. */
  title: string;
  /** Points are in ascending `x`. Those whose `y` is not finite are left out. A short series also gets dots. */
  series: readonly { name: string; points: readonly { x: number; y: number }[] }[];
  /** Upright rules, such as where each stage begins. */
  marks?: readonly { x: number; label: string }[];
  /** What `x` counts. */
  xLabel?: string;
}

type Point = LineChart["series"][number]["points"][number];

const FRAME = { width: 1100, height: 280, left: 64, right: 30, top: 44, bottom: 26 };
/** Okabe and Ito's, which stay apart for colour-blind readers and on both backgrounds. */
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];
const MOST_POINTS = 250;
const MOST_DOTS = 40;

/** Means of neighbouring points, so that a long and noisy series shows its trend, and the page stays small. */
function downsample(points: readonly Point[]): Point[] {
  const size = Math.ceil(points.length / MOST_POINTS) || 1;
  return chunked(points, size).map((bin) => ({ x: mean(bin.map(({ x }) => x)), y: mean(bin.map(({ y }) => y)) }));
}

/** Curves on shared axes, with a legend. A series of over 250 points is drawn as means of its neighbours. */
export function lineChart({ title, series, marks = [], xLabel = "" }: LineChart): Html {
  const { width, height, left, right, top, bottom } = FRAME;
  const lines = series
    .map(({ name, points }) => ({ name, points: downsample(points.filter(({ y }) => Number.isFinite(y))) }))
    .filter(({ points }) => points.length > 0);
  if (lines.length === 0) return html``;
  const extent = (values: number[]): number[] => [Math.min(...values), Math.max(...values)];
  const all = lines.flatMap(({ points }) => points);
  const x = scaleLinear(extent([...all, ...marks].map((point) => point.x)), [left, width - right]);
  const y = scaleLinear(extent(all.map((point) => point.y)), [height - bottom, top]).nice(5);

  const grid = gridLines(y, 5, left, width - right);
  const xTicks = x.ticks(8).filter((tick) => Number.isInteger(tick) || !all.every((p) => Number.isInteger(p.x)));
  const xLabels = xTicks.map((tick) => html`<text x="${at(x(tick))}" y="${height - 4}">${tick}</text>`);
  const rules = marks.map(
    (mark) =>
      html`<line x1="${at(x(mark.x))}" x2="${at(x(mark.x))}" y1="${top - 16}" y2="${height - bottom}" />
        <text x="${at(x(mark.x) + 5)}" y="${top - 6}" text-anchor="start">${mark.label}</text>`,
  );
  const colour = (i: number): string => COLOURS[i % COLOURS.length]!;
  const curves = lines.map(({ name, points }, i) => {
    const dots = (points.length > MOST_DOTS ? [] : points).map(
      (point) =>
        html`<circle cx="${at(x(point.x))}" cy="${at(y(point.y))}" r="3" fill="${colour(i)}">
          <title>${name} at ${point.x}: ${point.y.toPrecision(4)}</title>
        </circle>`,
    );
    const path = points.map((point) => `${at(x(point.x))},${at(y(point.y))}`).join(" ");
    return html`<polyline points="${path}" fill="none" stroke="${colour(i)}" stroke-width="1.8" />${dots}`;
  });
  const legend = lines.map(({ name }, i) => html`<tspan dx="${i && 18}" fill="${colour(i)}">● ${name}</tspan>`);
  return html`<div class="chart">
    <svg viewBox="0 0 ${width} ${height}" role="img" aria-label="${title}" text-anchor="middle">
      <text x="${left}" y="14" text-anchor="start" font-weight="600">${legend}</text>
      <text x="${left - 24}" y="${height - 4}" text-anchor="end">${xLabel}</text>
      ${grid}${xLabels}${rules}${curves}
    </svg>
  </div>`;
}

/** A line chart under its title and a note. Nothing, where no series has a point. */
export function titledChart(note: string, chart: LineChart): Html | string {
  if (!chart.series.some(({ points }) => points.some(({ y }) => Number.isFinite(y)))) return "";
  return html`<h3>${chart.title}</h3>
    <p class="muted">${note}</p>
    ${lineChart(chart)}`;
}
