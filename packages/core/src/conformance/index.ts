import assert from "node:assert/strict";
import type { Engine } from "../engine.js";
import { scope } from "../scope.js";
import { behaviourCases } from "./behaviour-cases.js";
import { checkGradient, checkValue } from "./compare.js";
import { operationCases } from "./operation-cases.js";
import { trainingCases } from "./training-cases.js";

export interface ConformanceCase {
  name: string;
  /** Throws if the engine, in its own type and on its own device, misbehaves or leaks a tensor. */
  run: (engine: Engine) => void;
}

function leakChecked(name: string, check: (engine: Engine) => void): ConformanceCase {
  return {
    name,
    run(engine) {
      const before = engine.liveTensors;
      scope(() => check(engine));
      assert.equal(engine.liveTensors, before, "live tensors");
    },
  };
}

/** What every engine must pass. The cases need no test runner, and later releases add to them. */
export const conformanceCases: readonly ConformanceCase[] = [
  ...operationCases.map((operation) =>
    leakChecked(`${operation.name}: value`, (engine) => checkValue(engine, operation)),
  ),
  ...operationCases
    .filter(({ constantsFrom }) => constantsFrom !== 0)
    .map((operation) => leakChecked(`${operation.name}: gradient`, (engine) => checkGradient(engine, operation))),
  ...Object.entries({ ...behaviourCases, ...trainingCases }).map(([name, check]) => leakChecked(name, check)),
];
