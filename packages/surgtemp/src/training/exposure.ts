// What weights have seen, and the refusal to score them on it.
import { groupBy } from "@surgkit/base/internal";
import { checkUnseen } from "@surgkit/core/training";
import type { AdapterRecord } from "../adapter/record.js";
import { sourceKeys } from "../footage.js";
import { operationsOf, type Sample } from "./examples.js";

/** Operations by name, and recordings by their sources' keys, since two tables may name one operation differently. */
export interface Exposure {
  operations: string[];
  sources: string[];
}

/** That of `samples`, on top of what the adapter that a run starts from had on the same side. */
export async function exposureOf(
  samples: readonly Sample[],
  side: "trained" | "validated",
  earlier: AdapterRecord | undefined,
): Promise<Exposure> {
  const sources = new Set(earlier?.sources[side]);
  for (const recording of new Set(samples.map(({ recording }) => recording))) {
    for (const key of await sourceKeys(recording)) sources.add(key);
  }
  const operations = new Set([...(earlier?.operations[side] ?? []), ...operationsOf(samples)]);
  return { operations: [...operations].sort(), sources: [...sources].sort() };
}

/** The operations of `samples` that `exposure` holds, under whatever name. */
export async function overlap(exposure: Exposure, samples: readonly Sample[]): Promise<string[]> {
  const [operations, sources] = [new Set(exposure.operations), new Set(exposure.sources)];
  const shared = operationsOf(samples).filter((operation) => operations.has(operation));
  for (const [recording, own] of groupBy(samples, ({ recording }) => recording)) {
    if ((await sourceKeys(recording)).some((key) => sources.has(key))) shared.push(...operationsOf(own));
  }
  return [...new Set(shared)];
}

export async function checkNotTrainedOn(trained: Exposure, scored: readonly Sample[], remedy: string): Promise<void> {
  const shared = await overlap(trained, scored);
  const renamed = shared.some((operation) => !trained.operations.includes(operation));
  checkUnseen(shared, shared, `${renamed ? "The same files are trained on under another name. " : ""}${remedy}`);
}
