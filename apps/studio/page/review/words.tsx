import type { VNode } from "preact";
import type { Mark } from "../../src/reviews/schemas.js";

export const DIMENSIONS = [
  ["accuracy", "Clinical accuracy"],
  ["clarity", "Question clarity"],
  ["language", "Language quality"],
  ["consistency", "Annotation consistency"],
] as const;

export const VERDICTS = { accept: "accepted", edit: "corrected", reject: "rejected" };
export const LONGEST_TEXT = 10_000;

const STATES: Record<Mark["state"], string> = {
  open: "No verdict yet",
  hidden: "Judged by others",
  verified: "✓ Verified",
  rejected: "✕ Rejected",
  disputed: "⚑ Disputed",
};

export const StateBadge = ({ state }: Pick<Mark, "state">): VNode => (
  <span class={`pair-state ${state}`}>{STATES[state]}</span>
);

export function explainState({ state, applied }: Mark): string {
  if (state === "hidden") return "You will see their verdicts once you have given yours.";
  if (!applied) return state === "disputed" ? "It needs settling." : "Not applied to the set yet.";
  const explained = { open: "", verified: "It is in the set.", rejected: "It has left the set." };
  return state === "disputed" ? "It is out of the set until it is settled." : explained[state];
}
