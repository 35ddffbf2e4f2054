// From the verdicts on single frames to spans that should go.
import type { TaskOptions } from "@surgkit/base";
import type { Indexer, TrackPlan } from "@surgkit/features/internal";
import type { Span } from "@surgkit/video";
import { roundToMicroseconds } from "@surgkit/video/internal";
import type { Detector } from "./detector.js";

/** Seconds on each side. What was judged lies up to a step apart, so the margin is never less than one. */
const MARGIN = 1;
/** A moment that looks inside the body, between two that do not, is in doubt. */
const LEAST_KEPT = 2;

/** Whether each step of a track is outside the body. It indexes what the store lacks. */
export async function judgeSteps(
  indexer: Indexer,
  plan: TrackPlan,
  detector: Detector,
  task: TaskOptions & { onStep?: (step: number) => void },
): Promise<boolean[]> {
  const verdicts: boolean[] = [];
  for (const block of await indexer.blocksOf(plan, task)) {
    let step = block.start;
    const table = await indexer.fill(block, { ...task, onStep: () => task.onStep?.(++step) });
    for (let row = 0; row < table.rows; row++)
      verdicts.push(isOutside(detector, new Float32Array(new Uint8Array(table.vector(row)).buffer)));
  }
  return verdicts;
}

/** A score that is no number is in doubt. */
export const isOutside = (detector: Detector, vector: Float32Array): boolean => !(detector.score(vector) <= 0);

/** `flagged` are the stretches that frames from outside the body stand for. */
export function withMargins(flagged: readonly Span[], duration: number, every = 1): Span[] {
  const [margin, spans]: [number, Span[]] = [Math.max(MARGIN, every), []];
  for (const own of flagged.toSorted((a, b) => a.from - b.from)) {
    const [from, to] = [Math.max(0, own.from - margin), Math.min(duration, own.to + margin)].map(roundToMicroseconds);
    const last = spans.at(-1);
    if (last && from! - last.to < LEAST_KEPT) last.to = Math.max(last.to, to!);
    else spans.push({ from: from!, to: to! });
  }
  return spans;
}

/** What seems to be from outside the body, by the steps of a track alone. */
export async function suggestOutside(
  indexer: Indexer,
  plan: TrackPlan,
  detector: Detector,
  task: TaskOptions,
): Promise<Span[]> {
  const verdicts = await judgeSteps(indexer, plan, detector, task);
  const flagged = verdicts.flatMap((is, step) => (is ? { from: plan.times[step]!, to: plan.ends[step]! } : []));
  return withMargins(flagged, plan.recording.duration, indexer.every);
}
