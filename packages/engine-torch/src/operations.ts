import type { Activation, Operations, UnaryOperation } from "@surgkit/core/experimental";
import { TYPE_CODES, type Argument, type Handle } from "./addon.js";
import type { Aten, Call } from "./aten.js";

const ONEDNN_LINEAR = "mkldnn::_linear_pointwise";

/** oneDNN's name, scalars and algorithm for an activation that it applies while a product is still in registers. */
const ONEDNN_ACTIVATIONS: Record<Activation | "none", Argument[]> = {
  none: ["none", [], ""],
  gelu: ["gelu", [], "none"],
  geluTanh: ["gelu", [], "tanh"],
  silu: ["swish", [], ""],
};

function unary(call: Call, operation: UnaryOperation, x: Handle): Handle {
  return operation === "geluTanh" ? call("gelu", x, "tanh") : call(operation, x);
}

/** `oneDnnTypes` are the types, by code, whose products this processor runs well through oneDNN. */
export function createOperations(aten: Aten, oneDnnTypes: readonly number[]): Operations<Handle> {
  const { addon, call, device } = aten;
  const hasOneDnn = device === "cpu" && aten.has(ONEDNN_LINEAR);
  const lastSize = (x: Handle): number => addon.shapeOf(x).at(-1)!;

  return {
    unary: (operation, x) => unary(call, operation, x),
    binary: (operation, a, b) => call(operation === "maximum" ? operation : `${operation}.Tensor`, a, b),
    withScalar: (operation, a, b) => call(operation === "maximum" ? "clamp_min" : `${operation}.Scalar`, a, b),
    reduce: (operation, x, axes) =>
      call({ sum: "sum.dim_IntList", mean: "mean.dim", max: "amax" }[operation], x, axes, true),
    argmax: (x, axis) => aten.compose((call) => call("to.dtype", call("argmax", x, axis), TYPE_CODES.int32)),
    softmax: (x, axis) => call("softmax.int", x, axis),
    logSoftmax: (x, axis) => call("log_softmax.int", x, axis),
    matmul: (a, b) => call("matmul", a, b),

    cast: (x, dtype) => call("to.dtype", x, TYPE_CODES[dtype]),
    reshape: (x, shape) => call("reshape", x, shape),
    permute: (x, axes) => call("permute", x, axes),
    broadcastTo: (x, shape) => call("expand", x, shape),
    slice: (x, axis, start, end) => call("slice.Tensor", x, axis, start, end),
    concat: (parts, axis) => call("cat", parts, axis),
    take: (x, axis, indices) =>
      aten.compose((call, own) => call("index_select", x, axis, own(aten.fromHost(indices, [indices.length])))),

    linear(x, weight, bias, activation) {
      const operands = bias === undefined ? [x, weight] : [x, weight, bias];
      const activated = (product: Handle): Handle =>
        activation ? aten.compose((call, own) => unary(call, activation, own(product))) : product;
      const row = addon.multiplyRow(operands);
      if (row !== undefined) return activated(row);
      // With AVX2 alone, oneDNN is a sixth slower than this, and half as fast where it applies a GELU.
      const rows = addon.multiplyInAvx2(operands, activation === "geluTanh");
      if (rows !== undefined) return activation === "geluTanh" ? rows : activated(rows);
      // aten::linear sends float32 to MKL, which is half as fast on AMD processors. oneDNN's has no gradient.
      const inference = !operands.some((operand) => addon.isTracked(operand));
      if (hasOneDnn && inference && oneDnnTypes.includes(addon.typeOf(x)) && ![x, weight].some(isDegenerate)) {
        return aten.compose((call) => {
          const denseBias = bias === undefined ? undefined : call("contiguous", bias);
          const denseWeight = call("contiguous", weight);
          return call(ONEDNN_LINEAR, x, denseWeight, denseBias, ...ONEDNN_ACTIVATIONS[activation ?? "none"]);
        });
      }
      return aten.compose((call) => {
        const product = call("linear", x, weight, bias);
        return activation ? unary(call, activation, product) : product;
      });
    },

    layerNorm: (x, weight, bias, epsilon) => call("layer_norm", x, [lastSize(x)], weight, bias, epsilon),
    // The weight is applied after rounding to the input's type, as Llama and Qwen2 do.
    rmsNorm: (x, weight, epsilon) =>
      aten.compose((call) => call("mul.Tensor", call("rms_norm", x, [lastSize(x)], undefined, epsilon), weight)),

    rotary: (x, cos, sin) =>
      aten.compose((call) => {
        const half = lastSize(cos);
        const [first, second] = [call("slice.Tensor", x, 3, 0, half), call("slice.Tensor", x, 3, half)];
        const rotatedFirst = call("addcmul", call("mul.Tensor", first, cos), second, sin, -1);
        const rotatedSecond = call("addcmul", call("mul.Tensor", second, cos), first, sin);
        return call("cat", [rotatedFirst, rotatedSecond], 3);
      }),

    attention: (query, key, value, causal) =>
      addon.attendInBfloat16([query, key, value], causal) ??
      aten.compose((call) => {
        const [, heads, queries] = addon.shapeOf(query) as [number, number, number];
        const [, keyHeads, keys] = addon.shapeOf(key) as [number, number, number];
        // is_causal aligns to the upper left, which is right only for a square. One query needs no mask at all.
        const square = queries === keys;
        const mask =
          causal && !square && queries > 1
            ? call("tril", call("ones", [queries, keys], TYPE_CODES.bool, undefined, device), keys - queries)
            : undefined;
        // On a GPU, only the kernel for unmasked 16-bit input takes grouped heads; the rest would hold every score.
        const expand =
          device !== "cpu" && heads !== keyHeads && (mask !== undefined || addon.typeOf(query) === TYPE_CODES.float32);
        const [k, v] = [key, value].map((x) =>
          expand ? call("repeat_interleave.self_int", x, heads / keyHeads, 1) : x,
        );
        const grouped = heads !== keyHeads && !expand;
        return call("scaled_dot_product_attention", query, k, v, mask, 0, causal && square, undefined, grouped);
      }),
  };

  /** oneDNN takes neither vectors nor empty tensors. */
  function isDegenerate(x: Handle): boolean {
    const shape = addon.shapeOf(x);
    return shape.length < 2 || shape.includes(0);
  }
}
