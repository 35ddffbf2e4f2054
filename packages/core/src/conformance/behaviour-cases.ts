// Small whole numbers are exact in every type, so these compare without a tolerance.
import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Engine } from "../engine.js";
import { customGrad, valueAndGrad } from "../gradients.js";
import { runKernel } from "../kernel.js";
import { KvCache } from "../kv-cache.js";
import { concat, linear } from "../operations.js";
import { Parameter } from "../parameter.js";
import { scope } from "../scope.js";
import type { Tensor } from "../tensor.js";
import { loadTensor } from "../weights/safetensors.js";

/** a·b and a + b, with a gradient that is deliberately ten times the true one. */
function productAndSum(left: Tensor, right: Tensor): Tensor[] {
  return customGrad([left, right], ([a, b]) => ({
    outputs: [a!.mul(b!), a!.add(b!)],
    backward: ([product, total]) => [b!, a!].map((other) => product!.mul(other).add(total!).mul(10)),
  }));
}

export const behaviourCases: Record<string, (engine: Engine) => void> = {
  "tensors copy their values in and out"(engine) {
    const values = Float32Array.of(9, 1, 2, 3).subarray(1);
    const x = engine.tensor(values);
    values.fill(0);
    x.toFloat32Array().fill(0);
    assert.deepEqual(x.toArray(), [1, 2, 3]);
    assert.deepEqual(engine.tensor(Int32Array.of(2 ** 31 - 1, -5)).toArray(), [2 ** 31 - 1, -5]);
    assert.deepEqual(engine.tensor([1.75, -1.75]).to("int32").toArray(), [1, -1]);
    assert.deepEqual(engine.full([2], 7).toArray(), [7, 7]);
  },

  "empty tensors pass through"(engine) {
    const none = linear(engine.zeros([0, 3]), engine.zeros([2, 3]));
    assert.deepEqual(concat([none, engine.full([1, 2], 1)]).toArray(), [1, 1]);
    assert.deepEqual(engine.zeros([4, 2]).take(0, []).toArray(), []);
  },

  "argmax takes the first of equal values"(engine) {
    const x = engine.tensor([1, 5, 5, 7, 5, 7], [2, 3]);
    assert.deepEqual(x.argmax().toArray(), [1, 0]);
    assert.deepEqual(x.argmax(0).toArray(), [1, 0, 1]);
  },

  "softmax survives large values"(engine) {
    assert.deepEqual(engine.tensor([1024, 1024, -1024]).softmax().toArray(), [0.5, 0.5, 0]);
  },

  "a view outlives the tensor that it came from"(engine) {
    const view = scope(() => engine.tensor([1, 2, 3, 4], [2, 2]).transpose().slice(0, 1));
    assert.deepEqual(view.toArray(), [2, 4]);
  },

  "gradients add up over uses, stop at detach, and are zero for an unused parameter"(engine) {
    using used = new Parameter(engine.tensor([1, 2]));
    using unused = new Parameter(engine.tensor([5]));
    const loss = (): Tensor => used.value.square().add(used.value.mul(used.value.detach())).to("float32").sum();
    const { value, gradients } = valueAndGrad(loss, [used, unused]);
    assert.deepEqual(
      [value, ...gradients].map((tensor) => tensor.toArray()),
      [[10], [3, 6], [0]],
    );
  },

  "a custom gradient has several outputs, of which some may go unused"(engine) {
    using a = new Parameter(engine.tensor([1, 2]));
    using b = new Parameter(engine.tensor([3, 4]));
    const gradientsOf = (loss: (outputs: Tensor[]) => Tensor): number[][] =>
      valueAndGrad(() => scope(() => loss(productAndSum(a.value, b.value)).sum()), [a, b]).gradients.map((g) =>
        g.toArray(),
      );
    assert.deepEqual(
      gradientsOf(([product, total]) => product!.add(total!.mul(2))),
      [
        [50, 60],
        [30, 40],
      ],
    );
    assert.deepEqual(
      gradientsOf(([, total]) => total!),
      [
        [10, 10],
        [10, 10],
      ],
    );
    assert.deepEqual(productAndSum(a.value, b.value)[0]!.toArray(), [3, 8]);
  },

  "a custom gradient may skip inputs and return whole numbers"(engine) {
    using a = new Parameter(engine.tensor([1, 2]));
    const loss = (): Tensor => {
      const [same, position] = customGrad([engine.tensor([0]), a.value], ([, x]) => ({
        outputs: [x!, x!.argmax()],
        backward: ([upstream]) => [undefined, upstream!.mul(3)],
      }));
      assert.equal(position!.item(), 1);
      return same!.sum();
    };
    assert.deepEqual(valueAndGrad(loss, [a]).gradients[0]!.toArray(), [3, 3]);
  },

  "an error in a custom gradient reaches the caller, and the parameter survives"(engine) {
    using a = new Parameter(engine.tensor([2]));
    const failure = new RangeError("from backward");
    const backward = (): never => {
      throw failure;
    };
    const loss = (): Tensor => customGrad([a.value], ([x]) => ({ outputs: [x!.neg()], backward }))[0]!;
    assert.throws(
      () => valueAndGrad(loss, [a]),
      (error) => error === failure,
    );
    assert.equal(valueAndGrad(() => a.value.square(), [a]).gradients[0]!.item(), 4);
  },

  "a custom gradient refuses a weight that it captured"(engine) {
    using a = new Parameter(engine.tensor([2]));
    const loss = (): Tensor =>
      customGrad([engine.tensor([1])], ([x]) => ({ outputs: [x!.mul(a.value)], backward: (g) => g }))[0]!;
    assert.throws(() => valueAndGrad(loss, [a]), /Pass it as one of the inputs/);
  },

  "a KV cache returns everything so far, and leaves earlier results alone"(engine) {
    using cache = new KvCache(3);
    const first = cache.append(engine.tensor([1, 2, 3, 4], [1, 2, 2, 1]), engine.zeros([1, 2, 2, 1]));
    const last = engine.tensor([5, 6], [1, 2, 1, 1]);
    const second = cache.append(last, last);
    assert.deepEqual(second.keys.toArray(), [1, 2, 5, 3, 4, 6]);
    assert.deepEqual(second.values.toArray(), [0, 0, 5, 0, 0, 6]);
    assert.deepEqual(first.keys.toArray(), [1, 2, 3, 4]);
    assert.throws(() => cache.append(last, last), { code: "CONTEXT_EXCEEDED" });
  },

  "stored weights load in each type and at any offset"(engine) {
    const folder = mkdtempSync(join(tmpdir(), "surgkit-conformance-"));
    // 1.5, -2 and 2^-24, which is float16's smallest subnormal.
    const encodings = { F32: "0000c03f000000c000008033", F16: "003e00c00100", BF16: "c03f00c08033" };
    try {
      for (const [type, hex] of Object.entries(encodings)) {
        for (const offset of [8, 4099]) {
          const path = join(folder, `${type}-${offset}`);
          writeFileSync(path, Buffer.concat([Buffer.alloc(offset), Buffer.from(hex, "hex")]));
          const loaded = loadTensor(engine, { path, offset, bytes: hex.length / 2, shape: [3], type });
          assert.deepEqual(loaded.toArray(), [1.5, -2, 2 ** -24]);
          assert.throws(() => loadTensor(engine, { path, offset, bytes: hex.length, shape: [6], type }), /ends before/);
        }
      }
    } finally {
      rmSync(folder, { recursive: true });
    }
  },

  "a kernel's error reaches the caller"(engine) {
    const failure = new RangeError("from a kernel");
    const kernel = (): never => {
      throw failure;
    };
    const tensors = { inputs: [engine.zeros([2])], outputs: [{ shape: [2], dtype: "int32" as const }] };
    assert.throws(
      () => runKernel(tensors, kernel),
      (error) => error === failure,
    );
  },

  "a tensor too large for memory is an error"(engine) {
    assert.throws(() => engine.zeros([2 ** 24, 2 ** 24]), { code: "OUT_OF_MEMORY" });
  },
};
