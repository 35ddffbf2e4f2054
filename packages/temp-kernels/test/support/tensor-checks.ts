// Checks of the tensor API that need no test runner, so that `npm run gpu-check` can run them on a GPU too.
import assert from "node:assert/strict";
import { Parameter, scope, valueAndGrad, type Engine, type Tensor } from "@surgkit/core";
import type { NdArray } from "../../src/index.js";
import { temp, type TempInputs, type TempOptions, type TempResult } from "../../src/tensor/index.js";
import { fixtures, type Fixture, type InputName } from "./fixtures.js";
import { patchScoresOf } from "./oracle.js";
import { assertClose, TOLERANCE } from "./values.js";

export const INPUT_NAMES: InputName[] = ["visual", "text", "grid", "frame"];

export interface Outcome extends Pick<TempResult, "selected" | "ranks"> {
  memory: NdArray;
  frameScores: NdArray;
  gradients: Record<InputName, NdArray>;
}

const read = (tensor: Tensor): NdArray => ({ data: tensor.toFloat32Array(), shape: tensor.shape });

/** Runs `forward` and differentiates it under the given upstream gradients. Fails if a tensor is left alive. */
export function differentiate(
  engine: Engine,
  { inputs, upstream }: { inputs: Fixture["inputs"]; upstream: Record<"memory" | "frameScores", NdArray> },
  forward: (inputs: TempInputs) => TempResult,
): Outcome {
  const before = engine.memory().tensors;
  const parameters = INPUT_NAMES.map((name) =>
    scope(() => new Parameter(engine.tensor(inputs[name].data, inputs[name].shape))),
  );
  const outcome = scope(() => {
    let values: Omit<Outcome, "gradients"> | undefined;
    const { gradients } = valueAndGrad(() => {
      const [visual, text, grid, frame] = parameters.map(({ value }) => value) as [Tensor, Tensor, Tensor, Tensor];
      const result = forward({ visual, text, separators: { grid, frame } });
      values = { ...result, memory: read(result.memory), frameScores: read(result.frameScores) };
      const loss = (name: keyof typeof upstream): Tensor =>
        result[name]
          .to("float32")
          .mul(engine.tensor(upstream[name].data, upstream[name].shape, "float32"))
          .sum();
      return loss("memory").add(loss("frameScores"));
    }, parameters);
    const named = Object.fromEntries(INPUT_NAMES.map((name, i) => [name, read(gradients[i]!)]));
    return { ...values!, gradients: named as Outcome["gradients"] };
  });
  for (const parameter of parameters) parameter.dispose();
  assert.equal(engine.memory().tensors, before, "live tensors");
  return outcome;
}

function checkFixture(engine: Engine, fixture: Fixture, replaced: Partial<TempOptions>): void {
  const outcome = differentiate(engine, fixture, (inputs) => temp(inputs, { ...fixture.options, ...replaced }));
  assert.deepEqual([outcome.selected, outcome.ranks], [fixture.selected, fixture.ranks]);
  assertClose("frameScores", outcome.frameScores, fixture.outputs.frameScores);
  assertClose("memory", outcome.memory, fixture.outputs.memory, TOLERANCE[engine.dtype]);
  for (const name of INPUT_NAMES) {
    // Unfused, the visual tensor gets one gradient from the scores and another from the pyramid.
    const summed = name === "visual" && engine.dtype === "bfloat16" && Object.keys(replaced).length > 0;
    const tolerance = TOLERANCE[summed ? "bfloat16Sum" : engine.dtype];
    assertClose(`gradient of ${name}`, outcome.gradients[name], fixture.gradients.temp[name], tolerance);
  }
}

function checkNotFinite(engine: Engine, name: InputName, message: RegExp): void {
  scope(() => {
    const make = (input: InputName, shape: number[]): Tensor => engine.full(shape, input === name ? NaN : 1);
    const separators = { grid: make("grid", [8]), frame: make("frame", [8]) };
    const inputs = { visual: make("visual", [3, 2, 2, 8]), text: make("text", [2, 8]), separators };
    assert.throws(() => temp(inputs, { topK: 2 }), { code: "INVALID_ARGUMENT", message });
  });
}

/** Between them, the three ways to run a fixture reach all eight native kernels. */
export const tensorCases: { name: string; run: (engine: Engine) => void }[] = [
  ...fixtures.flatMap((fixture) => {
    const bestFirst = fixture.ranks.map((_, rank) => fixture.selected[fixture.ranks.indexOf(rank + 1)]!);
    const ways = {
      fused: {},
      "with a scorer": { scorer: patchScoresOf },
      "with a selector": { selector: () => bestFirst },
    };
    return Object.entries(ways).map(([way, replaced]) => ({
      name: `${fixture.name}: ${way}`,
      run: (engine: Engine) => checkFixture(engine, fixture, replaced),
    }));
  }),
  { name: "NaN in visual is refused", run: (engine) => checkNotFinite(engine, "visual", /visual holds NaN/) },
  { name: "NaN in text is refused", run: (engine) => checkNotFinite(engine, "text", /text holds NaN/) },
  { name: "NaN in a separator is refused", run: (engine) => checkNotFinite(engine, "grid", /separator holds NaN/) },
];
