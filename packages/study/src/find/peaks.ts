// From a score for each step to moments. A peak's moment is the run of steps around it that score at least half as
// much. A peak whose run holds a better step is a part of that one's moment, so a long scene counts once.
import { gumbelTopK } from "@surgkit/temp-kernels";

/** Steps of a track. `last` is among them. */
export interface Peak {
  step: number;
  first: number;
  last: number;
  score: number;
}

interface Steps {
  times: Float64Array;
  ends: Float64Array;
}

/** Steps that meet may differ by a rounding. */
const SLACK = 2e-6;

/** The run's next step on one side of `edge`. It passes over one poor step, such as a blur, but over no gap. */
function beyond({ times, ends }: Steps, scores: Float32Array, edge: number, side: 1 | -1, least: number): number {
  for (let next = edge + side; Math.abs(next - edge) <= 2 && next >= 0 && next < scores.length; next += side) {
    const later = side > 0 ? next : next + 1;
    if (times[later]! > ends[later - 1]! + SLACK) break;
    if (scores[next]! >= least) return next;
  }
  return edge;
}

/** It widens on both sides in turn, so that most steps meet a better one at once. Ties go to the earlier. */
function peakAt(steps: Steps, scores: Float32Array, step: number): Peak | undefined {
  const score = scores[step]!;
  for (let first = step, last = step; ;) {
    const before = beyond(steps, scores, first, -1, score / 2);
    const after = beyond(steps, scores, last, 1, score / 2);
    if ((before < step && scores[before]! >= score) || scores[after]! > score) return undefined;
    if (before === first && after === last) return { step, first, last, score };
    first = before;
    last = after;
  }
}

/** The moments that score over `floor`, in order of time. No two overlap. */
export function peaksOf(steps: Steps, scores: Float32Array, floor: number): Peak[] {
  const peaks: Peak[] = [];
  for (let step = 0; step < scores.length; step++) {
    const peak = scores[step]! > floor && peakAt(steps, scores, step);
    if (peak) step = peaks[peaks.push(peak) - 1]!.last;
  }
  return peaks;
}

/** Best first. Ties go to the earlier. */
export function bestOf<Item extends { score: number }>(items: readonly Item[], count: number): Item[] {
  if (items.length === 0) return [];
  const scores = Float32Array.from(items, ({ score }) => score);
  const { selected, ranks } = gumbelTopK(scores, { topK: count });
  const best = new Array<Item>(selected.length);
  for (const [i, place] of selected.entries()) best[ranks[i]! - 1] = items[place]!;
  return best;
}
