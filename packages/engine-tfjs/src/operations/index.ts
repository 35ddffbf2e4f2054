import type { Operations } from "@surgkit/core/experimental";
import { apply, untracked, type Handle } from "../tape.js";
import { execute, integers, TYPE_CODES } from "../value.js";
import { attention } from "./attention.js";
import { binary, unary, withScalar } from "./elementwise.js";
import { layerNorm, rmsNorm } from "./norms.js";
import { linear, matmul } from "./products.js";
import { logSoftmax, reduce, softmax } from "./reductions.js";
import { rotary } from "./rotary.js";
import { broadcastTo, concat, permute, reshape, slice, take } from "./shapes.js";

/** Joins each definition, which works on values, to the tape, which works on handles. */
export const operations: Operations<Handle> = {
  unary: (operation, x) => apply([x], (x) => unary(operation, x)),
  binary: (operation, a, b) => apply([a, b], (a, b) => binary(operation, a, b)),
  withScalar: (operation, a, b) => apply([a], (a) => withScalar(operation, a, b)),
  reduce: (operation, x, axes) => apply([x], (x) => reduce(operation, x, axes)),
  argmax: ({ value }, axis) =>
    untracked(() => execute("ArgMax", [value, integers([axis], [])], { output_type: { type: TYPE_CODES.int32 } })),
  softmax: (x, axis) => apply([x], (x) => softmax(x, axis)),
  logSoftmax: (x, axis) => apply([x], (x) => logSoftmax(x, axis)),
  matmul: (a, b) => apply([a, b], matmul),

  // With one float type, every cast is to or from whole numbers.
  cast: ({ value }, dtype) => untracked(() => value.cast(dtype)),
  reshape: (x, shape) => apply([x], (x) => reshape(x, shape)),
  permute: (x, axes) => apply([x], (x) => permute(x, axes)),
  broadcastTo: (x, shape) => apply([x], (x) => broadcastTo(x, shape)),
  slice: (x, axis, start, end) => apply([x], (x) => slice(x, axis, start, end)),
  take: (x, axis, indices) => apply([x], (x) => take(x, axis, indices)),
  concat: (parts, axis) => apply(parts, (...parts) => concat(parts, axis)),

  linear: (x, weight, bias, activation) =>
    apply(bias ? [x, weight, bias] : [x, weight], (x, weight) => linear(x, weight, bias?.value, activation)),
  layerNorm: (x, weight, bias, epsilon) =>
    apply([x, weight, bias], (x, weight, bias) => layerNorm(x, weight, bias, epsilon)),
  rmsNorm: (x, weight, epsilon) => apply([x, weight], (x, weight) => rmsNorm(x, weight, epsilon)),
  rotary: (x, cos, sin) => apply([x, cos, sin], rotary),
  attention: (query, key, value, causal) =>
    apply([query, key, value], (query, key, value) => attention(query, key, value, causal)),
};
