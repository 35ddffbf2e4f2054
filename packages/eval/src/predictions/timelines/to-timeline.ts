import { badData, getOrInsert, sum } from "@surgkit/base/internal";
import { multiLabelByName } from "@surgkit/datasets/internal";
import type { Segment, Timeline, TimelineStep, TrueSpan } from "@surgkit/timeline/format";
import { assemble, flatten } from "@surgkit/timeline/format/internal";
import { roundToMicroseconds } from "@surgkit/video/internal";
import { quoteList } from "../../phrases.js";
import type { Extents } from "./clock.js";
import type { Series } from "./series.js";

/** `a|b`, or a list as JSON or Python prints it. A number loses the decimals that NumPy gives it. */
export const classesIn = (cell: string): string[] =>
  (/^\[.*\]$/s.test(cell)
    ? cell
        .slice(1, -1)
        .split(",")
        .map((item) => item.trim().replace(/^["']|["']$/g, ""))
    : cell.split(/[|;]/)
  )
    .map((item) => item.trim())
    .filter(Boolean)
    .map((item) => (/^\d+(\.\d*)?(e\+?\d+)?$/i.test(item) && Number.isInteger(+item) ? String(+item) : item));

/** Logits become probabilities, as the model's own last layer would make them. */
function probabilitiesOf(scores: readonly number[][], multiLabel: boolean): readonly number[][] {
  if (scores.every((row) => row.every((score) => score >= 0 && score <= 1))) return scores;
  const isPercent = scores.every((row) => row.every((score) => score >= 0) && Math.abs(sum(row) - 100) < 1);
  return scores.map((row) => {
    if (isPercent) return row.map((score) => score / 100);
    if (multiLabel) return row.map((score) => 1 / (1 + Math.exp(-score)));
    const top = Math.max(...row);
    const odds = row.map((score) => Math.exp(score - top));
    const total = sum(odds);
    return odds.map((one) => one / total);
  });
}

/** Joins each class's neighbouring rows. */
function runsOf(cells: readonly string[], confidences: readonly number[], { order, from, to }: Extents): Segment[] {
  const [segments, latest, lists]: [Segment[], Map<string, Segment>, Map<string, string[]>] = [
    [],
    new Map<string, Segment>(),
    new Map<string, string[]>(),
  ];
  for (const row of order) {
    const [start, end] = [from(row), to(row)];
    if (end <= start) continue;
    for (const label of getOrInsert(lists, cells[row]!, () => classesIn(cells[row]!))) {
      let segment = latest.get(label);
      if (!segment || segment.span.to < start) {
        segments.push((segment = { span: { from: start, to: end }, label, confidence: 0, source: "predicted" }));
        latest.set(label, segment);
      }
      segment.span.to = Math.max(segment.span.to, end);
      segment.confidence +=
        (((confidences[row] ?? 1) - segment.confidence) * (end - start)) / (segment.span.to - segment.span.from);
    }
  }
  return segments;
}

/** Where the task's name does not say: a row with several classes, or scores that are not shares of one whole. */
function holdsSeveral({ said, truth, scores }: Series): boolean | undefined {
  if ([...new Set(said), ...new Set(truth)].some((cell) => classesIn(cell).length > 1)) return true;
  const areShares = scores.every((row) => Math.abs(sum(row) - 1) < 0.02);
  return said.length === 0 && !areShares && scores.every((row) => row.every((score) => score >= 0 && score <= 1))
    ? true
    : undefined;
}

/** `multiLabel` is what the labels say of the task, if there are any. */
export function toTimeline(
  series: Series,
  extents: Extents,
  { rate, task, multiLabel: stated }: { rate: number; task: string; multiLabel: boolean | undefined },
): { timeline: Timeline; truth: TrueSpan[] | undefined } {
  const { file, operation, said, scored, starts } = series;
  const { order, from, to } = extents;
  const multiLabel = stated ?? multiLabelByName(task) ?? holdsSeveral(series);
  const inSeconds = (start: number, end: number): TrueSpan["span"] => ({
    from: roundToMicroseconds(start / rate),
    to: roundToMicroseconds(end / rate),
  });
  const timed = (segments: Segment[]): Segment[] =>
    segments.map((one) => ({ ...one, span: inSeconds(one.span.from, one.span.to) }));
  const twice = order.find(
    (row, i) =>
      i > 0 &&
      starts[row] === starts[order[i - 1]!] &&
      (scored.length > 0 || (!multiLabel && series.ends.length === 0 && said[row] !== said[order[i - 1]!])),
  );
  if (twice !== undefined) {
    const problem = `It has two predictions of ${quoteList([operation])} at ${starts[twice]!}.`;
    throw badData({ file }, problem, 'Keep one, or tell them apart with a column "operation" or "task".');
  }

  const probabilities = probabilitiesOf(series.scores, multiLabel ?? false);
  const steps = (scored.length > 0 ? order : []).flatMap((row): TimelineStep | [] =>
    to(row) > from(row)
      ? {
          span: inSeconds(from(row), to(row)),
          scores: Object.fromEntries(scored.map((name, i) => [name, probabilities[row]![i]!])),
        }
      : [],
  );
  const segments = said.length > 0 ? timed(runsOf(said, series.confidences, extents)) : undefined;
  const timeline = assemble({ operation, task, classes: scored, multiLabel, steps, segments }, { file });
  if (series.truth.length === 0) return { timeline, truth: undefined };

  // A blank says that nothing holds only where several classes may.
  const rows = timeline.multiLabel
    ? timed(
        runsOf(
          starts.map(() => "any"),
          [],
          extents,
        ),
      ).map(({ span }) => ({ span, labels: [] }))
    : [];
  const truth = timed(runsOf(series.truth, [], extents)).map(({ span, label }) => ({ span, labels: [label] }));
  return { timeline, truth: flatten([...truth, ...rows]) };
}
