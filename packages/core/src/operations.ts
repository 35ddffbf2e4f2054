import { invalidArgument } from "@surgkit/base/internal";
import type { Activation } from "./backend.js";
import { expectShape, formatShape, resolveAxis } from "./shape.js";
import { checkAlike, floatOperations, type Tensor } from "./tensor.js";

function expectRank(operation: string, name: string, tensor: Tensor, axes: readonly string[]): void {
  if (tensor.shape.length === axes.length) return;
  throw invalidArgument(`${operation}: ${name} must be [${axes.join(", ")}], not ${formatShape(tensor.shape)}.`);
}

function lastSize(operation: string, x: Tensor): number {
  return x.shape[resolveAxis(operation, -1, x.shape)]!;
}

export function concat(parts: readonly Tensor[], axis = 0): Tensor {
  const [first] = parts;
  if (!first) throw invalidArgument("concat: needs at least one tensor.");
  checkAlike("concat", first, parts);
  const along = resolveAxis("concat", axis, first.shape);
  let total = 0;
  for (const { shape } of parts) {
    expectShape("concat", "each part", shape, first.shape.with(along, shape[along] ?? 0));
    total += shape[along]!;
  }
  const handles = parts.map((part) => part.handle);
  return first.derive(first.engine.backend.operations.concat(handles, along), first.shape.with(along, total));
}

/** `activation(x · weightᵀ + bias)`, for x: [..., in], weight: [out, in] and bias: [out]. */
export function linear(x: Tensor, weight: Tensor, options: { bias?: Tensor; activation?: Activation } = {}): Tensor {
  const { bias, activation } = options;
  expectRank("linear", "weight", weight, ["out", "in"]);
  const outputs = weight.shape[0]!;
  expectShape("linear", "weight", weight.shape, [outputs, lastSize("linear", x)]);
  if (bias) expectShape("linear", "bias", bias.shape, [outputs]);
  const operations = floatOperations("linear", x, weight, bias ?? weight);
  return x.derive(operations.linear(x.handle, weight.handle, bias?.handle, activation), x.shape.with(-1, outputs));
}

/** Over the last axis. */
export function layerNorm(x: Tensor, weight: Tensor, bias: Tensor, epsilon: number): Tensor {
  expectShape("layerNorm", "weight", weight.shape, [lastSize("layerNorm", x)]);
  expectShape("layerNorm", "bias", bias.shape, weight.shape);
  return x.derive(
    floatOperations("layerNorm", x, weight, bias).layerNorm(x.handle, weight.handle, bias.handle, epsilon),
  );
}

/** Over the last axis, accumulated in float32. */
export function rmsNorm(x: Tensor, weight: Tensor, epsilon: number): Tensor {
  expectShape("rmsNorm", "weight", weight.shape, [lastSize("rmsNorm", x)]);
  return x.derive(floatOperations("rmsNorm", x, weight).rmsNorm(x.handle, weight.handle, epsilon));
}

/** Rotates each pair (i, i + width / 2) of x: [batch, heads, tokens, width]. cos and sin: [tokens, width / 2]. */
export function rotary(x: Tensor, cos: Tensor, sin: Tensor): Tensor {
  expectRank("rotary", "x", x, ["batch", "heads", "tokens", "width"]);
  expectShape("rotary", "cos", cos.shape, [x.shape[2]!, x.shape[3]! / 2]);
  expectShape("rotary", "sin", sin.shape, cos.shape);
  return x.derive(floatOperations("rotary", x, cos, sin).rotary(x.handle, cos.handle, sin.handle));
}

/**
 * Scaled dot-product attention on [batch, heads, tokens, width]. Neighbouring query heads may share a key head.
 * With `causal`, the last query sees every key, as a KV cache needs.
 */
export function attention(query: Tensor, key: Tensor, value: Tensor, { causal = false } = {}): Tensor {
  expectRank("attention", "query", query, ["batch", "heads", "tokens", "width"]);
  expectRank("attention", "key", key, ["batch", "heads", "tokens", "width"]);
  const [batch, heads, queries, width] = query.shape as [number, number, number, number];
  const [, keyHeads, keys] = key.shape as [number, number, number, number];
  expectShape("attention", "key", key.shape, [batch, keyHeads, keys, width]);
  expectShape("attention", "value", value.shape, key.shape);
  if (heads % keyHeads !== 0) throw invalidArgument(`attention: ${heads} heads cannot share ${keyHeads} key heads.`);
  if (keys === 0 || (causal && queries > keys)) {
    throw invalidArgument(`attention: ${keys} keys leave some of the ${queries} queries nothing to see.`);
  }
  const operations = floatOperations("attention", query, key, value);
  return query.derive(operations.attention(query.handle, key.handle, value.handle, causal));
}
