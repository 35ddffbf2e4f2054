// The cells and columns that the report's tables share.
import { sum } from "@surgkit/base/internal";
import type { Block, Figure, Table } from "@surgkit/report";
import { METRICS, nameOf } from "../evaluate/metric-names.js";
import type { Differences, NamedScorecard } from "../evaluate/scorecard.js";
import { plural } from "../phrases.js";

/** The scores of one row of a table. */
export type Card = Pick<NamedScorecard, "name" | "metrics"> & Partial<NamedScorecard>;
export type Cell = string | Figure;
type Column = Table["columns"][number];

/** Every run's scores on one group of rows, each under the name of its run. */
export type Group<Scores = NamedScorecard> = { name: string; cards: Scores[] };

/** Runs have the same groups, in the same order. */
export function acrossRuns<Run extends { name: string }, Scores extends { name: string }>(
  runs: readonly Run[],
  groupsOf: (run: Run) => readonly Scores[],
): Group<Scores>[] {
  const cardsAt = (i: number): Scores[] => runs.map((run) => ({ ...groupsOf(run)[i]!, name: run.name }));
  return groupsOf(runs[0]!).map(({ name }, i) => ({ name, cards: cardsAt(i) }));
}

export const capitalized = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export const integer = (value: number | null): Figure => ({ value, digits: 0 });

export function figure({ metrics, intervals }: Card, metric: string): Figure {
  const value = metrics[metric] ?? null;
  // A rate is a fact about the run, which needs no interval beside it.
  return /Rate$/.test(metric) ? integer(value) : { value, interval: intervals?.[metric] };
}

const MINOR = ["answerBleu", "sacreBleu", "judgeMean"];

/** The metrics that a table of scores shows, without those that would only repeat others. */
export function mainMetrics(cards: readonly Card[]): string[] {
  const all = cards.map(({ metrics }) => metrics);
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
export function rankedFigures(cards: readonly Card[], metrics: readonly string[]): Figure[][] {
  const rows = cards.map((card) => metrics.map((metric) => figure(card, metric)));
  metrics.forEach((metric, column) => {
    const values = rows.map((row) => row[column]!.value ?? -Infinity);
    const best = Math.max(...values);
    if (/Rate$/.test(metric) || values.every((value) => value === best)) return;
    for (const row of rows) row[column]!.marked = row[column]!.value === best;
  });
  return rows;
}

/** A row for each run. */
export function scoreTable(
  heading: Pick<Table, "title" | "note">,
  runs: readonly Card[],
  metrics = mainMetrics(runs),
): Block {
  const rows = rankedFigures(runs, metrics).map((figures, i) => [runs[i]!.name, ...figures]);
  return { table: { ...heading, columns: [{ name: "Run" }, ...columnsOf(metrics)], rows } };
}

export const pValue = (p: number | null): Cell => (p !== null && p < 0.001 ? "<0.001" : { value: p, digits: 3 });

export function differenceCell(differences: Differences, metric: string): Figure {
  const { difference: value = null, interval } = differences[metric] ?? {};
  return { value, interval: interval ?? undefined, signed: true };
}

/** Each later run against the first. */
export function differenceTables(
  runs: readonly (Card & { differences: Differences | null })[],
  shown = mainMetrics(runs),
  scope = "",
): Block[] {
  const [first, ...others] = runs;
  if (others.length === 0) return [];
  const metrics = shown.filter((metric) => !/Rate$/.test(metric));
  const table: Table = {
    title: `Difference from ${first!.name}${scope}`,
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

/** `unanswered` heads the last column, of rows with no prediction. Each cell is shaded by its share of its row. */
export function confusionTable(
  title: string,
  { classes, confusion }: { classes: readonly { name: string }[]; confusion: number[][] | null },
  unanswered: string,
): Block[] {
  if (!confusion || classes.length > MOST_CLASSES) return [];
  const names = classes.map(({ name }) => name);
  if (confusion.some((row) => row.at(-1)! > 0)) names.push(unanswered);
  const rows = confusion.map((row, i) => {
    const total = sum(row);
    return [names[i]!, ...names.map((_, j) => ({ ...integer(row[j]!), shade: total && row[j]! / total }))];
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
