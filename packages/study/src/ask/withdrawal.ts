// An entry point of its own, so that a server can check old answers without loading a study.
import type { Withdrawal } from "@surgkit/video";
import type { StudyAnswer } from "./answer.js";

/**
 * What to show in place of an answer that was kept, or undefined if it still stands. `why` is what `whyWithdrawn` of
 * `@surgkit/video` says of its footage. A mask changes what a model sees and predicts, and no label.
 */
export function withdrawAnswer(
  { question, source }: Pick<StudyAnswer, "question" | "source">,
  why: Withdrawal | undefined,
): Pick<StudyAnswer, "question" | "answer" | "source" | "value" | "evidence" | "notices"> | undefined {
  if (!why || (why === "masked" && source === "labels")) return undefined;
  const answer = `This answer spoke of footage that has since been ${why}. Ask again.`;
  return { question, answer, source: "none", value: null, evidence: [], notices: [] };
}
