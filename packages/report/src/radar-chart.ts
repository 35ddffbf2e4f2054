import { scaleLinear } from "d3-scale";
import { at, html, type Html } from "./html.js";

export interface RadarChart {
  title: string;
  /** At least three, clockwise from the top. Neighbours in one `group` share an arc. */
  axes: readonly { name: string; group?: string }[];
  /** A value of 0 or more for each axis, or `null` to leave it out. */
  series: readonly { name: string; values: readonly (number | null)[]; dashed?: boolean }[];
}

const FRAME = { width: 900, height: 470, x: 300, y: 235, radius: 160 };
/** Okabe and Ito's colours, which most colour-blind readers can tell apart. */
const COLOURS = ["var(--accent)", "#e69f00", "#cc79a7", "#009e73", "#d55e00", "#56b4e9", "#999999", "#b8a900"];

const shorten = (text: string, most: number): string => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** `place` counts axes, and may fall between two. */
function point(place: number, count: number, radius: number): [x: number, y: number] {
  const angle = (2 * Math.PI * place) / count;
  return [+at(FRAME.x + radius * Math.sin(angle)), +at(FRAME.y - radius * Math.cos(angle))];
}

function arcs(axes: RadarChart["axes"]): Html[] {
  const radius = FRAME.radius + 58;
  return axes.flatMap(({ group }, first) => {
    if (!group || group === axes[first - 1]?.group) return [];
    const others = axes.slice(first).findIndex((axis) => axis.group !== group);
    const count = others < 0 ? axes.length - first : others;
    const [from, to] = [point(first - 0.44, axes.length, radius), point(first + count - 0.56, axes.length, radius)];
    const [x, y] = point(first + (count - 1) / 2, axes.length, radius);
    const path = `M${from.join()} A${radius},${radius} 0 ${+(count - 0.12 > axes.length / 2)} 1 ${to.join()}`;
    return html`<path d="${path}" fill="none" stroke="var(--line)" stroke-width="4" stroke-linecap="round" />
      <text x="${x}" y="${y + 4}" font-weight="700" stroke="var(--card)" stroke-width="8" paint-order="stroke"
        >${group}</text
      >`;
  });
}

/** Several series over the same axes, all on one scale that starts at 0. */
export function radarChart({ title, axes, series }: RadarChart): Html {
  if (axes.length < 3) return html``;
  const most = Math.max(...series.flatMap(({ values }) => values.map((value) => value ?? 0)), 1);
  const scale = scaleLinear([0, most], [0, FRAME.radius]).nice(4);
  const ring = (radius: number): string => axes.map((_, i) => point(i, axes.length, radius).join()).join(" ");
  const rings = scale
    .ticks(4)
    .slice(1)
    .map(
      (tick) =>
        html`<polygon points="${ring(scale(tick))}" fill="none" stroke="var(--line)" />
          <text x="${FRAME.x + 5}" y="${FRAME.y - scale(tick) + 13}" text-anchor="start" font-size="10">${tick}</text>`,
    );
  const spokes = axes.map(({ name }, i) => {
    const [[x, y], [labelX, labelY]] = [point(i, axes.length, FRAME.radius), point(i, axes.length, FRAME.radius + 24)];
    return html`<line x1="${FRAME.x}" y1="${FRAME.y}" x2="${x}" y2="${y}" />
      <text x="${labelX}" y="${labelY + 4}" fill="var(--text)">${shorten(name, 16)}</text>`;
  });
  const shapes = series.map(({ name, values, dashed }, row) => {
    const [colour, dashes, y] = [COLOURS[row % COLOURS.length]!, dashed ? "6 4" : "none", 60 + 24 * row];
    const points = values.flatMap((value, i) => (value === null ? [] : [point(i, axes.length, scale(value))]));
    return html`<g fill="${colour}" stroke="${colour}" stroke-width="2" stroke-dasharray="${dashes}">
        <polygon points="${points.join(" ")}" fill-opacity="${dashed ? 0 : 0.12}" />
        ${points.map(([cx, cy]) => html`<circle cx="${cx}" cy="${cy}" r="3" stroke="none" />`)}
        <path d="M590,${y} h28" />
      </g>
      <text x="628" y="${y + 4}" text-anchor="start" fill="var(--text)">${shorten(name, 40)}</text>`;
  });
  return html`<div class="chart">
    <h3>${title}</h3>
    <svg
      viewBox="0 0 ${FRAME.width} ${FRAME.height}"
      role="img"
      aria-label="${title}"
      text-anchor="middle"
      style="max-width: ${FRAME.width}px"
    >
      ${rings}${spokes}${arcs(axes)}${shapes}
    </svg>
  </div>`;
}
