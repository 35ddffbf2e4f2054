import { writeAnswerReport, type Answer, type AskOptions, type EncodeOptions } from "@surgkit/surgtemp";
import { openRecording } from "@surgkit/video";
import { startEngine } from "../engines.js";
import { loadSurgTemp, type SurgTempOptions } from "../models.js";
import { checkReportPath } from "../output-paths.js";
import { refuseWithdrawn } from "../withdrawn.js";

export interface AskRecordingOptions extends Omit<SurgTempOptions, "workload">, EncodeOptions, AskOptions {
  /** An `.html` file to write with the frames, scores and answers. */
  report?: string;
  /** Called before each question is asked. `index` counts from 0. */
  onQuestion?: (question: string, index: number) => void;
  /** Called after each answer, with all of them so far. */
  onAnswer?: (answer: Answer, answers: readonly Answer[]) => void;
}

/**
 * Loads a model, encodes a recording once, and answers each question about it. Work that would not fit is refused before
 * any weight is fetched. To ask about many recordings, keep the model from `loadSurgTemp` instead.
 */
export async function ask(
  video: string,
  questions: readonly string[],
  options: AskRecordingOptions = {},
): Promise<Answer[]> {
  const { model: source, adapter, merge, imageSize, cache, frames, fast, report, signal, onProgress } = options;
  const task = { signal, onProgress };
  await refuseWithdrawn(video, task);
  const engine = await startEngine(options);
  const recording = await openRecording(video, options);
  if (report !== undefined) await checkReportPath(report);

  const workload = { ...options, recording, questions };
  using model = await loadSurgTemp({ engine, model: source, adapter, merge, imageSize, cache, workload, ...task });
  const encoded = await model.encode(recording, { frames, fast, ...task });
  const answers: Answer[] = [];
  for (const [index, question] of questions.entries()) {
    options.onQuestion?.(question, index);
    answers.push(await model.ask(encoded, question, options));
    options.onAnswer?.(answers[index]!, answers);
  }
  if (report !== undefined) await writeAnswerReport(report, { recording, answers, ...task });
  return answers;
}
