// The cells and columns that the report's tables share.
import type { Block, Figure, Table } from "@surgkit/report";
import { METRICS, nameOf } from "../evaluate/metric-names.js";
import type { Differences, Scorecard } from "../evaluate/scorecard.js";
import { plural } from "../phrases.js";
import type { Scores } from "../statistics/statistic.js";
import { sum } from "../statistics/summary.js";

export type PartialScorecard = Pick<Scorecard, "metrics"> & Partial<Scorecard>;
export type Cell = string | Figure;
type Column = Table["columns"][number];
export interface Section {
  title: string;
  blocks: Block[];
}

export const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const integer = (value: number | null): Figure => ({ value, digits: 0 });

export function figure({ metrics, intervals }: PartialScorecard, metric: string): Figure {
  const value = metrics[metric] ?? null;
  // A rate is a fact about the run, which needs no interval beside it.
  return /Rate$/.test(metric) ? integer(value) : { value, interval: intervals?.[metric] };
}

const MINOR = ["answerBleu", "sacreBleu", "judgeMean"];

/** The metrics that a table of scores shows, without those that would only repeat others. */
export function mainMetrics(all: readonly Scores[]): string[] {
  const same = (a: string, b: string): boolean => all.every((scores) => scores[a] === scores[b]);
  const repeats = same("balancedAccuracy", "cvsBalancedAccuracy") && same("answerRate", "cvsAnswerRate");
  const hidden = [...MINOR, ...(repeats ? ["balancedAccuracy", "answerRate"] : [])];
  if (all.every(({ judgedRate }) => judgedRate === 100)) hidden.push("judgedRate");
  return Object.keys(METRICS).filter((metric) => !hidden.includes(metric) && all.some((scores) => metric in scores));
}

export const namedColumns = (names: readonly string[], group?: string): Column[] =>
  names.map((name) => ({ name, group }));

export const columnsOf = (metrics: readonly string[]): Column[] =>
  metrics.map((metric) => ({ group: METRICS[metric]![1], name: METRICS[metric]![2] }));

/** A row of figures for each card. The best of each column is marked, unless all are alike. */
export function rankedFigures(cards: readonly PartialScorecard[], metrics: readonly string[]): Figure[][] {
  const rows = cards.map((card) => metrics.map((metric) => figure(card, metric)));
  metrics.forEach((metric, column) => {
    const values = rows.map((row) => row[column]!.value ?? -Infinity);
    const best = Math.max(...values);
    if (/Rate$/.test(metric) || values.every((value) => value === best)) return;
    for (const row of rows) row[column]!.marked = row[column]!.value === best;
  });
  return rows;
}

export function scoreTable(
  heading: Pick<Table, "title" | "note">,
  cards: readonly (PartialScorecard & { name: string })[],
  metrics = mainMetrics(cards.map((card) => card.metrics)),
): Block {
  const rows = rankedFigures(cards, metrics).map((figures, i) => [cards[i]!.name, ...figures]);
  return { table: { ...heading, columns: [{ name: "Run" }, ...columnsOf(metrics)], rows } };
}

export const pValue = (p: number | null): Cell => (p !== null && p < 0.001 ? "<0.001" : { value: p, digits: 3 });

export function differenceCell(differences: Differences, metric: string): Figure {
  const { difference: value = null, interval } = differences[metric] ?? {};
  return { value, interval: interval ?? undefined, signed: true };
}

/** Each later run against the first. */
export function differenceTables(
  runs: readonly (PartialScorecard & { name: string; differences: Differences | null })[],
): Block[] {
  const [first, ...others] = runs;
  if (others.length === 0) return [];
  const metrics = mainMetrics(runs.map((run) => run.metrics)).filter((metric) => !/Rate$/.test(metric));
  const table: Table = {
    title: `Difference from ${first!.name}`,
    note: "Paired on the same rows. Each p is two-sided, and is not corrected for the number of tests.",
    columns: [{ name: "Run" }, ...metrics.flatMap((metric) => namedColumns(["Difference", "p"], nameOf(metric)))],
    rows: others.map(({ name, differences }) => [
      name,
      ...metrics.flatMap((metric) => [differenceCell(differences!, metric), pValue(differences![metric]?.p ?? null)]),
    ]),
  };
  return [{ table }];
}

/** More classes than this make a matrix that nobody can read. */
const MOST_CLASSES = 20;

/** `matrix` has a last column for rows with no prediction. Each cell is shaded by its share of its row. */
export function confusionTable(
  { title, classes, unanswered }: { title: string; classes: readonly string[]; unanswered: string },
  matrix: readonly (readonly number[])[],
): Block[] {
  if (classes.length > MOST_CLASSES) return [];
  const names = [...classes, unanswered].slice(0, matrix.some((row) => row.at(-1)! > 0) ? undefined : -1);
  const rows = matrix.map((row, i) => {
    const total = sum(row);
    return [classes[i]!, ...names.map((_, j) => ({ ...integer(row[j]!), shade: total && row[j]! / total }))];
  });
  const columns = [{ name: "True" }, ...namedColumns(names, "Predicted")];
  return [{ table: { title: capitalized(title), narrow: true, columns, rows } }];
}

/** Such as `120 questions from 8 operations`. */
export const describeSize = (count: number, noun: string, operations: number | null): string =>
  plural(count, noun) + (operations === null ? "" : ` from ${plural(operations, "operation")}`);

/** With one run, its name would only be noise. */
export const titleFor = (title: string, run: { name: string }, runs: readonly unknown[]): string =>
  runs.length > 1 ? `${title}: ${run.name}` : title;
