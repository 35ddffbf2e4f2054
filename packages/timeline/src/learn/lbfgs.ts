// L-BFGS (Liu and Nocedal, 1989) with a backtracking line search, for smooth convex losses.
import { dot } from "@surgkit/base/internal";

export type Objective = (point: Float64Array) => Promise<{ value: number; gradient: Float64Array }>;

const MEMORY = 10;
const MOST_ITERATIONS = 100;
const MOST_HALVINGS = 12;
/** It stops when an iteration lowers the loss by less than this share. */
const TOLERANCE = 1e-5;

function addScaled(to: Float64Array, other: Float64Array, scale: number): Float64Array {
  for (let i = 0; i < to.length; i++) to[i]! += scale * other[i]!;
  return to;
}

interface Update {
  step: Float64Array;
  change: Float64Array;
  curvature: number;
}

/** The gradient times the inverse Hessian that `history` suggests, which has its latest update first. */
function newtonStep(gradient: Float64Array, history: readonly Update[]): Float64Array {
  const direction = gradient.slice();
  const shares = history.map(({ step, change, curvature }) => {
    const share = dot(step, direction) / curvature;
    addScaled(direction, change, -share);
    return share;
  });
  const [latest] = history;
  const scale = latest
    ? latest.curvature / dot(latest.change, latest.change)
    : 0.1 / Math.sqrt(dot(gradient, gradient));
  addScaled(direction, direction, scale - 1);
  for (const [i, { step, change, curvature }] of [...history.entries()].reverse())
    addScaled(direction, step, shares[i]! - dot(change, direction) / curvature);
  return direction;
}

export async function minimize(objective: Objective, start: Float64Array): Promise<Float64Array> {
  let [point, current] = [start, await objective(start)];
  const history: Update[] = [];
  for (let iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
    const direction = newtonStep(current.gradient, history);
    const slope = dot(direction, current.gradient);
    if (!(slope > 0)) break;
    let [length, next, moved] = [1, current, point];
    for (let halving = 0; halving < MOST_HALVINGS; halving++, length /= 2) {
      next = await objective((moved = addScaled(point.slice(), direction, -length)));
      if (next.value <= current.value - 1e-4 * length * slope) break;
    }
    if (!(next.value < current.value)) break;
    const [step, change] = [
      addScaled(moved.slice(), point, -1),
      addScaled(next.gradient.slice(), current.gradient, -1),
    ];
    const curvature = dot(step, change);
    if (curvature > 0 && history.unshift({ step, change, curvature }) > MEMORY) history.pop();
    const isSettled = iteration > 2 && current.value - next.value < TOLERANCE * current.value;
    [point, current] = [moved, next];
    if (isSettled) break;
  }
  return point;
}
