import type { Smoothing } from "@surgkit/timeline/format";
import type { Span } from "@surgkit/video";

/** Averages each step's scores with those of the steps that start within `seconds`: around it or, if `causal`, before it. */
export function smooth(
  spans: readonly Span[],
  scores: readonly number[][],
  seconds: number,
  causal: boolean,
): { scores: number[][]; smoothing: Smoothing } {
  if (seconds === 0) return { scores: [...scores], smoothing: { seconds, lookedAhead: false } };
  const [back, ahead] = causal ? [seconds, 0] : [seconds / 2, seconds / 2];
  // Running totals, so that a long average costs no more than a short one.
  const totals = [scores[0]!.map(() => 0)];
  for (const own of scores) totals.push(totals.at(-1)!.map((total, i) => total + own[i]!));
  let [first, end, lookedAhead] = [0, 0, false];
  const smoothed = spans.map(({ from }, step) => {
    while (spans[first]!.from < from - back) first++;
    while (end < spans.length && spans[end]!.from <= from + ahead) end++;
    lookedAhead ||= end > step + 1;
    return totals[end]!.map((total, i) => (total - totals[first]![i]!) / (end - first));
  });
  return { scores: smoothed, smoothing: { seconds, lookedAhead } };
}
