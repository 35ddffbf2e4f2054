// Distributions, groups, and lengths over time.
import { quantile } from "@surgkit/eval/internal";
import { html, type Html } from "@surgkit/report";
import { at } from "@surgkit/report/internal";
import { scaleUtc } from "d3-scale";
import { median, sorted } from "../observations.js";
import type { CohortOperation, Distribution } from "../types.js";
import { counted, formatLength, markOf, titleOf } from "../words.js";
import {
  AXIS,
  chart,
  shortened,
  ticksOf,
  tickText,
  timeAxis,
  timeScale,
  WIDTH,
  widthOf,
  type Unit,
} from "./drawing.js";

const ROW = 26;

/** A median, with a line from `low` to `high` and perhaps a box. */
interface Range {
  name: string;
  median: number;
  low: number;
  high: number;
  box?: { from: number; to: number; colour: string };
  remark: string;
}

function ranges(description: string, rows: readonly Range[], unit: Unit): Html {
  const left = Math.max(190, 14 + widthOf(rows.map(({ name }) => name)));
  const right = WIDTH - 30 - 6.2 * rows.reduce((most, { remark }) => Math.max(most, remark.length), 0);
  const x = timeScale(
    rows.reduce((most, { high }) => Math.max(most, high), 0),
    left,
    right,
  );
  const height = AXIS + ROW * rows.length;
  const drawn = rows.map(({ name, median: centre, low, high, box, remark }, i) => {
    const y = AXIS + ROW * (i + 0.5);
    const middle = box
      ? html`<path fill="${box.colour}" d="M${at(x(box.from))} ${y - 8}H${at(x(box.to))}v16H${at(x(box.from))}z" /><path
            class="median"
            d="M${at(x(centre))} ${y - 10}v20"
          />`
      : html`<circle class="point" cx="${at(x(centre))}" cy="${y}" r="5" />`;
    return html`<text class="name" x="${left - 10}" y="${y + 4}">${shortened(name)}<title>${name}</title></text
      ><path class="whisker" d="M${at(x(low))} ${y}H${at(x(high))}" />${middle}<text x="${right + 24}" y="${y + 4}"
        >${remark}</text
      >`;
  });
  return chart(description, height, [timeAxis(x, unit, height), drawn]);
}

export function boxes(distributions: readonly Distribution[], colourOf: (label: string) => string, unit: Unit): Html {
  const rows = distributions.map((own): Range => {
    const [low, from, to, high] = own.percentiles;
    const remark = `${formatLength(own.median)}${markOf(own)}`;
    return {
      name: titleOf(own),
      median: own.median,
      low,
      high,
      box: { from, to, colour: colourOf(own.label!) },
      remark,
    };
  });
  return ranges("The distribution of each class's time", rows, unit);
}

/** Groups that are too small have no interval, and are not drawn. */
export function intervals({ groups = [] }: Distribution, unit: Unit): Html | "" {
  const rows = groups.flatMap(({ interval, ...own }) =>
    interval
      ? { ...own, ...interval, remark: `${formatLength(own.median)} in ${counted(own.operations)}${markOf(own)}` }
      : [],
  );
  return rows.length > 0 ? ranges("Each group's median, with its 95% interval", rows, unit) : "";
}

/** A dot for each operation, which is hollow if its length is predicted, and the median of each run of them. */
export function overTime(operations: readonly CohortOperation[], task: string, unit: Unit): Html | "" {
  const points = operations
    .flatMap(({ date, length, ...own }) => (date && length !== null ? { ...own, day: Date.parse(date), length } : []))
    .sort((a, b) => a.day - b.day);
  if (points.length < 2 || points[0]!.day === points.at(-1)!.day) return "";
  const [left, top, bottom] = [70, 12, 270];
  const lengths = sorted(points.map(({ length }) => length));
  const y = timeScale(Math.min(lengths.at(-1)!, 3 * quantile(lengths, 0.9)), bottom, top);
  const x = scaleUtc([points[0]!.day, points.at(-1)!.day], [left + 14, WIDTH - 40]);
  const month = new Intl.DateTimeFormat("en-GB", { month: "short", year: "numeric", timeZone: "UTC" });
  const axes = [
    ticksOf(y, unit, 5).map(
      (tick) =>
        html`<line x1="${left}" x2="${WIDTH}" y1="${at(y(tick))}" y2="${at(y(tick))}" /><text
            x="${left - 8}"
            y="${at(y(tick) + 4)}"
            text-anchor="end"
            >${tickText(tick, unit)}</text
          >`,
    ),
    x
      .ticks(8)
      .flatMap((tick, i, all) =>
        i > 0 && month.format(tick) === month.format(all[i - 1])
          ? []
          : html`<text x="${at(x(tick))}" y="${bottom + 18}" text-anchor="middle">${month.format(tick)}</text>`,
      ),
  ];
  const dots = points.map(
    ({ name, day, length, coverage }) =>
      html`<circle
        class="${coverage[task]!.source === "labelled" ? "dot" : "dot hollow"}"
        cx="${at(x(day))}"
        cy="${at(y(length))}"
        r="${points.length > 300 ? 2 : 3.5}"
        ><title>${name}: ${formatLength(length)}</title></circle
      >`,
  );
  const parts = Math.min(12, Math.max(2, Math.floor(points.length / 10)));
  const startOf = (part: number): number => Math.round((part * points.length) / parts);
  const runs = Array.from({ length: parts }, (_, i) => points.slice(startOf(i), startOf(i + 1)));
  // These are drawn at the top edge, so that they do not squeeze the others.
  const beyond = points
    .filter(({ length }) => length > y.domain()[1]!)
    .map(({ day }) => html`<text x="${at(x(day) + 6)}" y="${top + 4}">↑</text>`);
  const line = runs.map(
    (own) => `${at(x(median(own.map(({ day }) => day))))} ${at(y(median(own.map(({ length }) => length))))}`,
  );
  return chart("The length of each operation, by its date", bottom + 24, [
    axes,
    dots,
    beyond,
    html`<path class="trend" d="M${line.join("L")}" />`,
  ]);
}
