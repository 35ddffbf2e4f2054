import { elementCount, type Reduction } from "@surgkit/core/experimental";
import type { Differentiated } from "../tape.js";
import type { Value } from "../value.js";

function max(x: Value, axes: readonly number[]): Differentiated {
  const value = x.reduce("Max", axes);
  const gradient = (upstream: Value): Value => {
    // Equal maxima share the gradient, as in PyTorch.
    const winners = x.compare("Equal", value);
    return winners.mul(upstream.div(winners.reduce("Sum", axes)));
  };
  return { value, reads: [[x, value]], gradients: (upstream) => [() => gradient(upstream)] };
}

export function reduce(operation: Reduction, x: Value, axes: readonly number[]): Differentiated {
  if (operation === "max") return max(x, axes);
  const divisor = operation === "mean" ? elementCount(axes.map((axis) => x.shape[axis]!)) : 1;
  return {
    value: x.reduce(operation === "mean" ? "Mean" : "Sum", axes),
    gradients: (upstream) => [() => upstream.div(divisor).broadcastTo(x.shape)],
  };
}

/** TensorFlow normalises only the last axis. */
function alongAxis(operation: "Softmax" | "LogSoftmax", x: Value, axis: number): Value {
  const last = x.shape.length - 1;
  return x.swapAxes(axis, last).map(operation).swapAxes(axis, last);
}

export function softmaxGradient(probabilities: Value, upstream: Value, axis: number): Value {
  return probabilities.mul(upstream.sub(probabilities.mul(upstream).reduce("Sum", [axis])));
}

export function softmax(x: Value, axis: number): Differentiated {
  const value = alongAxis("Softmax", x, axis);
  return { value, reads: [[value]], gradients: (upstream) => [() => softmaxGradient(value, upstream, axis)] };
}

export function logSoftmax(x: Value, axis: number): Differentiated {
  const value = alongAxis("LogSoftmax", x, axis);
  return {
    value,
    reads: [[value]],
    gradients: (upstream) => [() => upstream.sub(value.map("Exp").mul(upstream.reduce("Sum", [axis])))],
  };
}
