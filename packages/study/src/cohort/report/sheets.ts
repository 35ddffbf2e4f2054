// A cohort as tables of plain values, in seconds. A blank is not known, where 0 is none.
import { describeModel } from "../models.js";
import type { Cohort, CohortMedian, CohortOperation, Distribution } from "../types.js";
import { capitalised, titleOf, valueAt } from "../words.js";

type Cell = string | number | null;

/** Also tells a report from a table of labels. */
export const UNUSUAL_COLUMN = "Unusual because";

const rounded = (seconds: number | null | undefined): Cell =>
  typeof seconds === "number" ? Math.round(10 * seconds) / 10 : null;

function taskCells({ seconds, coverage }: CohortOperation, task: string, { classes, models }: Cohort): Cell[] {
  const own = valueAt(coverage, task);
  const times = classes[task]!.map(
    (label) => valueAt(valueAt(seconds, task), label) ?? (!own || own.partlySeen.includes(label) ? null : 0),
  );
  if (!own) return [null, ...times, null, null];
  const source = own.model === undefined ? own.source : `${own.source} by ${describeModel(models[own.model]!)}`;
  return [source, ...times, own.unlabelledSeconds, own.partlySeen.join("; ") || null];
}

/** A day can identify a patient, so only the month is given. */
export function operationRows(cohort: Cohort): Cell[][] {
  const { operations, classes, by } = cohort;
  const isDated = operations.some(({ date }) => date);
  const optional = <T>(group: T, month: T): T[] => [...(by ? [group] : []), ...(isDated ? [month] : [])];
  const taskColumns = Object.entries(classes).flatMap(([task, labels]) =>
    ["source", ...labels.map((label) => `${label} (s)`), "unlabelled time (s)", "partly seen"].map(
      (name) => `${task}: ${name}`,
    ),
  );
  const rows = operations.map((own): Cell[] => [
    own.name,
    ...optional(own.group ?? null, own.date?.slice(0, 7) ?? null),
    own.outliers.map(({ reason }) => reason).join(" ") || null,
    own.length,
    own.excludedSeconds,
    ...Object.keys(classes).flatMap((task) => taskCells(own, task, cohort)),
  ]);
  const about = ["Operation", ...optional(capitalised(by?.column ?? ""), "Month"), UNUSUAL_COLUMN];
  return [[...about, "Length (s)", "Excluded (s)", ...taskColumns], ...rows];
}

const MEDIAN_COLUMNS = [
  "Operations",
  "Of which predicted",
  "Median (s)",
  "95% interval from (s)",
  "95% interval to (s)",
];
const medianCells = ({ operations, predicted, median, interval }: CohortMedian): Cell[] =>
  [operations, predicted, median, interval?.low, interval?.high].map(rounded);
const named = (own: Distribution): Cell[] => [own.task, titleOf(own)];

export function sheetsOf(cohort: Cohort): { name: string; rows: Cell[][] }[] {
  const { findings, notices, distributions, order, by, models } = cohort;
  const percentiles = [5, 25, 75, 95].map((rank) => `${rank}th percentile (s)`);
  const groups = distributions.flatMap((own) =>
    (own.groups ?? []).map((group) => {
      const verdict = group.others === null ? "too few to compare" : (group.difference ?? "no clear difference");
      return [...named(own), group.name, ...medianCells(group), rounded(group.others), verdict];
    }),
  );
  const trends = distributions.flatMap(({ trend, ...own }) =>
    trend
      ? [
          [
            ...named(own),
            trend.operations,
            own.predicted > 0 ? "yes" : "no",
            rounded(trend.early),
            rounded(trend.late),
            trend.difference ?? "no clear change",
          ],
        ]
      : [],
  );
  const sheets: [name: string, header: string[], rows: Cell[][]][] = [
    [
      "Findings",
      ["Main findings"],
      [...findings, ...notices, "Made with Surgkit: research software, not a medical device."].map((text) => [text]),
    ],
    [
      "Distributions",
      ["Task", "Class", ...MEDIAN_COLUMNS, ...percentiles, "Absent in", "Partly seen in"],
      distributions.map((own) => [
        ...named(own),
        ...medianCells(own),
        ...own.percentiles.map(rounded),
        own.absent,
        own.partlySeen,
      ]),
    ],
    [
      "Order",
      ["Operations", models.some(({ task }) => task === order?.task) ? "Order, including predicted ones" : "Order"],
      (order?.sequences ?? []).map(({ operations, labels }) => [operations, labels.join(" → ")]),
    ],
    [
      "Groups",
      [
        "Task",
        "Class",
        capitalised(by?.column ?? ""),
        ...MEDIAN_COLUMNS,
        "Median of the others (s)",
        "Beside the others",
      ],
      groups,
    ],
    [
      "Over time",
      ["Task", "Class", "Operations", "Includes predictions", "Earliest third (s)", "Latest third (s)", "Change"],
      trends,
    ],
  ];
  const filled = sheets.flatMap(([name, header, rows]) => (rows.length > 0 ? { name, rows: [header, ...rows] } : []));
  return filled.toSpliced(1, 0, { name: "Operations", rows: operationRows(cohort) });
}
