import { distinct, formatClock, formatCount, formatDuration, groupBy } from "@surgkit/base/internal";
import { facts, html, notices, table, writePage, type Figure, type Html } from "@surgkit/report";
import type { Span } from "@surgkit/video";
import type { Labels } from "../labels.js";
import { coverageOf, isPredicted } from "../segments.js";
import { intersect, secondsIn, spansOf, unite, within, without } from "../spans.js";
import type { Timeline, TrueSpan } from "../timeline.js";
import { truthOf } from "../truth.js";
import { axisOf } from "./axis.js";
import { CHART_STYLE, drawChart, layoutOf, whose, type Layout, type Truth } from "./chart.js";

const MOST_SEGMENTS_LISTED = 200;
const STYLE = `${CHART_STYLE}
section > p { margin: .4rem 0 } section > .table { margin-top: 0 } h2::first-letter { text-transform: uppercase }
details { margin-top: 1rem } summary { cursor: pointer; color: var(--muted); font-size: .9rem }`;

function truthFrom(spans: readonly TrueSpan[]): Truth | undefined {
  if (spans.length === 0) return undefined;
  const each = groupBy(
    spans.flatMap(({ span, labels }) => labels.map((label) => ({ span, label }))),
    ({ label }) => label,
  );
  return {
    classes: new Map([...each].map(([name, own]) => [name, unite(spansOf(own))])),
    labelled: unite(spansOf(spans)),
  };
}

function describeSource({ segments, model }: Timeline): string {
  const [open, by] = [
    segments.filter(isPredicted).length,
    (model ?? "model") === "model" ? "a model" : `the model ${model!}`,
  ];
  if (open === segments.length) return `Predicted by ${by}. Nobody has checked it.`;
  if (open === 0) return "A person labelled or confirmed every segment.";
  return `A person labelled or confirmed ${formatCount(segments.length - open)} of its ${formatCount(segments.length)} segments. The rest are predicted by ${by}.`;
}

function describeAccuracy({ validation, multiLabel, segments }: Timeline): string {
  if (segments.length > 0 && !segments.some(isPredicted)) return "";
  if (!validation) return "How often the model is right is not recorded.";
  const { operations, accuracy, balancedAccuracy, meanAveragePrecision } = validation;
  const tested = `On ${operations === 1 ? "one operation" : `${operations} operations`} that it was not trained on, the model`;
  const [right, balanced] = [Math.round(accuracy), Math.round(balancedAccuracy)];
  if (!multiLabel)
    return `${tested} was right ${right}% of the time, or ${balanced}% if short classes count as much as long ones.`;
  const ranked =
    meanAveragePrecision === undefined ? "" : ` Its mean average precision was ${Math.round(meanAveragePrecision)}%.`;
  return `${tested} was right about whether a class is present ${right}% of the time, or ${balanced}% if presence counts as much as absence.${ranked}`;
}

function describeChart(timeline: Timeline, { axis }: Layout): string {
  const { steps, multiLabel, calibrated, unknown = [] } = timeline;
  const gaps = secondsIn(without(axis.shown, coverageOf(timeline) ?? axis.shown));
  const where = multiLabel
    ? "Solid bars are segments. The pale area behind them is the class's"
    : "A class's own lane shows its";
  const trust = calibrated
    ? "which was calibrated on operations that the model was not trained on"
    : "which is not calibrated";
  return [
    steps.length > 0 && `${where} probability, ${trust}.`,
    unknown.length > 0 &&
      `The hatched ${formatDuration(secondsIn(unknown))} are unlike any footage that the model was trained on, and have no class.`,
    gaps > 1 && `The gaps, ${formatDuration(gaps)} in all, are excluded or have no footage.`,
    axis.gapsClosed && "Most of this recording has no footage, so its gaps are closed and time runs unevenly.",
  ]
    .filter(Boolean)
    .join(" ");
}

function method({ sampling, smoothing, recording }: Timeline): Record<string, string> {
  const steps = [
    smoothing?.seconds ? `A moving average of ${smoothing.seconds} s.` : "",
    smoothing?.decoded ? "Decoded by the order and lengths of the classes." : "",
  ];
  const direction = smoothing?.lookedAhead
    ? "It looks ahead, so it could not be made during the operation"
    : "It does not look ahead";
  const frames =
    sampling && sampling.frames > 1 ? `, from ${sampling.frames} frames that are ${sampling.frameSeconds} s apart` : "";
  return {
    ...(recording !== undefined && { Recording: recording }),
    ...(sampling && { Sampling: `A step every ${sampling.every} s${frames}` }),
    ...(smoothing && { Smoothing: [...steps, direction].filter(Boolean).join(" ") }),
  };
}

function totals(timeline: Timeline, classes: readonly string[], truth: Truth | undefined): Html {
  const { segments, validation } = timeline;
  const byClass = groupBy(segments, ({ label }) => label);
  const minutes = (spans: readonly Span[]): Figure => ({ value: secondsIn(spans) / 60 });
  const rows = classes.map((name) => {
    const [own, truly, tested] = [
      unite(spansOf(byClass.get(name) ?? [])),
      truth?.classes.get(name) ?? [],
      validation?.classes[name],
    ];
    const rates = [tested?.precision, tested?.recall].map((value = null) => ({ value, digits: 0 }));
    return [
      name,
      minutes(own),
      ...(truth ? [minutes(truly), minutes(intersect(own, truly))] : []),
      ...(validation ? rates : []),
    ];
  });
  const columns = [
    { name: "Class" },
    ...[whose(timeline), ...(truth ? ["True", "Both"] : [])].map((name) => ({ name, group: "Minutes" })),
    ...(validation ? ["Right when predicted", "Found when true"] : []).map((name) => ({
      name,
      group: "On other operations (%)",
    })),
  ];
  return table({ title: `Each class of ${timeline.task}`, narrow: true, columns, rows });
}

function segmentList({ segments }: Timeline): Html {
  const rows = segments
    .slice(0, MOST_SEGMENTS_LISTED)
    .map(({ label, span, source, confidence }) => [
      label,
      formatClock(span.from),
      formatClock(span.to),
      source,
      { value: source === "predicted" ? 100 * confidence : null, digits: 0 },
    ]);
  const note = rows.length < segments.length ? `The first ${rows.length}. The CSV has them all.` : undefined;
  const columns = ["Class", "From", "To", "Source", "Confidence (%)"].map((name) => ({ name }));
  return html`<details>
    <summary>${segments.length === 1 ? "One segment" : `${formatCount(segments.length)} segments`}</summary>
    ${table({ title: "Segments", narrow: true, note, columns, rows })}
  </details>`;
}

/** All the tasks of one operation, on one axis. */
function partOf(timelines: readonly Timeline[], labels: Labels): { title: string; subtitle: string; body: Html } {
  const given = timelines.map(({ task, steps }) => (Object.hasOwn(labels, task) ? labels[task]! : truthOf(steps)));
  const coverages = timelines.map(coverageOf);
  const isFootage = coverages.every(Boolean);
  const own = timelines.flatMap(({ segments, unknown = [] }, i) => [
    ...(coverages[i] ?? unknown),
    ...spansOf(segments),
  ]);
  const axis = axisOf(
    unite([...own, ...(isFootage ? [] : spansOf(given.flat()).filter(({ to }) => to < Infinity))]),
    isFootage,
  );
  // Labels say nothing here of time that was excluded from the prediction.
  const truths = given.map((spans, i) => truthFrom(within(spans, coverages[i] ?? axis.shown)));
  const classes = timelines.map((timeline, i) => distinct([...timeline.classes, ...(truths[i]?.classes.keys() ?? [])]));
  const layout = layoutOf(axis, classes.flat());

  const sections = timelines.map(
    (timeline, i) =>
      html`<section>
        <h2>${timeline.task}</h2>
        <p>${describeSource(timeline)} ${describeAccuracy(timeline)}</p>
        ${drawChart(timeline, classes[i]!, truths[i], layout)}
        <p class="muted">${describeChart(timeline, layout)}</p>
      </section>`,
  );
  // The charts come first, so that a phase can be read against the instruments below it.
  const details = timelines.map(
    (timeline, i) =>
      html`<section>
        ${totals(timeline, classes[i]!, truths[i])} ${segmentList(timeline)} ${facts(method(timeline))}
      </section>`,
  );
  const seen = timelines.some((timeline) => timeline.seen && timeline.segments.some(isPredicted))
    ? ["The model was trained on this operation, so it looks better here than it will on a new one."]
    : [];
  return {
    title: `Timeline of ${timelines[0]!.operation}`,
    subtitle: `${timelines.map(({ task }) => task).join(", ")}; ${formatClock(axis.shown[0]!.from)} to ${formatClock(axis.shown.at(-1)!.to)}`,
    body: html`${notices(distinct([...seen, ...timelines.flatMap((timeline) => timeline.notices)]))}${sections}${details}`,
  };
}

/** `operations` has each one's timelines. `labels` are for a page of one. */
export function writeTimelinePage(
  path: string,
  operations: readonly (readonly Timeline[])[],
  labels: Labels = {},
): Promise<void> {
  const parts = operations.map((timelines) => partOf(timelines, labels));
  if (parts.length === 1) return writePage(path, { ...parts[0]!, style: STYLE });
  const articles = parts.map(
    ({ title, subtitle, body }) =>
      html`<article>
        <h2 class="operation">${title}</h2>
        <p class="muted">${subtitle}</p>
        ${body}
      </article>`,
  );
  const style = `${STYLE}\n.operation { margin-top: 3rem; font-size: 1.5rem }`;
  return writePage(path, {
    title: `Timelines of ${formatCount(parts.length)} operations`,
    style,
    body: html`${articles}`,
  });
}
