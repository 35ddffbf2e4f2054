// Each operation's definition in plain loops over doubles, which shares no code with any engine.
import type { Activation } from "../backend.js";
import { elementCount, type Shape } from "../shape.js";

/** Row-major values. */
export class Grid {
  constructor(
    readonly shape: Shape,
    readonly values: readonly number[],
  ) {}

  static from(shape: Shape, valueAt: (index: number[]) => number): Grid {
    const values = Array.from({ length: elementCount(shape) }, (_, flat) =>
      valueAt(shape.map((size, axis) => Math.floor(flat / elementCount(shape.slice(axis + 1))) % size)),
    );
    return new Grid(shape, values);
  }

  /** Broadcasts: extra leading positions are ignored, as are those on an axis of size 1. */
  at(index: readonly number[]): number {
    const lead = index.length - this.shape.length;
    return this.values[this.shape.reduce((flat, size, axis) => flat * size + (size > 1 ? index[lead + axis]! : 0), 0)]!;
  }

  /** The values along `axis` through `index`. */
  line(index: readonly number[], axis: number): number[] {
    return Array.from({ length: this.shape.at(axis)! }, (_, position) => this.at(index.with(axis, position)));
  }

  map(transform: (value: number) => number): Grid {
    return new Grid(this.shape, this.values.map(transform));
  }
}

export const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
export const mean = (values: readonly number[]): number => sum(values) / values.length;
export const dot = (a: readonly number[], b: readonly number[]): number => sum(a.map((value, i) => value * b[i]!));
export const sigmoid = (x: number): number => 1 / (1 + Math.exp(-x));

export function softmax(values: readonly number[]): number[] {
  const total = sum(values.map(Math.exp));
  return values.map((value) => Math.exp(value) / total);
}

/** By the series whose terms all have one sign (Abramowitz and Stegun, 7.1.6). */
function erf(x: number): number {
  let [term, total] = [x, x];
  for (let n = 1; Math.abs(term) > 1e-17 * Math.abs(total); n++) total += term *= (2 * x * x) / (2 * n + 1);
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * total;
}

export const activations: Record<Activation, (x: number) => number> = {
  gelu: (x) => (x / 2) * (1 + erf(x / Math.SQRT2)),
  geluTanh: (x) => (x / 2) * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3))),
  silu: (x) => x * sigmoid(x),
};

export function linear(x: Grid, weight: Grid, bias?: Grid): Grid {
  return Grid.from(
    x.shape.with(-1, weight.shape[0]!),
    (index) => dot(x.line(index, -1), weight.line([index.at(-1)!, 0], 1)) + (bias?.at(index) ?? 0),
  );
}

export function layerNorm(x: Grid, weight: Grid, bias: Grid, epsilon: number): Grid {
  return Grid.from(x.shape, (index) => {
    const row = x.line(index, -1);
    const centre = mean(row);
    const variance = mean(row.map((value) => (value - centre) ** 2));
    return ((x.at(index) - centre) / Math.sqrt(variance + epsilon)) * weight.at(index) + bias.at(index);
  });
}

export function rmsNorm(x: Grid, weight: Grid, epsilon: number): Grid {
  return Grid.from(x.shape, (index) => {
    const meanSquare = mean(x.line(index, -1).map((value) => value ** 2));
    return (x.at(index) / Math.sqrt(meanSquare + epsilon)) * weight.at(index);
  });
}

export function rotary(x: Grid, cos: Grid, sin: Grid): Grid {
  const half = cos.shape[1]!;
  return Grid.from(x.shape, (index) => {
    const column = index[3]!;
    const partner = column < half ? -x.at(index.with(3, column + half)) : x.at(index.with(3, column - half));
    const angle = [index[2]!, column % half];
    return x.at(index) * cos.at(angle) + partner * sin.at(angle);
  });
}

export function attention(query: Grid, key: Grid, value: Grid, causal: boolean): Grid {
  const [, heads, queries, width] = query.shape as [number, number, number, number];
  const [, keyHeads, keys] = key.shape as [number, number, number, number];
  return Grid.from(query.shape, (index) => {
    const shared = index.with(1, Math.floor(index[1]! / (heads / keyHeads)));
    const visible = causal ? keys - queries + index[2]! + 1 : keys;
    const scores = Array.from(
      { length: visible },
      (_, position) => dot(query.line(index, 3), key.line(shared.with(2, position), 3)) / Math.sqrt(width),
    );
    return dot(softmax(scores), value.line(shared, 2));
  });
}
