import type { TaskOptions } from "@surgkit/base";
import type { StudyAnswer } from "../answer.js";
import type { LookRequest, Reader } from "./reader.js";

/** `uncomputed` says, in whole sentences, why labels did not answer, and what labels would. */
export async function lookAt(
  reader: Reader,
  request: LookRequest & { uncomputed: string },
  task: TaskOptions,
): Promise<StudyAnswer> {
  const { question, view, uncomputed } = request;
  const { text } = await reader.look(request, task);
  const answer = `This is not established. ${uncomputed}`;
  return { question, answer, source: "none", value: null, evidence: view.spans, guess: text, view, notices: [] };
}
