import { chunked, formatClock } from "@surgkit/base/internal";
import { facts, html, notices, table, writePage, type Html } from "@surgkit/report";
import { countBelow } from "@surgkit/video/internal";
import { predictedIn, segmentsOf, type Segment, type Timeline } from "./timeline.js";
import { cutByTruth } from "./truth.js";

/** Okabe and Ito's, which stay apart for colour-blind readers, and then some more. */
const COLOURS = [
  "#0072b2",
  "#e69f00",
  "#009e73",
  "#cc79a7",
  "#56b4e9",
  "#d55e00",
  "#b5a800",
  "#7f7f7f",
  "#8c564b",
  "#6a3d9a",
];
const FRAME = { width: 1100, left: 210, right: 16, lane: 26, space: 6, axis: 24 };
/** Where over this share of a recording has no footage, as in a folder of scattered frames, its gaps are closed. */
const MOSTLY_GAPS = 0.5;
const MOST_SEGMENTS_LISTED = 200;
const STYLE =
  ".timeline rect { opacity: 1 } .timeline .lane { fill: var(--page) } .timeline text.name { fill: var(--text) }";

interface ChartRow {
  name: string;
  segments: readonly Segment[];
  /** Starts a group, with more room above it. */
  startsGroup?: boolean;
  /** Draws each segment as tall as its confidence. */
  showsConfidence?: boolean;
}

interface Axis {
  /** From 0 to 1, for a time within a step. */
  placeOf: (time: number) => number;
  ticks: number[];
  gapsClosed: boolean;
}

function axisOf({ steps }: Timeline): Axis {
  const covered = steps.reduce((sum, { span }) => sum + span.to - span.from, 0);
  const [start, end] = [steps[0]!.span.from, steps.at(-1)!.span.to];
  const gapsClosed = covered < MOSTLY_GAPS * (end - start);
  if (!gapsClosed) {
    const unit = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800].find((size) => (end - start) / size <= 10) ?? 3600;
    const first = Math.ceil(start / unit);
    const ticks = Array.from({ length: Math.floor(end / unit) - first + 1 }, (_, i) => (first + i) * unit);
    return { placeOf: (time) => (time - start) / (end - start), ticks, gapsClosed };
  }
  const [starts, passed] = [Float64Array.from(steps, ({ span }) => span.from), [0]];
  for (const { span } of steps) passed.push(passed.at(-1)! + span.to - span.from);
  const placeOf = (time: number): number => {
    const step = Math.max(0, countBelow(starts, time) - 1);
    return Math.min(passed[step]! + time - starts[step]!, passed[step + 1]!) / covered;
  };
  const ticks = steps.filter((_, i) => i % Math.ceil(steps.length / 10) === 0).map(({ span }) => span.from);
  return { placeOf, ticks, gapsClosed };
}

function draw(
  title: string,
  chartRows: readonly ChartRow[],
  { placeOf, ticks }: Axis,
  classes: readonly string[],
): Html {
  const { width, left, right, lane: tall, space, axis } = FRAME;
  const x = (time: number): number => left + placeOf(time) * (width - left - right);
  const colourOf = (label: string): string => COLOURS[classes.indexOf(label) % COLOURS.length]!;
  let bottom = 0;
  const rows = chartRows.map(({ name, segments, startsGroup, showsConfidence }) => {
    bottom += tall + (startsGroup ? 3 * space : space);
    const bars = segments.map(({ span, label, confidence }) => {
      const height = showsConfidence ? tall * confidence : tall;
      const box = [x(span.from), bottom - height, x(span.to) - x(span.from), height].map((value) => value.toFixed(2));
      return html`<rect x="${box[0]!}" y="${box[1]!}" width="${box[2]!}" height="${box[3]!}" fill="${colourOf(label)}">
        <title>${label}, ${formatClock(span.from)} to ${formatClock(span.to)}: ${Math.round(100 * confidence)}%</title>
      </rect>`;
    });
    return html`<rect class="lane" x="${left}" y="${bottom - tall}" width="${width - left - right}" height="${tall}" />
      <text class="name" x="${left - 8}" y="${bottom - 8}" text-anchor="end"
        >${name.length > 32 ? `…${name.slice(-31)}` : name}</text
      >
      ${bars}`;
  });
  const labels = ticks.map(
    (time) =>
      html`<text x="${x(time).toFixed(1)}" y="${bottom + axis - 6}" text-anchor="middle">${formatClock(time)}</text>`,
  );
  return html`<div class="chart timeline">
    <svg viewBox="0 0 ${width} ${bottom + axis}" role="img" aria-label="${title}" shape-rendering="crispEdges">
      ${rows}${labels}
    </svg>
  </div>`;
}

/** A class's probability over time, in no more bars than the chart has pixels. */
function probabilities({ steps }: Timeline, label: string): Segment[] {
  const size = Math.ceil(steps.length / (FRAME.width - FRAME.left));
  return chunked(steps, size).flatMap((own) => segmentsOf(own, () => [label]));
}

function chartRowsOf(timeline: Timeline): ChartRow[] {
  const { steps, segments, classes, multiLabel } = timeline;
  const truth = steps.some(({ labels }) => labels)
    ? segmentsOf(cutByTruth(steps), ({ labels = [] }) => labels)
    : undefined;
  const classRows = classes.map((name): ChartRow => ({
    name,
    segments: probabilities(timeline, name),
    showsConfidence: true,
  }));
  if (!multiLabel) {
    const shown = [{ name: "Predicted", segments }, ...(truth ? [{ name: "True", segments: truth }] : [])];
    return [...shown, ...classRows.map((row, i) => ({ ...row, startsGroup: i === 0 }))];
  }
  if (!truth) return classRows;
  return classRows.flatMap((row) => [
    { ...row, startsGroup: true },
    { name: "true", segments: truth.filter(({ label }) => label === row.name) },
  ]);
}

function totals(timeline: Timeline): Html {
  const { steps, classes } = timeline;
  const labelled = cutByTruth(steps);
  const minutes = (own: typeof steps): { value: number } => ({
    value: own.reduce((sum, { span }) => sum + span.to - span.from, 0) / 60,
  });
  const rows = classes.map((name) => {
    const isPredicted = (step: (typeof steps)[number]): boolean => predictedIn(step, timeline).includes(name);
    const truly = labelled.filter(({ labels }) => labels!.includes(name));
    return [
      name,
      minutes(steps.filter(isPredicted)),
      ...(labelled.length > 0 ? [minutes(truly), minutes(truly.filter(isPredicted))] : []),
    ];
  });
  const columns = ["Class", "Predicted", ...(labelled.length > 0 ? ["True", "Both"] : [])].map((name) => ({ name }));
  return table({ title: "Minutes of each class", narrow: true, columns, rows });
}

export function writeTimelineReport(path: string, timeline: Timeline): Promise<void> {
  const { recording, model, task, classes, sampling, smoothing, segments } = timeline;
  const axis = axisOf(timeline);
  const direction = smoothing.lookedAhead
    ? "It looks ahead, so it could not be made during the operation"
    : "It does not look ahead";
  const listed = segments.slice(0, MOST_SEGMENTS_LISTED);
  const list = table({
    title: "Segments",
    narrow: true,
    note:
      listed.length < segments.length
        ? `The first ${listed.length} of ${segments.length}. Smoothing makes fewer.`
        : undefined,
    columns: [{ name: "Class" }, { name: "From" }, { name: "To" }, { name: "Confidence (%)" }],
    rows: listed.map(({ label, span, confidence }) => [
      label,
      formatClock(span.from),
      formatClock(span.to),
      { value: 100 * confidence, digits: 0 },
    ]),
  });
  return writePage(path, {
    title: `Timeline of ${recording}`,
    subtitle: `${task}, predicted by ${model}`,
    style: STYLE,
    body: html`<section>
        ${notices(timeline.notices)} ${draw(`${task} over time`, chartRowsOf(timeline), axis, classes)}
        <p class="muted">
          A class's own lane shows its probability, which is not calibrated.
          ${axis.gapsClosed ? "Most of this recording has no footage, so its gaps are closed and time runs unevenly." : ""}
        </p>
        ${facts({
          Sampling: `A step every ${sampling.every} s, from ${sampling.frames} frames that are ${sampling.frameSeconds} s apart`,
          Smoothing: smoothing.seconds > 0 ? `A moving average of ${smoothing.seconds} s. ${direction}` : "None",
        })}
      </section>
      <section>${totals(timeline)} ${list}</section>`,
  });
}
