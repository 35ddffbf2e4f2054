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

const meets = ({ times, ends }: Steps, later: number): boolean => times[later]! <= ends[later - 1]! + SLACK;

/** What steps are ranked by: a step's score counts twice and each neighbour's once, since a lone one is often chance. */
export function steadied(steps: Steps, scores: Float32Array, step: number): number {
  const beside = [...(meets(steps, step) ? [step - 1] : []), ...(meets(steps, step + 1) ? [step + 1] : [])];
  return beside.reduce((total, own) => total + Math.max(0, scores[own]!), 2 * scores[step]!) / (2 + beside.length);
}

/** The run's next step on one side of `edge`. It passes over one poor step, such as a blur, but over no gap. */
function beyond(steps: Steps, scores: Float32Array, edge: number, side: 1 | -1, least: number): number {
  for (let next = edge + side; Math.abs(next - edge) <= 2 && next >= 0 && next < scores.length; next += side) {
    if (!meets(steps, side > 0 ? next : next + 1)) break;
    if (scores[next]! >= least) return next;
  }
  return edge;
}

function bestIn(steps: Steps, scores: Float32Array, first: number, last: number): Peak {
  const peak = { step: first, first, last, score: -Infinity };
  for (let step = first; step <= last; step++) {
    const score = Math.fround(steadied(steps, scores, step));
    if (score > peak.score) Object.assign(peak, { step, score });
  }
  return peak;
}

/** It widens on both sides in turn, so that most steps meet a better one at once. Ties go to the earlier. */
function peakAt(steps: Steps, scores: Float32Array, step: number): Peak | undefined {
  const score = scores[step]!;
  for (let first = step, last = step; ;) {
    const before = beyond(steps, scores, first, -1, score / 2);
    const after = beyond(steps, scores, last, 1, score / 2);
    if ((before < step && scores[before]! >= score) || scores[after]! > score) return undefined;
    if (before === first && after === last) return bestIn(steps, scores, first, last);
    first = before;
    last = after;
  }
}

/** The moments that score over `floor`, in order of time. No two overlap. */
export function peaksOf(steps: Steps, scores: Float32Array, floor: number): Peak[] {
  const peaks: Peak[] = [];
  for (let step = 0; step < scores.length; step++) {
    const peak = scores[step]! > floor && peakAt(steps, scores, step);
    if (!peak) continue;
    if (peak.score > floor) peaks.push(peak);
    step = peak.last;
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
