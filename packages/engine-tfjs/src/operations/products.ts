import type { Activation, Shape } from "@surgkit/core";
import { broadcastShapes, elementCount } from "@surgkit/core/experimental";
import type { Differentiated } from "../tape.js";
import { execute, keepingOnly, type Value } from "../value.js";
import { unary } from "./elementwise.js";

const asRows = (x: Value): Value => x.reshape([elementCount(x.shape.slice(0, -1)), x.shape.at(-1)!]);

/** x: [..., M, N] as [batch, M, N], with its leading axes stretched to `batch`. */
function asBatch(x: Value, batch: Shape): Value {
  const matrix = x.shape.slice(-2);
  return x.broadcastTo([...batch, ...matrix]).reshape([elementCount(batch), ...matrix]);
}

export function matmul(a: Value, b: Value): Differentiated {
  const batch = broadcastShapes("matmul", a.shape.slice(0, -2), b.shape.slice(0, -2));
  // A single matrix on the right needs no copies: the whole batch on the left is its rows.
  const flatten = b.shape.length === 2 ? asRows : (x: Value) => asBatch(x, batch);
  const gradientOf = (x: Value, flat: Value): Value =>
    x.shape.length === 2 && flat.shape.length === 2
      ? flat
      : flat.reshape([...batch, ...x.shape.slice(-2)]).sumTo(x.shape);
  return {
    value: flatten(a)
      .matmul(flatten(b))
      .reshape([...batch, a.shape.at(-2)!, b.shape.at(-1)!]),
    reads: [[b], [a]],
    gradients: (upstream) => [
      () => gradientOf(a, flatten(upstream).matmul(flatten(b), { transposeRight: true })),
      () => gradientOf(b, flatten(a).matmul(flatten(upstream), { transposeLeft: true })),
    ],
  };
}

/** On oneDNN, MatMul is the faster for one row, as in decoding, and BatchMatMulV2 for many. */
function timesTransposed(rows: Value, weight: Value): Value {
  if (rows.shape[0] === 1) return execute("MatMul", [rows, weight], { transpose_b: true });
  return rows.matmul(weight, { transposeRight: true });
}

export function linear(x: Value, weight: Value, bias: Value | undefined, activation?: Activation): Differentiated {
  const affine = keepingOnly(() => {
    const product = timesTransposed(asRows(x), weight);
    return bias ? product.add(bias) : product;
  });
  const activated = activation && unary(activation, affine);
  const activationReads = activated?.reads?.[0] ?? [];
  return {
    value: (activated?.value ?? affine).reshape(x.shape.with(-1, weight.shape[0]!)),
    reads: [[weight, ...activationReads], [x, ...activationReads], activationReads],
    gradients(upstream) {
      const ofAffine = activated ? keepingOnly(activated.gradients(asRows(upstream))[0]!) : asRows(upstream);
      return [
        () => ofAffine.matmul(weight).reshape(x.shape),
        () => ofAffine.matmul(asRows(x), { transposeLeft: true }),
        () => ofAffine.sumTo([weight.shape[0]!]),
      ];
    },
  };
}
