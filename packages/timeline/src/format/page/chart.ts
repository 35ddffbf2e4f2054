// Draws one task: its segments, the truth beside them, and each class's probability.
import { formatClock, groupBy } from "@surgkit/base/internal";
import { html, type Content, type Html } from "@surgkit/report";
import type { Span } from "@surgkit/video";
import { labelsOf } from "../labels.js";
import { isPredicted } from "../segments.js";
import { spansOf, unite, within, without } from "../spans.js";
import type { Timeline, TimelineStep } from "../timeline.js";
import type { Axis } from "./axis.js";

/** Okabe and Ito's, which stay apart for colour-blind readers, and then some more. */
export const COLOURS = [
  "#0072b2",
  "#e69f00",
  "#009e73",
  "#cc79a7",
  "#56b4e9",
  "#d55e00",
  "#6a3d9a",
  "#b5a800",
  "#8c564b",
  "#7f7f7f",
];
const [WIDTH, RIGHT, AXIS, CHARACTER, MOST_CHARACTERS] = [1100, 24, 22, 6.6, 30];
const HEIGHTS = { main: 30, class: 18, strip: 7 };

export const CHART_STYLE = `
.timeline rect { opacity: 1 } .timeline .lane { fill: var(--page) } .timeline text.name { fill: var(--text) }
.timeline .minor { font-size: 10px } .timeline .grid { opacity: .6 } .timeline pattern line { stroke: var(--muted) }
.timeline .unknown { fill: var(--text); stroke: var(--card); stroke-width: 3; paint-order: stroke; font-size: 11px }
.legend { display: flex; flex-wrap: wrap; gap: .2rem 1.1rem; margin: .6rem 0; font-size: .85rem }
.legend i { display: inline-block; width: .8rem; height: .8rem; margin-right: .35rem; border-radius: 2px; vertical-align: -1px }
.legend .hatched { background: repeating-linear-gradient(135deg, var(--muted) 0 1px, transparent 1px 4px); outline: 1px solid var(--muted) }`;

/** The time that each true class holds, and all the time that is labelled. */
export interface Truth {
  classes: Map<string, Span[]>;
  labelled: Span[];
}

export interface Layout {
  axis: Axis;
  /** Where the lanes begin, after their names. */
  left: number;
}

interface Bar {
  span: Span;
  colour: string;
  /** What the pointer shows, before the times. */
  title: string;
}

interface Lane {
  name: string;
  kind: keyof typeof HEIGHTS;
  /** The room above it. */
  gap: number;
  bars?: Bar[];
  /** Draws this class's probability, behind any bars. */
  curve?: string;
  showsUnknown?: boolean;
}

export function layoutOf(axis: Axis, names: readonly string[]): Layout {
  const longest = names.reduce((most, name) => Math.max(most, name.length), 12);
  return { axis, left: Math.round(16 + CHARACTER * Math.min(longest, MOST_CHARACTERS)) };
}

const colourIn = (classes: readonly string[], label: string): string =>
  COLOURS[classes.indexOf(label) % COLOURS.length]!;

/** What a timeline's own lane is called. */
export function whose({ segments }: Timeline): string {
  if (segments.every(isPredicted)) return "Predicted";
  return segments.some(isPredicted)
    ? "Partly checked"
    : segments.some(({ source }) => source === "confirmed")
      ? "Confirmed"
      : "Labelled";
}

function lanesOf(timeline: Timeline, classes: readonly string[], truth: Truth | undefined): Lane[] {
  const { segments, steps, multiLabel } = timeline;
  const bars = segments.map((segment) => {
    const { span, label, source, confidence } = segment;
    const share = isPredicted(segment) ? ` at ${Math.round(100 * confidence)}%` : "";
    return { span, label, colour: colourIn(classes, label), title: `${label}, ${source}${share}` };
  });
  const byClass = groupBy(bars, ({ label }) => label);
  const plain = (spans: readonly Span[], colour: string, title: string): Bar[] =>
    spans.map((span) => ({ span, colour, title }));
  const trueBars = (name: string, colour: string): Bar[] =>
    plain(truth!.classes.get(name) ?? [], colour, `${name}, true`);
  const strip = (name: string, own: Bar[], gap = 4): Lane => ({ name, kind: "strip", gap, bars: own });
  const checked =
    whose(timeline) === "Partly checked"
      ? [strip("checked", plain(unite(spansOf(labelsOf(timeline))), "var(--accent)", "Checked by a person"), 8)]
      : [];
  const curve = (name: string): string | undefined =>
    steps.length > 0 && timeline.classes.includes(name) ? name : undefined;
  if (multiLabel) {
    const lanes = classes.flatMap((name): Lane[] => [
      { name, kind: "class", gap: truth ? 12 : 6, bars: byClass.get(name), curve: curve(name), showsUnknown: true },
      ...(truth ? [strip("true", trueBars(name, "var(--text)"), 3)] : []),
    ]);
    return [
      ...lanes,
      ...(truth ? [strip("labelled", plain(truth.labelled, "var(--line)", "Labelled"), 12)] : []),
      ...checked,
    ];
  }
  const lanes: Lane[] = [{ name: whose(timeline), kind: "main", gap: 4, bars, showsUnknown: true }, ...checked];
  if (truth) {
    const wrong = [...truth.classes].flatMap(([name, spans]) => without(spans, spansOf(byClass.get(name) ?? [])));
    lanes.push({
      name: "True",
      kind: "main",
      gap: 4,
      bars: classes.flatMap((name) => trueBars(name, colourIn(classes, name))),
    });
    lanes.push(strip("they differ", plain(unite(wrong), "var(--text)", "They differ"), 5));
  }
  const curves = classes
    .filter(curve)
    .map((name, i): Lane => ({ name, kind: "class", gap: i === 0 ? 18 : 4, curve: name }));
  return [...lanes, ...curves];
}

/** A column for each pixel, as tall as the class's mean probability there. */
function curvePath(
  steps: readonly TimelineStep[],
  label: string,
  x: (time: number) => number,
  bottom: number,
  height: number,
): string {
  const [sums, weights] = [new Float64Array(WIDTH + 1), new Float64Array(WIDTH + 1)];
  for (const { span, scores } of steps) {
    const [from, to] = [x(span.from), x(span.to)];
    for (let column = Math.floor(from); column < to; column++) {
      const share = Math.min(to, column + 1) - Math.max(from, column);
      sums[column]! += share * Math.min(1, Math.max(0, scores[label] ?? 0));
      weights[column]! += share;
    }
  }
  let [path, level] = [`M0 ${bottom}`, 0];
  sums.forEach((sum, column) => {
    const next = weights[column]! > 0 ? Math.round((2 * height * sum) / weights[column]!) / 2 : 0;
    if (next !== level) path += `H${column}V${bottom - next}`;
    level = next;
  });
  return `${path}Z`;
}

function drawLane(
  lane: Lane,
  top: number,
  timeline: Timeline,
  classes: readonly string[],
  { axis, left }: Layout,
): Content {
  const { name, kind, bars = [], curve, showsUnknown } = lane;
  const [height, x] = [HEIGHTS[kind], (time: number): number => left + axis.placeOf(time) * (WIDTH - left - RIGHT)];
  const shown = <Item extends { span: Span }>(items: Item[]): Item[] =>
    within(items, [{ from: axis.shown[0]!.from, to: axis.shown.at(-1)!.to }]);
  const rect = ({ span, colour, title }: Bar): Html =>
    html`<rect
      x="${x(span.from).toFixed(2)}"
      y="${top}"
      width="${(x(span.to) - x(span.from)).toFixed(2)}"
      height="${height}"
      fill="${colour}"
      ><title>${title}: ${formatClock(span.from)} to ${formatClock(span.to)}</title></rect
    >`;
  const unknown = showsUnknown
    ? shown((timeline.unknown ?? []).map((span) => ({ span, colour: "url(#hatch)", title: "Unknown" })))
    : [];
  const middle = top + height / 2 + (kind === "strip" ? 3 : 4);
  const captions = unknown
    .filter(({ span }) => x(span.to) - x(span.from) > 8 * CHARACTER)
    .map(
      ({ span }) =>
        html`<text
          class="unknown"
          x="${((x(span.from) + x(span.to)) / 2).toFixed(1)}"
          y="${middle}"
          text-anchor="middle"
          >Unknown</text
        >`,
    );
  const area =
    curve === undefined
      ? ""
      : html`<path
          d="${curvePath(timeline.steps, curve, x, top + height, height)}"
          fill="${colourIn(classes, curve)}"
          opacity="${timeline.multiLabel ? 0.35 : 1}"
        />`;
  const short = name.length > MOST_CHARACTERS ? `…${name.slice(1 - MOST_CHARACTERS)}` : name;
  return [
    html`<rect class="lane" x="${left}" y="${top}" width="${WIDTH - left - RIGHT}" height="${height}" />`,
    html`<text class="${kind === "strip" ? "minor" : "name"}" x="${left - 8}" y="${middle}" text-anchor="end"
      >${short}</text
    >`,
    area,
    [...shown(bars), ...unknown].map(rect),
    captions,
  ];
}

/** `classes` are the timeline's, and any others that the truth has. */
export function drawChart(
  timeline: Timeline,
  classes: readonly string[],
  truth: Truth | undefined,
  layout: Layout,
): Html {
  const { axis, left } = layout;
  let bottom = 0;
  const lanes = lanesOf(timeline, classes, truth).map((lane) => {
    bottom += lane.gap + HEIGHTS[lane.kind];
    return drawLane(lane, bottom - HEIGHTS[lane.kind], timeline, classes, layout);
  });
  const ticks = axis.ticks.map((time) => {
    const x = (left + axis.placeOf(time) * (WIDTH - left - RIGHT)).toFixed(1);
    return html`<line class="grid" x1="${x}" x2="${x}" y1="0" y2="${bottom + 6}" /><text
        x="${x}"
        y="${bottom + AXIS - 3}"
        text-anchor="middle"
        >${formatClock(time)}</text
      >`;
  });
  const keys = timeline.multiLabel
    ? []
    : classes.map((name) => html`<span><i style="background: ${colourIn(classes, name)}"></i>${name}</span>`);
  if (timeline.unknown?.length && !timeline.multiLabel) keys.push(html`<span><i class="hatched"></i>Unknown</span>`);
  return html`${keys.length > 0 ? html`<p class="legend">${keys}</p>` : ""}
    <div class="chart timeline">
      <svg viewBox="0 0 ${WIDTH} ${bottom + AXIS}" role="img" aria-label="${timeline.task} over time">
        <pattern id="hatch" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
          <line x1="1" x2="1" y2="5" />
        </pattern>
        ${ticks}${lanes}
      </svg>
    </div>`;
}
