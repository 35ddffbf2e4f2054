import type { Edges } from "./edges.js";

/** The first and last column and row. */
export interface Bounds {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

/** One side of a pen stroke, or of anything else that is more upright than flat. */
export interface Stroke extends Bounds {
  /** Its largest step, which is negative from light to dark. */
  step: number;
}

/** A stroke ends where its step changes by this factor, so that it does not run on into the tissue behind it. */
const FADING = 2.5;
const FEWEST_ROWS = 3;

/** Follows the crests of the edges downwards. A step below `faintest` is no edge. */
export function traceStrokes({ width, height, steps }: Edges, faintest: number): Stroke[] {
  const strokes: Stroke[] = [];
  /** By column, the stroke that last passed through it, and in which row. */
  const [passing, passedAt] = [new Array<Stroke | undefined>(width).fill(undefined), new Int32Array(width).fill(-2)];
  const continues = (column: number, y: number, step: number): Stroke | undefined => {
    const stroke = passedAt[column] === y - 1 ? passing[column] : undefined;
    if (stroke?.bottom !== y - 1) return undefined;
    const ratio = step / stroke.step;
    return ratio > 1 / FADING && ratio < FADING ? stroke : undefined;
  };
  for (let y = 0; y < height; y++) {
    for (let x = 1, at = y * width + 1; x < width - 1; x++, at++) {
      const step = steps[at]!;
      if (step < faintest && step > -faintest) continue;
      const sign = Math.sign(step);
      if (sign * (step - steps[at - 1]!) <= 0 || sign * (step - steps[at + 1]!) < 0) continue;
      let stroke = continues(x, y, step) ?? continues(x - 1, y, step) ?? continues(x + 1, y, step);
      if (stroke) {
        stroke.bottom = y;
        stroke.left = Math.min(stroke.left, x);
        stroke.right = Math.max(stroke.right, x);
        if (step / stroke.step > 1) stroke.step = step;
        if (y - stroke.top + 1 === FEWEST_ROWS) strokes.push(stroke);
      } else stroke = { left: x, right: x, top: y, bottom: y, step };
      passing[x] = stroke;
      passedAt[x] = y;
    }
  }
  return strokes;
}
