import { mean } from "@surgkit/base/internal";
import { scaleLinear } from "d3-scale";
import { gridLines } from "./axes.js";
import { at, html, type Html } from "./html.js";

export interface BarChart {
  /** For screen readers. */
  title: string;
  /** In ascending `x`. A bar with a label is highlighted. */
  bars: readonly { x: number; y: number; label?: string }[];
  formatX?: (x: number) => string;
}

const FRAME = { width: 1100, height: 190, left: 64, right: 30, top: 20, bottom: 26 };

/** Bars rise or fall from the mean, so that small differences between similar values show. */
export function barChart({ title, bars, formatX = String }: BarChart): Html {
  if (bars.length === 0) return html``;
  const { width, height, left, right, top, bottom } = FRAME;
  const values = bars.map((bar) => bar.y).sort((a, b) => a - b);
  const baseline = mean(values);
  const x = scaleLinear([bars[0]!.x, bars.at(-1)!.x], [left + 16, width - right]);
  const y = scaleLinear([values[0]!, values.at(-1)!], [height - bottom, top]).nice(4);
  const closest = bars.slice(1).reduce((least, bar, i) => Math.min(least, x(bar.x) - x(bars[i]!.x)), 30);
  const barWidth = Math.max(1.5, 0.7 * closest);

  const grid = gridLines(y, 4, left, width);
  const xLabels = x.ticks(8).map((tick) => html`<text x="${at(x(tick))}" y="${height - 4}">${formatX(tick)}</text>`);
  const marks = bars.map((bar) => {
    const upper = y(Math.max(bar.y, baseline));
    return html`<g class="${bar.label === undefined ? "" : "marked"}">
      <title>${formatX(bar.x)}: ${bar.y.toPrecision(4)}</title>
      <rect
        x="${at(x(bar.x) - barWidth / 2)}"
        y="${at(upper)}"
        width="${at(barWidth)}"
        height="${at(Math.max(1, Math.abs(y(bar.y) - y(baseline))))}"
      />
      <text x="${at(x(bar.x))}" y="${at(upper - 5)}">${bar.label ?? ""}</text>
    </g>`;
  });
  return html`<div class="chart">
    <svg viewBox="0 0 ${width} ${height}" role="img" aria-label="${title}" text-anchor="middle">
      ${grid}${xLabels}${marks}
    </svg>
  </div>`;
}
