import { existsSync } from "node:fs";
import type { StudyAnswer, StudyAskOptions } from "@surgkit/study";
import { openRecording, type OpenOptions } from "@surgkit/video";
import { checkReportPath } from "../output-paths.js";
import { openStudy, type OpenStudyOptions } from "../study.js";
import { refuseWithdrawn } from "../withdrawn.js";

export interface AskRecordingOptions extends OpenStudyOptions, OpenOptions, Pick<StudyAskOptions, "earlier"> {
  /** An `.html` file to write with the answers, their evidence, and the frames that a model saw. */
  report?: string;
  /** Called before each question is asked. `index` counts from 0. */
  onQuestion?: (question: string, index: number) => void;
  /** Gets each `answer` whole, once it is settled, and never a guess. */
  onText?: (text: string) => void;
  /** Called after each answer, with all of them so far. */
  onAnswer?: (answer: StudyAnswer, answers: readonly StudyAnswer[]) => void;
}

/**
 * Answers each question about one operation, as `study.ask` does, and a question may follow up those before it. A model is
 * loaded only for what cannot be computed. To ask about many operations, keep a study from `openStudy` instead.
 *
 * @param video - A recording, or the name of an operation that `labels` or `predictions` hold.
 */
export async function ask(
  video: string,
  questions: readonly string[],
  options: AskRecordingOptions = {},
): Promise<StudyAnswer[]> {
  const { labels = [], predictions = [], fps, prefix, from, to, exclude, earlier = [], report } = options;
  const task = { signal: options.signal, onProgress: options.onProgress };
  const opening = { fps, prefix, from, to, exclude, ...task };
  const isRecording = existsSync(video) || [labels, predictions].flat().length === 0;
  if (isRecording) await refuseWithdrawn(video, task);
  if (report !== undefined) await checkReportPath(report);

  await using study = await openStudy(isRecording ? video : [], options);
  const answers: StudyAnswer[] = [];
  for (const [index, question] of questions.entries()) {
    options.onQuestion?.(question, index);
    const answer = await study.ask(video, question, { ...opening, earlier: [...earlier, ...answers] });
    answers.push(answer);
    options.onText?.(answer.answer);
    options.onAnswer?.(answer, answers);
  }
  if (report !== undefined) {
    const { writeAnswerReport } = await import("@surgkit/surgtemp");
    const recording = isRecording ? await openRecording(video, opening) : undefined;
    await writeAnswerReport(report, { recording, title: isRecording ? undefined : video, answers, ...task });
  }
  return answers;
}
