import assert from "node:assert/strict";
import type { Engine } from "../engine.js";
import { valueAndGrad } from "../gradients.js";
import { Parameter } from "../parameter.js";
import type { Tensor } from "../tensor.js";
import type { OperationCase } from "./operation-cases.js";
import { dot, Grid } from "./reference.js";

/** The error allowed, as a share of the largest expected value or of 1, whichever is greater. */
const TOLERANCE = { float32: 1e-5, bfloat16: 2e-2, int32: 0 };
const STEP = 1e-6;

function assertClose(what: string, actual: Tensor, expected: Grid): void {
  assert.deepEqual(actual.shape, expected.shape, `${what}: shape`);
  const values = actual.toArray();
  assert.equal(values.length, expected.values.length, `${what}: number of values`);
  const allowed = TOLERANCE[actual.dtype] * Math.max(1, ...expected.values.map(Math.abs));
  // Written so that NaN fails.
  const wrong = [...values.keys()].filter((i) => !(Math.abs(values[i]! - expected.values[i]!) <= allowed));
  const [first] = wrong;
  if (first === undefined) return;
  const example = `at ${first}, ${values[first]!} should be ${expected.values[first]!}`;
  assert.fail(`${what}: ${wrong.length} of ${values.length} values differ; ${example}`);
}

/** Inputs, and the values that they hold once rounded to the engine's type. */
function drawInputs(engine: Engine, { shapes, domain }: OperationCase): { tensors: Tensor[]; grids: Grid[] } {
  const tensors = shapes.map((shape, seed) => {
    const drawn = engine.randomNormal(shape, { seed });
    return domain ? engine.tensor(drawn.toArray().map(domain), shape) : drawn;
  });
  return { tensors, grids: tensors.map((tensor) => new Grid(tensor.shape, tensor.toArray())) };
}

export function checkValue(engine: Engine, operation: OperationCase): void {
  const { tensors, grids } = drawInputs(engine, operation);
  assertClose("value", operation.run(...tensors), operation.define(...grids));
}

/** Against central differences of the definition, under a random upstream gradient. */
export function checkGradient(engine: Engine, operation: OperationCase): void {
  const { tensors, grids } = drawInputs(engine, operation);
  const upstream = engine.randomNormal(operation.define(...grids).shape, { seed: 99 });
  const weights = upstream.toArray();
  const parameters = tensors.slice(0, operation.constantsFrom).map((tensor) => new Parameter(tensor));
  try {
    const inputs = (): Tensor[] => tensors.map((tensor, i) => parameters[i]?.value ?? tensor);
    const { gradients } = valueAndGrad(
      () =>
        operation
          .run(...inputs())
          .mul(upstream)
          .sum(),
      parameters,
    );
    gradients.forEach((gradient, input) => {
      const { shape, values } = grids[input]!;
      const lossAt = (i: number, shift: number): number =>
        dot(
          operation.define(...grids.with(input, new Grid(shape, values.with(i, values[i]! + shift)))).values,
          weights,
        );
      const slopes = values.map((_, i) => (lossAt(i, STEP) - lossAt(i, -STEP)) / (2 * STEP));
      assertClose(`gradient of input ${input}`, gradient, new Grid(shape, slopes));
    });
  } finally {
    for (const parameter of parameters) parameter.dispose();
  }
}
