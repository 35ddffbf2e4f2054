import { SurgkitError } from "@surgkit/base";

/** Refuses to score on operations that the weights were trained on. `remedy` says how the user may insist. */
export function checkUnseen(trained: Iterable<string>, scored: Iterable<string>, remedy: string): void {
  const seen = new Set(trained);
  const shared = [...new Set(scored)].filter((operation) => seen.has(operation));
  if (shared.length === 0) return;
  const listed = shared.slice(0, 5).join(", ") + (shared.length > 5 ? ` and ${shared.length - 5} more` : "");
  const problem = `The model is trained on ${listed}, so scores on ${shared.length > 1 ? "those operations" : "that operation"} would flatter it`;
  throw new SurgkitError("DATA_LEAK", `${problem}. ${remedy}`);
}
