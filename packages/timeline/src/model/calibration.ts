// Temperature scaling (Guo et al., 2017) with one more number, fitted on held-out operations.
import { z } from "zod";

/** Log-probabilities are multiplied by `slope`. `offset` is then a share that is spread evenly, or else is added to each logit. */
export const calibrationSchema = z.object({ slope: z.number().positive(), offset: z.number() });
export type Calibration = z.infer<typeof calibrationSchema>;

/** A probability below this says no more than one at it. */
export const LEAST_PROBABILITY = 1e-6;

interface Shape {
  classes: number;
  multiLabel: boolean;
}

/** Of [steps, classes]. It keeps the order of one step's classes, and of one class's steps where several may hold. */
export function calibrate(probabilities: Float32Array, { classes, multiLabel }: Shape, by: Calibration): Float32Array {
  const { slope, offset } = by;
  if (multiLabel) {
    const odds = (p: number): number => (p + LEAST_PROBABILITY) / (Math.max(0, 1 - p) + LEAST_PROBABILITY);
    return probabilities.map((p) => 1 / (1 + Math.exp(-slope * Math.log(odds(p)) - offset)));
  }
  const powers = probabilities.map((p) => (p + LEAST_PROBABILITY) ** slope);
  for (let start = 0; start < powers.length; start += classes) {
    let total = 0;
    for (let i = start; i < start + classes; i++) total += powers[i]!;
    for (let i = start; i < start + classes; i++) powers[i] = ((1 - offset) * powers[i]!) / total + offset / classes;
  }
  return powers;
}

function logLoss(probabilities: Float32Array, targets: Float32Array, multiLabel: boolean): number {
  let loss = 0;
  for (let i = 0; i < targets.length; i++) {
    if (targets[i]) loss -= Math.log(probabilities[i]! + LEAST_PROBABILITY);
    else if (multiLabel) loss -= Math.log(1 - probabilities[i]! + LEAST_PROBABILITY);
  }
  return loss;
}

/** Golden-section search. */
function lowestBetween(low: number, high: number, loss: (value: number) => number): number {
  const inner = (near: number, far: number): [number, number] => {
    const value = near + 0.382 * (far - near);
    return [value, loss(value)];
  };
  let [left, right] = [inner(low, high), inner(high, low)];
  for (let round = 0; round < 10; round++) {
    if (left[1] < right[1]) [right, left] = [left, inner(low, (high = right[0]))];
    else [left, right] = [right, inner(high, (low = left[0]))];
  }
  return (low + high) / 2;
}

/** The calibration with the least log loss on these rows, and that loss. */
export function fitCalibration(
  probabilities: Float32Array,
  targets: Float32Array,
  shape: Shape,
): { calibration: Calibration; loss: number } {
  const loss = (by: Calibration): number => logLoss(calibrate(probabilities, shape, by), targets, shape.multiLabel);
  let [slope, offset] = [1, shape.multiLabel ? 0 : 0.01];
  for (let round = 0; round < 3; round++) {
    slope = Math.exp(lowestBetween(Math.log(0.05), Math.log(4), (log) => loss({ slope: Math.exp(log), offset })));
    offset = shape.multiLabel
      ? lowestBetween(-3, 3, (own) => loss({ slope, offset: own }))
      : Math.exp(lowestBetween(Math.log(1e-3), Math.log(0.9), (log) => loss({ slope, offset: Math.exp(log) })));
  }
  return { calibration: { slope, offset }, loss: loss({ slope, offset }) };
}
