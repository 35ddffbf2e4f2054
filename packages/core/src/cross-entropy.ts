import { checkInteger } from "@surgkit/base/internal";
import { linear } from "./operations.js";
import { checkpoint } from "./recompute.js";
import { scope } from "./scope.js";
import { expectShape } from "./shape.js";
import type { Tensor } from "./tensor.js";

/** 64 MB in float32: 110 tokens of Qwen2's vocabulary. */
const LOGITS_PER_CHUNK = 2 ** 24;

/** The sum over rows of -log softmax(logits)[target], in float32, for logits: [rows, classes]. */
export function crossEntropy(logits: Tensor, targets: readonly number[]): Tensor {
  const classes = logits.shape.at(-1) ?? 0;
  expectShape("crossEntropy", "logits", logits.shape, [targets.length, classes]);
  for (const target of targets) checkInteger("crossEntropy: a target", target, 0, classes - 1);
  const positions = targets.map((target, row) => row * classes + target);
  return scope(() => logits.to("float32").logSoftmax().reshape([-1]).take(0, positions).sum().neg());
}

/**
 * `crossEntropy(linear(x, weight), targets)`, for x: [rows, width] and weight: [classes, width]. It never holds more
 * than `logitsPerChunk` logits, in either pass: beyond that many, each chunk of rows is computed twice.
 */
export function linearCrossEntropy(
  x: Tensor,
  weight: Tensor,
  targets: readonly number[],
  { logitsPerChunk = LOGITS_PER_CHUNK } = {},
): Tensor {
  expectShape("linearCrossEntropy", "x", x.shape, [targets.length, weight.shape.at(-1) ?? 0]);
  const rows = Math.max(1, Math.floor(logitsPerChunk / weight.shape[0]!));
  return scope(() => {
    if (targets.length <= rows) return crossEntropy(linear(x, weight), targets);
    let total = x.engine.zeros([], "float32");
    for (let start = 0; start < targets.length; start += rows) {
      const chunk = targets.slice(start, start + rows);
      const inputs = [x.slice(0, start, start + chunk.length), weight];
      total = total.add(checkpoint(([part, head]) => crossEntropy(linear(part!, head!), chunk), inputs));
    }
    return total;
  });
}
