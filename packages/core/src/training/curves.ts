// What every model's training report takes from a run's curves.
import type { Curves, StepPoint } from "./job.js";

type Point = { x: number; y: number };

/** One point for each step. A missing value is NaN, which charts leave out. */
export const stepPoints = ({ steps }: Curves, valueOf: (step: StepPoint) => number | undefined): Point[] =>
  steps.map((point) => ({ x: point.step, y: valueOf(point) ?? NaN }));

export const validationPoints = ({ validation }: Curves, metric: string): Point[] =>
  validation.map(({ step, metrics }) => ({ x: step, y: metrics[metric] ?? NaN }));

/** The step at which each stage begins. */
export function stageMarks({ stages }: Curves): { x: number; label: string }[] {
  let passed = 0;
  return stages.map(({ name, steps }) => ({ x: (passed += steps) - steps, label: name }));
}

/** A stage's finished steps, their time, and how much of it was spent waiting for data. */
export function stageTotals(
  { steps }: Curves,
  stage: number,
): { done: StepPoint[]; seconds: number; percentWaiting: number | null } {
  const done = steps.filter((point) => point.stage === stage);
  const total = (key: "seconds" | "waited"): number => done.reduce((sum, point) => sum + point[key], 0);
  const seconds = total("seconds");
  return { done, seconds, percentWaiting: seconds > 0 ? (100 * total("waited")) / seconds : null };
}

export function stoppedNotices({ stages, steps }: Curves): string[] {
  const total = stages.reduce((sum, stage) => sum + stage.steps, 0);
  return steps.length < total ? [`The run stopped. This is its checkpoint of step ${steps.length} of ${total}.`] : [];
}
