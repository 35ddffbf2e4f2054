// The sentences that the terminal and the page share.
import { formatColumns, formatCount, formatElapsed } from "@surgkit/base/internal";
import { OWN_DATA } from "../hospital/archive.js";
import type { Agreement } from "../records/record.js";
import type { Inspection, TaskSummary } from "./inspection.js";

const counted = (count: number, plural: string): string =>
  `${formatCount(count)} ${count === 1 ? plural.slice(0, -1) : plural}`;

export function overview(inspection: Inspection): Record<string, string> {
  const { videos, images, patients, surgeons, labelledFrames, spans, sides, coverage, licence } = inspection;
  const totals = Object.entries({ videos, images, patients, surgeons, "labelled frames": labelledFrames, spans });
  const split = Object.entries(sides).map(([side, count]) => `${side}: ${formatCount(count)}`);
  const passing = licence.redistributable
    ? "may be passed on under these terms"
    : licence.name === OWN_DATA.name
      ? "are left out of what is built for sharing, unless you add --share-own"
      : "are left out of what is built for sharing";
  return {
    Holds: totals.flatMap(([plural, count]) => (count > 0 ? counted(count, plural) : [])).join(", "),
    Pixels: coverage
      ? `${counted(coverage.missing, "labels")} with missing pixels, ${counted(coverage.unlabelled, "unlabelled frames")}`
      : "not checked",
    ...(split.length > 0 && { "Own split": split.join(", ") }),
    Licence: `${licence.name}. ${licence.terms} Its clips ${passing}.`,
    Credit: licence.credit,
  };
}

export function describeTask({ labelled, unit, empty, predicted, labelledSeconds, imbalance }: TaskSummary): string {
  const notes = [
    predicted && `${formatCount(predicted)} predicted and not confirmed`,
    labelledSeconds !== undefined && formatElapsed(labelledSeconds),
    empty > 0 && `${formatCount(empty)} with no class`,
    imbalance && `imbalance ${imbalance.toFixed(1)}`,
  ];
  return [counted(labelled, unit), ...notes.filter(Boolean)].join(", ");
}

export const AGREEMENT_COLUMNS = ["Annotators", "Operations", "Compared", "Agree", "Kappa"];
const MOST_PAIRS = 15;

/** All of a task's annotators, with Fleiss's kappa, and then the pairs that agree least, with Cohen's. */
export function agreementRows({ annotators, pairs, ...all }: Agreement): string[][] {
  const row = (name: string, { operations, seconds, share, kappa }: typeof all): string[] => [
    name,
    formatCount(operations),
    formatElapsed(seconds),
    `${(100 * share).toFixed(1)}%`,
    kappa?.toFixed(3) ?? "none",
  ];
  const shown = pairs.toSorted((a, b) => a.share - b.share).slice(0, MOST_PAIRS);
  const rows = shown.map((pair) => row(`${pair.annotators.join(" and ")} (Cohen)`, pair));
  return pairs.length > 1 ? [row(`All ${annotators.length} (Fleiss)`, all), ...rows] : rows;
}

interface ClassRow {
  name: string;
  count: number;
  /** Where the labels are spans. */
  seconds?: number;
  /** Of the task's time, where the labels are spans, and otherwise of its records. */
  share: number;
  operations: number;
}

/** A task's classes in the source's order or, where there are over `most`, the largest. `rest` is how many that leaves. */
export function classRows(
  { labels, tasks }: Inspection,
  task: string,
  most: number,
): { rows: ClassRow[]; rest: number } {
  const { labelled, labelledSeconds, seconds, operations } = tasks[task]!;
  const all = Object.entries(labels[task]!).map(([name, count]) => ({
    name,
    count,
    seconds: seconds?.[name],
    share: seconds ? seconds[name]! / (labelledSeconds || 1) : count / labelled,
    operations: operations[name]!,
  }));
  const rows = all.length > most ? all.toSorted((a, b) => b.share - a.share).slice(0, most) : all;
  return { rows, rest: all.length - rows.length };
}

const MOST_PRINTED = 16;
const BAR_WIDTH = 20;

/** The counts as plain text, without the warnings. */
export function formatInspection(inspection: Inspection): string {
  const lines = [`${inspection.dataset} at ${inspection.path}`];
  for (const [name, text] of Object.entries(overview(inspection))) lines.push(`  ${name.padEnd(10)} ${text}`);
  for (const [task, summary] of Object.entries(inspection.tasks)) {
    const { rows, rest } = classRows(inspection, task, MOST_PRINTED);
    const width = Math.min(48, Math.max(0, ...rows.map(({ name }) => name.length)));
    lines.push("", `${task}: ${describeTask(summary)}`);
    for (const { name, count, seconds, share, operations } of rows) {
      const time = seconds === undefined ? "" : ` ${formatElapsed(seconds).padStart(11)}`;
      const figures = `${formatCount(count).padStart(9)}${time} ${(100 * share).toFixed(1).padStart(5)}%`;
      const spread = summary.unit === "images" || count === 0 ? "" : `in ${counted(operations, "videos")}`;
      const bar = "█".repeat(Math.ceil(BAR_WIDTH * share)).padEnd(BAR_WIDTH);
      lines.push(`  ${name.padEnd(width)} ${figures} ${bar} ${spread}`.trimEnd());
    }
    if (rest > 0) lines.push(`  and ${formatCount(rest)} more, none larger`);
    if (summary.agreement) {
      const rows = formatColumns(AGREEMENT_COLUMNS, agreementRows(summary.agreement)).trimEnd().split("\n");
      lines.push("", ...rows.map((row) => `  ${row}`));
    }
  }
  return `${lines.join("\n")}\n`;
}
