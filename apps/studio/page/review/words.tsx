import type { VNode } from "preact";
import type { Mark } from "../../src/reviews/schemas.js";
import { Tag, type Tone } from "../parts.js";

export const DIMENSIONS = [
  ["accuracy", "Clinical accuracy"],
  ["clarity", "Question clarity"],
  ["language", "Language quality"],
  ["consistency", "Annotation consistency"],
] as const;

export const VERDICTS = { accept: "accepted", edit: "corrected", reject: "rejected" };
export const LONGEST_TEXT = 10_000;

const STATES: Record<Mark["state"], [Tone, string]> = {
  open: ["plain", "No verdict yet"],
  hidden: ["plain", "Judged by others"],
  verified: ["good", "✓ Verified"],
  rejected: ["bad", "✕ Rejected"],
  disputed: ["unsure", "⚑ Disputed"],
};

export const StateBadge = ({ state }: Pick<Mark, "state">): VNode => (
  <Tag tone={STATES[state][0]}>{STATES[state][1]}</Tag>
);

export function explainState({ state, applied }: Mark): string {
  if (state === "hidden") return "You will see their verdicts once you have given yours.";
  if (!applied) return state === "disputed" ? "It needs settling." : "Not applied to the set yet.";
  const explained = { open: "", verified: "It is in the set.", rejected: "It has left the set." };
  return state === "disputed" ? "It is out of the set until it is settled." : explained[state];
}
