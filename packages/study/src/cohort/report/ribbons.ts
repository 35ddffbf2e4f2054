// Every operation as a ribbon of its phases, on one axis of time.
import { append, chunked, formatCount } from "@surgkit/base/internal";
import { quantile } from "@surgkit/eval/internal";
import { html, type Html } from "@surgkit/report";
import { at } from "@surgkit/report/internal";
import { unite, without } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import { sorted } from "../observations.js";
import type { Cohort, CohortOperation, CohortOrder } from "../types.js";
import { counted, formatLength, valueAt } from "../words.js";
import {
  AXIS,
  chart,
  chip,
  paintOf,
  shortened,
  timeAxis,
  timeScale,
  WIDTH,
  widthOf,
  type Paint,
  type Scale,
  type Unit,
} from "./drawing.js";

const [ROW, BAR, DIGIT] = [15, 12, 7];
/** A printed page holds this many ribbons. Past `MOST_OPEN`, they are folded away under a picture of them all. */
const [PER_CHART, MOST_OPEN, OVERVIEW_HEIGHT] = [80, 240, 500];
const [UNLABELLED, EXCLUDED] = ["url(#unlabelled)", "url(#excluded)"];

interface Layout {
  x: Scale;
  unit: Unit;
  task: string;
  paints: Map<string, Paint>;
}

const PATTERNS = html`<svg width="0" height="0" style="position:absolute" aria-hidden="true">
  <pattern id="unlabelled" width="4" height="4" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
    <path d="M0 0h1v4h-1z" fill="var(--muted)" />
  </pattern>
  <pattern id="excluded" width="4" height="4" patternUnits="userSpaceOnUse">
    <path d="M0 0h4v4h-4zM1 1v1.5h1.5v-1.5z" fill="var(--text)" />
  </pattern>
</svg>`;

const unlabelledIn = ({ duration, phases, excluded }: CohortOperation): Span[] =>
  without([{ from: 0, to: duration }], [...phases, ...excluded]);

/** One path for each fill, which keeps thousands of ribbons quick to draw. */
function bars(operations: readonly CohortOperation[], { x, paints }: Layout, row: number, height: number): Html[] {
  const shapes = new Map<string, string[]>();
  for (const [i, own] of operations.entries()) {
    const draw = (fill: string, { from, to }: Span): void => {
      const [left, right] = [at(x(from)), at(x(to))];
      if (left !== right)
        append(shapes, fill, `M${left} ${+(AXIS + i * row).toFixed(2)}H${right}v${+height.toFixed(2)}H${left}z`);
    };
    for (const phase of own.phases) draw(paints.get(phase.label)!.colour, phase);
    for (const span of unlabelledIn(own)) draw(UNLABELLED, span);
    for (const span of own.excluded) draw(EXCLUDED, span);
  }
  return [...shapes].map(([fill, own]) => html`<path fill="${fill}" d="${own.join("")}" />`);
}

function remarkOn({ length, group, coverage, outliers }: CohortOperation, task: string): string {
  const source = valueAt(coverage, task)?.source;
  const time = length === null ? (source ? "partly seen" : `no ${task}`) : formatLength(length);
  return [time, group && shortened(group, 16), source !== "labelled" && source, outliers.length > 0 && "◆ unusual"]
    .filter(Boolean)
    .join(" · ");
}

function labelsOf(own: CohortOperation, top: number, { x, task, paints }: Layout): Html {
  const numbers = own.phases.flatMap(({ label, from, to }) => {
    const { number, ink } = paints.get(label)!;
    if (x(to) - x(from) < DIGIT * String(number).length) return [];
    return html`<text class="n" x="${at((x(from) + x(to)) / 2)}" y="${top + 9.5}" fill="${ink}">${number}</text>`;
  });
  const predicted = unite(own.phases.filter((phase) => phase.predicted)).map(
    ({ from, to }) => `M${at(x(from))} ${top + BAR + 1.2}H${at(x(to))}`,
  );
  const times = Object.entries(valueAt(own.seconds, task) ?? {}).map(
    ([label, seconds]) => `${label}: ${formatLength(seconds)}`,
  );
  const tip = [own.name, ...times, ...own.outliers.map(({ reason }) => reason)].join("\n");
  const remark = (own.duration > x.domain()[1]! ? "→ " : "") + remarkOn(own, task);
  return html`<g class="${own.outliers.length > 0 ? "row unusual" : "row"}"
    ><title>${tip}</title><path class="hit" d="M0 ${top}h${WIDTH}v${BAR}H0z" /><text
      class="name"
      x="${x(0) - 8}"
      y="${top + 10}"
      >${shortened(own.name)}</text
    >${numbers}${predicted.length > 0 ? html`<path class="predicted" d="${predicted.join("")}" />` : ""}<text
      x="${at(x(own.duration) + 6)}"
      y="${top + 10}"
      >${remark}</text
    ></g
  >`;
}

function named(operations: readonly CohortOperation[], layout: Layout): Html {
  const height = AXIS + ROW * operations.length;
  const labels = operations.map((own, i) => labelsOf(own, AXIS + i * ROW, layout));
  return chart(`The phases of ${counted(operations.length)}`, height, [
    timeAxis(layout.x, layout.unit, height),
    bars(operations, layout, ROW, BAR),
    labels,
  ]);
}

function legend(operations: readonly CohortOperation[], paints: ReadonlyMap<string, Paint>): Html {
  const key = (shape: Html, text: string): Html =>
    html`<span><svg width="18" height="12">${shape}</svg> ${text}</span>`;
  const box = (fill: string): Html => html`<path d="M0 0h18v12H0z" fill="${fill}" />`;
  return html`<p class="legend">
    ${[...paints].map(([label, paint]) => html`<span>${chip(paint)} ${label}</span>`)}
    ${operations.some((own) => unlabelledIn(own).length > 0) ? key(box(UNLABELLED), "Unlabelled") : ""}
    ${operations.some((own) => own.excluded.length > 0) ? key(box(EXCLUDED), "Excluded") : ""}
    ${operations.some((own) => own.phases.some(({ predicted }) => predicted)) ? key(html`<path class="predicted" d="M0 10h18" />`, "Predicted") : ""}
  </p>`;
}

export function ribbons(cohort: Cohort, { task, usual }: CohortOrder, unit: Unit): Html {
  const operations = cohort.operations.toSorted((a, b) => b.duration - a.duration);
  const durations = sorted(operations.map(({ duration }) => duration));
  // One recording that was left running must not squeeze all the others.
  const most = Math.min(durations.at(-1)!, 3 * quantile(durations, 0.9));
  const left = Math.round(14 + widthOf(operations.map(({ name }) => name)));
  // Each ribbon leaves room for the words that follow it.
  const room = operations.reduce(
    (least, own) => {
      const free = WIDTH - left - 24 - (own.outliers.length > 0 ? 7 : 6) * remarkOn(own, task).length;
      return Math.min(least, (free * most) / Math.min(most, own.duration || 1));
    },
    WIDTH - left - 24,
  );
  const paints = new Map(usual.map((label, rank) => [label, paintOf(rank)]));
  const layout = { x: timeScale(most, left, left + room), unit, task, paints };
  const [key, parts] = [legend(operations, paints), chunked(operations, PER_CHART)];
  if (operations.length <= MOST_OPEN) return html`${PATTERNS}${key}${parts.map((own) => named(own, layout))}`;
  const [row, bottom] = [OVERVIEW_HEIGHT / operations.length, AXIS + OVERVIEW_HEIGHT];
  const overview = chart(`The phases of all ${counted(operations.length)}`, bottom, [
    timeAxis(layout.x, unit, bottom),
    bars(operations, layout, row, row * 1.5),
  ]);
  const folded = parts.map((own, i) => {
    const [first, last] = [i * PER_CHART + 1, i * PER_CHART + own.length].map(formatCount);
    const times = `${formatLength(own[0]!.duration)} to ${formatLength(own.at(-1)!.duration)}`;
    return html`<details>
      <summary>${first!} to ${last!}: ${times}</summary>
      ${key}${named(own, layout)}
    </details>`;
  });
  return html`${PATTERNS}${key}${overview}
    <h3 class="screen">By name, longest first</h3>
    <div class="folded screen">${folded}</div>`;
}
