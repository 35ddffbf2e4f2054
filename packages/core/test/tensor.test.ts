import { setImmediate as nextTurn } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import {
  attention,
  concat,
  customGrad,
  KvCache,
  linear,
  Linear,
  Parameter,
  ParameterSet,
  scope,
  valueAndGrad,
} from "@surgkit/core";
import { createEngine, setup } from "@surgkit/engine-torch";
import fc from "fast-check";
import { describe, expect, test } from "vitest";

await setup();
const fresh = () => createEngine({ dtype: "float32" });

describe("ownership", () => {
  test("a scope frees all but what it returns, however that is wrapped", async () => {
    const engine = await fresh();
    const result = scope(() => {
      const x = engine.tensor([1, 2]);
      const cycle = { list: [x.add(1)], map: new Map([["key", x.add(2)]]) };
      return Object.assign(cycle, { cycle });
    });
    expect(engine.memory().tensors).toBe(2);
    expect([result.list[0].toArray(), result.map.get("key").toArray()]).toEqual([
      [2, 3],
      [3, 4],
    ]);
  });

  test("a scope frees on a throw, and hands its result to the scope around it", async () => {
    const engine = await fresh();
    const failing = () =>
      scope(() => {
        scope(() => engine.zeros([2]).add(1));
        throw new Error("stop");
      });
    expect(failing).toThrow("stop");
    expect(engine.memory().tensors).toBe(0);
  });

  test("a scope never takes a tensor that it did not make", async () => {
    using outer = (await fresh()).tensor([1]);
    scope(() => void scope(() => outer));
    expect(outer.item()).toBe(1);
  });

  test("an asynchronous scope is refused", () => {
    expect(() => scope(async () => 1)).toThrow("must be synchronous");
  });

  test("use after disposal throws, and disposing twice does not", async () => {
    const engine = await fresh();
    const x = engine.tensor([1]);
    x.dispose();
    x.dispose();
    expect(engine.memory().tensors).toBe(0);
    expect(() => x.add(1)).toThrow(expect.objectContaining({ code: "DISPOSED" }));
  });

  test("parameters and caches outlive the scope that filled them", async () => {
    const engine = await fresh();
    const cache = new KvCache(2);
    const parameter = scope(() => {
      cache.append(engine.zeros([1, 1, 1, 1]), engine.zeros([1, 1, 1, 1]));
      return new Parameter(engine.tensor([4]));
    });
    expect([parameter.value.item(), engine.memory().tensors]).toEqual([4, 3]);
    parameter.dispose();
    cache.dispose();
    expect(engine.memory().tensors).toBe(0);
  });

  test("the garbage collector frees a forgotten tensor", async () => {
    const engine = await fresh();
    (() => void engine.zeros([8]))();
    setFlagsFromString("--expose-gc");
    await nextTurn();
    runInNewContext("gc")();
    await expect.poll(() => engine.memory().tensors).toBe(0);
  });
});

test.each([
  [(e) => e.tensor([1, 2, 3], [2, 2]), "3 values do not fill shape [2, 2]"],
  [(e) => e.zeros([2, -1]), "[2, -1] is not a shape"],
  [(e) => e.zeros([2]).to("float64"), "float32, bfloat16"],
  [(e) => e.zeros([2, 3]).add(e.zeros([2])), "[2, 3] and [2] do not broadcast"],
  [(e) => e.zeros([2]).mul(e.zeros([2], "bfloat16")), "cannot mix float32 and bfloat16"],
  [(e) => e.zeros([2], "int32").exp(), "needs floating-point values"],
  [(e, other) => e.zeros([2]).add(other.zeros([2])), "different engines"],
  [(e) => e.zeros([2, 3]).reshape([4, -1]), "[2, 3] cannot become [4, -1]"],
  [(e) => e.zeros([2, 3]).reshape([-1, -1]), "cannot become"],
  [(e) => e.zeros([2, 3]).sum(2), "has no axis 2"],
  [(e) => e.zeros([2, 3]).permute([0, 0]), "each axis"],
  [(e) => e.zeros([3]).slice(0, 1, 4), "from 0 to 3, not 4"],
  [(e) => e.zeros([3]).take(0, [3]), "from 0 to 2, not 3"],
  [(e) => e.zeros([3]).item(), "needs one element"],
  [(e) => concat([e.zeros([1, 2]), e.zeros([1, 3])]), "[1, 2], not [1, 3]"],
  [(e) => linear(e.zeros([1, 2]), e.zeros([2, 3])), "weight must have shape [2, 2], not [2, 3]"],
  [(e) => attention(e.zeros([1, 3, 1, 2]), e.zeros([1, 2, 1, 2]), e.zeros([1, 2, 1, 2])), "3 heads cannot share 2"],
  [(e) => valueAndGrad(() => e.zeros([2]), []), "must be one number"],
  [(e) => valueAndGrad(() => valueAndGrad(() => e.zeros([]), []).value, []), "cannot nest"],
])("misuse %# is explained", async (misuse, message) => {
  const [engine, other] = [await fresh(), await fresh()];
  const error = { code: "INVALID_ARGUMENT", message: expect.stringContaining(message) };
  expect(() => scope(() => misuse(engine, other))).toThrow(expect.objectContaining(error));
  expect(engine.memory().tensors).toBe(0);
});

test("a custom gradient of the wrong shape is refused", async () => {
  const engine = await fresh();
  using weight = new Parameter(engine.tensor([1, 2]));
  const loss = () => customGrad([weight.value], ([x]) => ({ outputs: [x.sum()], backward: (upstream) => upstream }))[0];
  expect(() => valueAndGrad(loss, [weight])).toThrow("gradient 0 must have shape [2], not []");
});

test("the shape that core works out is the one that the engine computes", async () => {
  const engine = await fresh();
  const shapes = fc.array(fc.integer({ min: 1, max: 3 }), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(shapes, fc.array(fc.boolean(), { minLength: 4, maxLength: 4 }), fc.nat(), (shape, stretched, pick) =>
      scope(() => {
        const [x, axis] = [engine.full(shape, 1), pick % shape.length];
        const other = engine.full(shape.map((size, i) => (stretched[i] ? 1 : size)).slice(axis), 1);
        const results = [
          other.add(x),
          x.sum(axis),
          x.argmax(axis),
          x.transpose(axis, 0),
          x.take(axis, [0, 0]),
          concat([x, x], axis),
        ];
        for (const result of results) expect(result.toArray()).toHaveLength(result.size);
        expect(results[1].toArray()[0]).toBe(shape[axis]);
      }),
    ),
  );
});

test("a layer learns a line, and a step leaves no tensor behind", async () => {
  const engine = await fresh();
  using parameters = new ParameterSet();
  const layer = new Linear(parameters.under("line"), 1, 1);
  expect(parameters.entries().map(([name]) => name)).toEqual(["line.weight", "line.bias"]);
  const weights = [layer.weight, layer.bias];
  scope(() => weights.forEach((weight) => weight.assign(engine.zeros(weight.shape))));
  for (let step = 0; step < 100; step++) {
    scope(() => {
      const x = engine.tensor([-1, 0, 1], [3, 1]);
      const { gradients } = valueAndGrad(() => layer.forward(x).sub(x.mul(3).add(2)).square().mean(), weights);
      weights.forEach((weight, i) => weight.assign(weight.value.sub(gradients[i].mul(0.2))));
    });
  }
  expect(layer.weight.value.item()).toBeCloseTo(3, 4);
  expect(layer.bias.value.item()).toBeCloseTo(2, 4);
  expect(engine.memory().tensors).toBe(2);
});
