// Features with a row for each frame, or for every few seconds, would be learnt against the wrong labels.
import { badData, getOrInsert } from "@surgkit/base/internal";
import type { LabelledTrack } from "@surgkit/timeline";

const SAMPLES = 200;

interface Group {
  count: number;
  sums: Float64Array;
}

export const labelledUntil = ({ labels }: Pick<LabelledTrack, "labels">): number =>
  Object.values(labels)
    .flat()
    .reduce(
      (latest, { span, labels: held }) => (held.length > 0 && span.to < Infinity ? Math.max(latest, span.to) : latest),
      0,
    );

/** The share of the features' variance that the labels explain, if a second has this many rows. */
function explained(operations: readonly LabelledTrack[], rowsASecond: number): number {
  const { width } = operations[0]!.track;
  const groups = new Map<string, Group>();
  const groupOf = (key: string): Group => getOrInsert(groups, key, () => ({ count: 0, sums: new Float64Array(width) }));
  const all: Group = { count: 0, sums: new Float64Array(width) };
  let squares = 0;
  for (const own of operations) {
    const until = labelledUntil(own);
    for (let sample = 0; sample < SAMPLES; sample++) {
      const time = ((sample + 0.5) * until) / SAMPLES;
      const held = Object.values(own.labels).map(
        (spans) => spans.find(({ span }) => span.from <= time && time < span.to)?.labels,
      );
      const row = Math.floor(time * rowsASecond);
      if (row >= own.track.times.length || !held.some(Boolean)) continue;
      const vector = own.track.vectors.subarray(row * width, (row + 1) * width);
      for (const value of vector) squares += value ** 2;
      for (const group of [groupOf(JSON.stringify(held)), all]) {
        group.count++;
        vector.forEach((value, i) => (group.sums[i]! += value));
      }
    }
  }
  const ofMean = ({ count, sums }: Group): number => sums.reduce((total, sum) => total + sum ** 2, 0) / count;
  return (
    ([...groups.values()].reduce((total, group) => total + ofMean(group), 0) - ofMean(all)) / (squares - ofMean(all)) ||
    0
  );
}

/** Refuses features that are plainly at another pace than a row a second, and returns a warning where they may be. */
export function checkPace(operations: readonly LabelledTrack[], folder: string): string[] {
  const { width } = operations[0]!.track;
  // Files with spans say their own times, and unlike widths are refused for that.
  if (operations.some(({ track }) => track.width !== width || track.ends.at(-1) !== track.times.length)) return [];
  const ratios = operations.map((own) => own.track.times.length / labelledUntil(own)).filter(Number.isFinite);
  const [least, most] = [Math.min(...ratios), Math.max(...ratios)];
  if (ratios.length === 0) return [];
  // Labels may also stop at the same share of each operation, and then they fit the features worse when stretched.
  const isStretched =
    least > 1.3 && most < 1.05 * least && explained(operations, least) > 1.2 * explained(operations, 1);
  if (most >= 0.6 && !isStretched) {
    const doubt = `The labels cover only the first twentieth of each file in ${folder}. If a row is not a second, give --every.`;
    return least > 20 ? [doubt] : [];
  }
  const ratio = Number(((least + most) / 2).toPrecision(2));
  throw badData(
    { file: folder },
    `Its files have about ${ratio} rows for each second of their labels, and should have one.`,
    `Save them as [seconds, width], or give the seconds between rows with --every, such as ${Number((1 / ratio).toPrecision(2))}.`,
  );
}
