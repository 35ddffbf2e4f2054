import assert from "node:assert/strict";
import { randomNormal } from "@surgkit/base/internal";
import type { NdArray, TempInputs } from "../../src/index.js";

export type FloatType = "float32" | "bfloat16";
export type Elements = Float32Array | Uint16Array;
export const FLOAT_TYPES: FloatType[] = ["float32", "bfloat16"];

/** Drops the low bits, which is exact for the fixtures' inputs. */
export function narrow(values: Float32Array, dtype: FloatType): Elements {
  if (dtype === "float32") return values.slice();
  return Uint16Array.from(new Uint32Array(values.slice().buffer), (bits) => bits >>> 16);
}

export function narrowArray({ data, shape }: NdArray, dtype: FloatType): NdArray<Elements> {
  return { data: narrow(data, dtype), shape };
}

export function widen(values: Elements): Float32Array {
  return values instanceof Float32Array
    ? values
    : new Float32Array(Uint32Array.from(values, (bits) => bits << 16).buffer);
}

export function randomArray(shape: readonly number[], seed: number, dtype: FloatType = "float32"): NdArray<Elements> {
  const count = shape.reduce((product, size) => product * size, 1);
  return { data: narrow(randomNormal({ seed, purpose: "test values" }, count), dtype), shape };
}

export function randomInputs(shape: readonly number[], dtype: FloatType = "float32", seed = 0): TempInputs<Elements> {
  const width = shape.at(-1)!;
  const [grid, frame] = [randomArray([width], seed + 2, dtype).data, randomArray([width], seed + 3, dtype).data];
  return {
    visual: randomArray(shape, seed, dtype),
    text: randomArray([3, width], seed + 1, dtype),
    separators: { grid, frame },
  };
}

/** The error allowed: a share of each expected value, plus a share of the largest, plus a constant. */
export interface Tolerance {
  ofValue: number;
  ofLargest: number;
  absolute: number;
}

export const TOLERANCE = {
  float32: { ofValue: 0, ofLargest: 1e-5, absolute: 1e-6 },
  /** float32 arithmetic, rounded once to the nearest bfloat16. */
  bfloat16: { ofValue: 2 ** -8, ofLargest: 1e-5, absolute: 1e-6 },
  /** Two such results, which the engine adds and rounds again. */
  bfloat16Sum: { ofValue: 2 ** -8, ofLargest: 2 ** -7, absolute: 1e-6 },
} satisfies Record<string, Tolerance>;

type Values = NdArray<Elements> | Elements;
const asArray = (values: Values): NdArray<Elements> =>
  "shape" in values ? values : { data: values, shape: [values.length] };

/** The tolerance follows the type of `actual` unless one is given. */
export function assertClose(what: string, actual: Values, expected: Values, tolerance?: Tolerance): void {
  const [found, wanted] = [asArray(actual), asArray(expected)];
  assert.deepEqual(found.shape, wanted.shape, `${what}: shape`);
  const { ofValue, ofLargest, absolute } =
    tolerance ?? TOLERANCE[found.data instanceof Uint16Array ? "bfloat16" : "float32"];
  const [values, targets] = [widen(found.data), widen(wanted.data)];
  const floor = absolute + ofLargest * targets.reduce((largest, value) => Math.max(largest, Math.abs(value)), 0);
  // Written so that NaN fails.
  const isWrong = (i: number): boolean =>
    !(Math.abs(values[i]! - targets[i]!) <= floor + ofValue * Math.abs(targets[i]!));
  const wrong = [...targets.keys()].filter(isWrong);
  const [first] = wrong;
  if (first === undefined) return;
  assert.fail(
    `${what}: ${wrong.length} of ${targets.length} differ; at ${first}, ${values[first]!} should be ${targets[first]!}`,
  );
}
