// The sentences that the terminal and the page share.
import { formatCount } from "@surgkit/base/internal";
import type { Inspection, TaskSummary } from "./inspection.js";

const counted = (count: number, plural: string): string =>
  `${formatCount(count)} ${count === 1 ? plural.slice(0, -1) : plural}`;

export function overview(inspection: Inspection): Record<string, string> {
  const { videos, images, patients, surgeons, labelledFrames, spans, sides, coverage, licence } = inspection;
  const totals = Object.entries({ videos, images, patients, surgeons, "labelled frames": labelledFrames, spans });
  const split = Object.entries(sides).map(([side, count]) => `${side}: ${formatCount(count)}`);
  const passing = licence.redistributable
    ? "may be passed on under these terms"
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

export function describeTask({ labelled, unit, empty, imbalance }: TaskSummary): string {
  const notes = [empty > 0 && `${formatCount(empty)} with no class`, imbalance && `imbalance ${imbalance.toFixed(1)}`];
  return [counted(labelled, unit), ...notes.filter(Boolean)].join(", ");
}

interface ClassRow {
  name: string;
  count: number;
  /** Of the task's records. */
  share: number;
  operations: number;
}

/** A task's classes in the source's order or, where there are over `most`, the largest. `rest` is how many that leaves. */
export function classRows(
  { labels, tasks }: Inspection,
  task: string,
  most: number,
): { rows: ClassRow[]; rest: number } {
  const { labelled, operations } = tasks[task]!;
  const all = Object.entries(labels[task]!).map(([name, count]) => ({
    name,
    count,
    share: count / labelled,
    operations: operations[name]!,
  }));
  const rows = all.length > most ? all.toSorted((a, b) => b.count - a.count).slice(0, most) : all;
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
    for (const { name, count, share, operations } of rows) {
      const figures = `${formatCount(count).padStart(9)} ${(100 * share).toFixed(1).padStart(5)}%`;
      const spread = summary.unit === "images" || count === 0 ? "" : `in ${counted(operations, "videos")}`;
      const bar = "█".repeat(Math.ceil(BAR_WIDTH * share)).padEnd(BAR_WIDTH);
      lines.push(`  ${name.padEnd(width)} ${figures} ${bar} ${spread}`.trimEnd());
    }
    if (rest > 0) lines.push(`  and ${formatCount(rest)} more, none larger`);
  }
  return `${lines.join("\n")}\n`;
}
