import type { Shape } from "@surgkit/core";
import type { Differentiated } from "../tape.js";
import { concatenated, execute, integers, upload, type Value } from "../value.js";

export function reshape(x: Value, shape: Shape): Differentiated {
  return { value: x.reshape(shape), gradients: (upstream) => [() => upstream.reshape(x.shape)] };
}

export function permute(x: Value, axes: readonly number[]): Differentiated {
  const inverse = axes.map((_, axis) => axes.indexOf(axis));
  return { value: x.permute(axes), gradients: (upstream) => [() => upstream.permute(inverse)] };
}

export function broadcastTo(x: Value, shape: Shape): Differentiated {
  return { value: x.broadcastTo(shape), gradients: (upstream) => [() => upstream.sumTo(x.shape)] };
}

export function slice(x: Value, axis: number, start: number, end: number): Differentiated {
  const margins = x.shape.flatMap((size, i) => (i === axis ? [start, size - end] : [0, 0]));
  return {
    value: x.slice(axis, start, end),
    gradients: (upstream) => [() => execute("Pad", [upstream, integers(margins, [x.shape.length, 2])])],
  };
}

export function take(x: Value, axis: number, indices: Int32Array): Differentiated {
  const positions = upload(indices.slice());
  const scatter = (upstream: Value): Value =>
    execute("UnsortedSegmentSum", [upstream.swapAxes(0, axis), positions, integers([x.shape[axis]!], [])]).swapAxes(
      0,
      axis,
    );
  return {
    value: execute("GatherV2", [x, positions, integers([axis], [])]),
    reads: [[positions]],
    gradients: (upstream) => [() => scatter(upstream)],
  };
}

export function concat(parts: readonly Value[], axis: number): Differentiated {
  let total = 0;
  const spans = parts.map(({ shape }) => [total, (total += shape[axis]!)] as const);
  return {
    value: concatenated(parts, axis),
    gradients: (upstream) => spans.map((span) => () => upstream.slice(axis, ...span)),
  };
}

/** A copy of `buffer` with `values` along `axis` from `start`. TensorFlow cannot write into a tensor. */
export function overwritten(buffer: Value, axis: number, start: number, values: Value): Value {
  const first = buffer.shape.map(() => 0).with(axis, start);
  const end = buffer.shape.with(axis, start + values.shape[axis]!);
  const strides = buffer.shape.map(() => 1);
  return execute("TensorStridedSliceUpdate", [buffer, integers(first), integers(end), integers(strides), values]);
}
