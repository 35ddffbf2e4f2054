// Whose predictions are among the figures, and how often they are wrong.
import { getOrInsert } from "@surgkit/base/internal";
import type { Validation } from "@surgkit/timeline/format";
import type { TimedOperation, TimedTask } from "./observations.js";
import type { CohortModel } from "./types.js";
import { counted } from "./words.js";

function errorOf(validation: Validation | undefined): string {
  if (!validation) return "has not been validated, so its error is unknown";
  const { accuracy, balancedAccuracy, operations } = validation;
  const wrong = (right: number): string => `${(100 - right).toFixed(1)}%`;
  return `was wrong ${wrong(accuracy)} of the time (${wrong(balancedAccuracy)} with classes weighted alike) when validated on ${counted(operations)} that it had not learnt from`;
}

export function modelsOf(operations: readonly TimedOperation[]): {
  models: CohortModel[];
  places: Map<TimedTask, number>;
} {
  const [models, byKey, places] = [[] as CohortModel[], new Map<string, number>(), new Map<TimedTask, number>()];
  for (const [task, own] of operations.flatMap(({ tasks }) => [...tasks])) {
    const { model: name, validation, predicted, seen } = own;
    if (predicted.length === 0) continue;
    const place = getOrInsert(byKey, JSON.stringify([task, name, validation]), () => {
      const counts = { operations: 0, seen: 0 };
      return (
        models.push({
          task,
          ...(name && { name }),
          ...counts,
          validation: validation ?? null,
          error: errorOf(validation),
        }) - 1
      );
    });
    models[place]!.operations++;
    if (seen) models[place]!.seen++;
    places.set(own, place);
  }
  return { models, places };
}

export const describeModel = ({ name, error }: CohortModel): string =>
  `${name ? `the model ${name}` : "a model"}, which ${error}`;
