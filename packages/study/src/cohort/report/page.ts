// The cohort's page: the findings in words, and then what they rest on.
import { distinct, formatCount, groupBy, some, sum } from "@surgkit/base/internal";
import { plural } from "@surgkit/eval/internal";
import { html, notices, table, writePage, type Content, type Figure, type Html } from "@surgkit/report";
import { FEWEST } from "../distributions.js";
import type { Cohort, CohortMedian, CohortOrder, Distribution } from "../types.js";
import { capitalised, counted, markOf, titleOf, valueAt } from "../words.js";
import { boxes, intervals, overTime } from "./charts.js";
import { chip, paintOf, type Unit } from "./drawing.js";
import { ribbons } from "./ribbons.js";
import { STYLE } from "./style.js";

const MOST_SEQUENCES = 6;

const section = (title: string, lead: string, ...content: Content[]): Html =>
  html`<section>
    <h2>${title}</h2>
    ${lead ? html`<p class="muted lead">${lead}</p>` : ""}${content}
  </section>`;

const count = (value: number): Figure => ({ value, digits: 0 });
const time = (seconds: number, unit: Unit): Figure => ({ value: seconds / unit.seconds });

function withInterval({ median, interval }: CohortMedian, unit: Unit): Figure {
  return {
    ...time(median, unit),
    ...(interval && { interval: { low: interval.low / unit.seconds, high: interval.high / unit.seconds } }),
  };
}

function unusualSection({ operations, by }: Cohort): Content {
  const rows = operations.flatMap(({ name, group = "", outliers }) =>
    outliers.length > 0 ? [[name, ...(by ? [group] : []), outliers.map(({ reason }) => reason).join("\n")]] : [],
  );
  if (rows.length === 0) return "";
  const columns = [
    { name: "Operation" },
    ...(by ? [{ name: capitalised(by.column) }] : []),
    { name: "Why", prose: true },
  ];
  const list = table({ title: "", columns, rows });
  const lead =
    "These are worth a look, which does not mean that anything went wrong. Chance alone can list about one ordinary operation in twenty.";
  return section(
    "Unusual operations",
    lead,
    rows.length > 30
      ? html`<p class="muted screen">Scroll this list for all ${rows.length}.</p>
          <div class="scroll">${list}</div>`
      : list,
  );
}

function distributionSection(task: string, all: readonly Distribution[], { order, models }: Cohort, unit: Unit): Html {
  const own = task === order?.task ? all : all.toSorted((a, b) => b.median - a.median);
  const colourOf = (label: string): string =>
    task === order?.task ? paintOf(order.usual.indexOf(label)).colour : "var(--accent)";
  const [model, another] = models.filter((one) => one.task === task);
  const scores = (label: string | null): Figure[] => {
    const found = label === null ? undefined : valueAt(model!.validation!.classes, label);
    return [found?.precision, found?.recall].map((value) => ({ value: value ?? null, digits: 0 }));
  };
  const [isPartial, isScored] = [own.some(({ partlySeen }) => partlySeen > 0), Boolean(model?.validation && !another)];
  const columns = [
    { name: capitalised(task) },
    ...["Median", "5th percentile", "25th", "75th", "95th"].map((name) => ({ name, group: `Time (${unit.name})` })),
    ...[
      "Measured in",
      ...(model ? ["Of which predicted"] : []),
      "Absent in",
      ...(isPartial ? ["Partly seen in"] : []),
    ].map((name) => ({ name, group: "Operations" })),
    ...(isScored ? ["Precision", "Recall"] : []).map((name) => ({ name, group: "The model's validation (%)" })),
  ];
  const rows = own.map((one) => [
    titleOf(one),
    withInterval(one, unit),
    ...one.percentiles.map((seconds) => time(seconds, unit)),
    ...[one.operations, ...(model ? [one.predicted] : []), one.absent, ...(isPartial ? [one.partlySeen] : [])].map(
      count,
    ),
    ...(isScored ? scores(one.label) : []),
  ]);
  const lead =
    "Among the operations in which each occurs. The box holds the middle half, with a bar at the median, and the line holds nine in ten.";
  const note = "Under each median is its 95% interval.";
  return section(
    `Time by ${task}`,
    lead,
    boxes(
      own.filter(({ label }) => label !== null),
      colourOf,
      unit,
    ),
    table({ title: "", columns, rows, note }),
  );
}

function orderSection({ task, usual, sequences }: CohortOrder, { models }: Cohort): Html {
  const total = sum(sequences.map(({ operations }) => operations));
  const chipOf = (label: string): Html => chip(paintOf(usual.indexOf(label)));
  const rows = sequences.slice(0, MOST_SEQUENCES).map(
    ({ labels, operations }) =>
      html`<tr>
        <td>${counted(operations)}</td>
        <td>${((100 * operations) / total).toFixed(0)}%</td>
        <td>${labels.map((label) => html`<span title="${label}">${chipOf(label)}</span> `)}</td>
      </tr>`,
  );
  const rest = sequences.slice(MOST_SEQUENCES);
  const others = `${counted(sum(rest.map(({ operations }) => operations)))} took ${plural(rest.length, "other order")}.`;
  const lead = models.some((model) => model.task === task)
    ? "This includes predicted orders, without a model's brief changes of mind."
    : "";
  return section(
    "The usual order",
    lead,
    html`<p class="legend usual">
        ${usual.map((label, i) => html`<span>${chipOf(label)} ${label}${i < usual.length - 1 ? " →" : ""}</span>`)}
      </p>
      <table class="sequences">
        ${rows}
      </table>`,
    rest.length > 0 ? html`<p class="muted">${others}</p>` : "",
  );
}

function groupSection({ by, distributions }: Cohort, unit: Unit): Content {
  if (!by) return "";
  const [large, small] = [false, true].map((kind) => by.groups.filter(({ tooSmall }) => tooSmall === kind));
  const tables = [...groupBy(large!.length > 0 ? distributions : [], ({ task }) => task)].map(([task, own]) => {
    const byName = own.map(({ groups }) => new Map(groups?.map((group) => [group.name, group])));
    const rows = large!.map(({ name, operations }) => [
      `${name} (${formatCount(operations)})`,
      ...byName.map((groups): Figure | string => {
        const group = groups.get(name);
        return group?.interval ? { ...withInterval(group, unit), marked: group.difference !== null } : { value: null };
      }),
    ]);
    const columns = [
      { name: capitalised(by.column) },
      ...own.map((one) => ({ name: breakable(titleOf(one)) + markOf(one) })),
    ];
    const note = `A figure in bold differs from the other groups by a tenth or more, and by more than chance, allowing for the number of comparisons. A dash is too few operations to compare.`;
    return table({ title: `Median time by ${task} (${unit.name}), with its 95% interval`, columns, rows, note });
  });
  const whole = distributions.find(({ label }) => label === null);
  const drawn = whole ? intervals(whole, unit) : "";
  const tooSmall = `Too small to compare, with fewer than ${FEWEST.group} operations: ${some(
    small!.map(({ name, operations }) => `${name} (${operations})`),
    40,
  )}.`;
  const lead =
    "Nothing here allows for how hard the cases were, or for teaching, and quicker is not better. Groups are in order of name, not of rank.";
  return section(
    `By ${by.column}`,
    lead,
    notices(small!.length > 0 ? [tooSmall] : []),
    drawn &&
      html`<h3>The median length of an operation, with its 95% interval</h3>
        ${drawn}`,
    tables,
  );
}

/** Lets a heading such as `GallbladderDissection` wrap. */
const breakable = (name: string): string => name.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, "\u200b");

function timeSection({ operations, distributions, order, models }: Cohort, unit: Unit): Content {
  if (!operations.some(({ date }) => date)) return "";
  const rows = distributions.flatMap(({ trend, ...own }) => {
    if (!trend) return [];
    const [name, marked] = [
      own.task === order?.task ? titleOf(own) : `${titleOf(own)} (${own.task})`,
      trend.difference !== null,
    ];
    const medians = [trend.early, trend.late].map((seconds) => ({ ...time(seconds, unit), marked }));
    return [
      [
        name + markOf(own),
        count(trend.operations),
        ...medians,
        marked ? `Became ${trend.difference!}` : "No clear change",
      ],
    ];
  });
  const columns = [
    "Median time",
    "Operations",
    `Earliest third (${unit.name})`,
    `Latest third (${unit.name})`,
    "Change",
  ].map((name) => ({ name }));
  const note =
    "A change is named only where it is a tenth or more, and more than chance, allowing for the number of rows. Other surgeons or other cases can cause one too.";
  const drawn = order ? overTime(operations, order.task, unit) : "";
  const hollow = models.some(({ task }) => task === order?.task) ? " Hollow dots are predicted." : "";
  const tooFew = `It takes ${FEWEST.trend} operations, over several dates, to look for a change.`;
  return section(
    "Over time",
    drawn && `Each dot is the length of an operation, and the line follows their median.${hollow}`,
    drawn,
    rows.length > 0 ? table({ title: "", columns, rows, note }) : notices([tooFew]),
  );
}

function subtitleOf({ operations }: Cohort): string {
  const month = new Intl.DateTimeFormat("en-GB", { month: "long", year: "numeric", timeZone: "UTC" });
  const dates = operations.flatMap(({ date }) => date ?? []).sort();
  const period = distinct(
    dates.length > 0 ? [dates[0]!, dates.at(-1)!].map((date) => month.format(new Date(date))) : [],
  ).join(" to ");
  const predicted = operations.filter((own) => own.predicted).length;
  const source =
    predicted === 0
      ? "From labels"
      : predicted === operations.length
        ? "All with predicted figures"
        : `${formatCount(predicted)} with predicted figures`;
  return [period, source].filter(Boolean).join(" · ");
}

export function writeCohortPage(path: string, cohort: Cohort): Promise<void> {
  const { findings, operations, distributions, order } = cohort;
  const unit: Unit = distributions.some(({ median }) => median >= 300)
    ? { name: "min", seconds: 60 }
    : { name: "s", seconds: 1 };
  const [first, ...others] = [...groupBy(distributions, ({ task }) => task)].map(([task, own]) =>
    distributionSection(task, own, cohort, unit),
  );
  const body = html`${[
    section(
      "Main findings",
      "",
      html`<ul class="findings">
        ${findings.map((text) => html`<li>${text.replace(/(?<=\d) (?=(min|s)\b)/g, "\u00a0")}</li>`)}
      </ul>`,
      notices(cohort.notices),
    ),
    unusualSection(cohort),
    order
      ? section("Every operation", "Longest first, from the start of each recording.", ribbons(cohort, order, unit))
      : "",
    first ?? "",
    order ? orderSection(order, cohort) : "",
    others,
    groupSection(cohort, unit),
    timeSection(cohort, unit),
  ]}`;
  return writePage(path, {
    title: `A cohort of ${counted(operations.length)}`,
    subtitle: subtitleOf(cohort),
    body,
    style: STYLE,
  });
}
