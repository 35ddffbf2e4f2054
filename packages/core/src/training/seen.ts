import { SurgkitError } from "@surgkit/base";
import { some } from "@surgkit/base/internal";

/** Refuses to score on operations that the weights were trained on. `remedy` says how the user may insist. */
export function checkUnseen(trained: Iterable<string>, scored: Iterable<string>, remedy: string): void {
  const seen = new Set(trained);
  const shared = [...new Set(scored)].filter((operation) => seen.has(operation));
  if (shared.length === 0) return;
  const problem = `The model is trained on ${some(shared, 5)}, so scores on ${shared.length > 1 ? "those operations" : "that operation"} would flatter it`;
  throw new SurgkitError("DATA_LEAK", `${problem}. ${remedy}`);
}
