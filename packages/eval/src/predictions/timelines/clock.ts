// Puts rows on a clock of seconds. A frame rate that is not given is worked out from how long the labels last.
import { badData, countEach, distinct, formatClock, formatCount } from "@surgkit/base/internal";
import type { LabelledOperation } from "@surgkit/datasets";
import { quoteList } from "../../phrases.js";
import type { Series } from "./series.js";

const RATES = [1, 2, 3, 4, 5, 10, 12.5, 15, 20, 24000 / 1001, 24, 25, 30000 / 1001, 30, 50, 60000 / 1001, 60];
/** A model that needs a run of frames may leave out its first few, so its rows may end this share early. */
const SLACK = 0.015;

/** Each row's span in the table's own units, and the rows in order of time. */
export interface Extents {
  order: number[];
  from: (row: number) => number;
  to: (row: number) => number;
  /** The usual distance between rows, and where the last ends. */
  stride: number;
  end: number;
}

export function extentsOf({ starts, ends, rate }: Series): Extents {
  const order = [...starts.keys()].sort((a, b) => starts[a]! - starts[b]!);
  const gaps = Float64Array.from(order.slice(1), (row, i) => starts[row]! - starts[order[i]!]!)
    .filter(Boolean)
    .sort();
  if (ends.length > 0) {
    // Spans of frames often include their last, which shows where each starts one after the last one's end.
    const joins = countEach(order.slice(1).map((row, i) => starts[row]! - ends[order[i]!]!));
    const more = rate === undefined && (joins.get(1) ?? 0) > (joins.get(0) ?? 0) ? 1 : 0;
    const first = more === 1 && starts[order[0]!] === 1 ? 1 : 0;
    const end = ends.reduce((most, time) => Math.max(most, time)) + more - first;
    return { order, from: (row) => starts[row]! - first, to: (row) => ends[row]! + more - first, stride: 1, end };
  }
  const stride = gaps[(gaps.length - 1) >> 1] ?? 1;
  const first = rate === undefined && starts[order[0]!] === 1 ? 1 : 0;
  // A row lasts until the next, unless rows are missing there.
  const tos = new Float64Array(starts.length);
  let next = Infinity;
  for (let i = order.length - 1; i >= 0; i--) {
    const [row, later] = [order[i]!, starts[order[i + 1] ?? -1] ?? Infinity];
    if (later > starts[row]!) next = later;
    tos[row] = (next - starts[row]! < 1.5 * stride ? next : starts[row]! + stride) - first;
  }
  return { order, from: (row) => starts[row]! - first, to: (row) => tos[row]!, stride, end: tos[order.at(-1)!]! };
}

/** Where the last label of any task ends. */
function lengthOf({ labels }: LabelledOperation): number {
  const ends = Object.values(labels).map((spans) => spans.at(-1)?.span ?? { from: 0, to: 0 });
  return Math.max(0, ...ends.map(({ from, to }) => (to < Infinity ? to : from)));
}

export interface Counted {
  series: Series;
  extents: Extents;
  labelled: LabelledOperation | undefined;
}

/** The rates at which the rows end with the labels: to the row, to the second, and roughly. */
function fits({ extents: { end, stride }, labelled }: Counted): number[][] {
  if (!labelled) return [[], [], []];
  const length = lengthOf(labelled);
  const within = (seconds: (rate: number) => number): number[] =>
    RATES.filter((rate) => Math.abs(end / rate - length) <= seconds(rate));
  return [
    within((rate) => stride / rate / 2),
    within((rate) => stride / rate + 1),
    within((rate) => stride / rate + 1 + SLACK * length),
  ];
}

/** The rate of each, or undefined for one without labels where the others differ. It throws where none or several fit. */
export function findRates(all: readonly Counted[]): (number | undefined)[] {
  const tiers = all.map(fits);
  const best = tiers.map((own) => own.find(({ length }) => length > 0) ?? []);
  const [votes, labelled] = [countEach(best.flat()), all.filter((one) => one.labelled).length];
  const ranked = [...votes].sort(([, a], [, b]) => b - a);
  const usual =
    ranked[0] && ranked[0][1] > labelled / 2 && ranked[0][1] > (ranked[1]?.[1] ?? 0) ? ranked[0][0] : undefined;
  const rates = all.map(({ series, extents, labelled: own }, i) => {
    if (!own && labelled > 0) return undefined;
    const [exact = [], close = []] = tiers[i]!;
    // One set may mix rates, as HeiChole does, but only a close fit overrules what the others have.
    const sure = exact.length > 0 ? exact : close;
    const rate =
      usual !== undefined && (sure.length !== 1 || close.includes(usual))
        ? usual
        : best[i]!.length === 1
          ? best[i]![0]
          : undefined;
    if (rate !== undefined) return rate;
    const rates =
      best[i]!.length > 0
        ? `${best[i]!.map((one) => +one.toFixed(2)).join(" or ")} frames a second`
        : "no usual frame rate";
    const reason = own
      ? `Its ${formatCount(extents.end)} frames of ${quoteList([series.operation])} fit the ${formatClock(lengthOf(own))} of the labels at ${rates}.`
      : "It counts frames, and no labels of its operations show how many make a second.";
    throw badData(
      { file: series.file },
      reason,
      "Give the rate with --fps, which is 1 where frames are counted once a second.",
    );
  });
  const found = distinct(rates.filter((rate) => rate !== undefined));
  return rates.map((rate) => rate ?? (found.length === 1 ? found[0] : undefined));
}
