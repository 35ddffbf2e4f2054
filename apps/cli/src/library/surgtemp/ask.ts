import { existsSync } from "node:fs";
import type { TaskOptions } from "@surgkit/base";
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

const LIKE_A_PATH = /[\\/]|\.[a-z]\w{1,3}$/i;
const takenAsName = (path: string): string =>
  `There is no file at ${path}, so it was taken as an operation's name. Check the path, since exclusions apply only where the recording is found.`;

/** @internal */
export interface Conversation extends AsyncDisposable {
  answers: StudyAnswer[];
  /** A question that throws is no part of the conversation. */
  ask(question: string, task?: TaskOptions): Promise<StudyAnswer>;
  /** Writes `report`, if one was asked for. */
  writeReport(): Promise<void>;
}

/** @internal */
export async function openConversation(video: string, options: AskRecordingOptions): Promise<Conversation> {
  const { labels = [], predictions = [], fps, prefix, from, to, exclude, earlier = [], report } = options;
  const task = { signal: options.signal, onProgress: options.onProgress };
  const opening = { fps, prefix, from, to, exclude, ...task };
  const isRecording = existsSync(video) || [labels, predictions].flat().length === 0;
  if (isRecording) await refuseWithdrawn(video, task);
  if (report !== undefined) await checkReportPath(report);

  const study = await openStudy(isRecording ? video : [], options);
  const answers: StudyAnswer[] = [];
  return {
    answers,
    async ask(question, own) {
      const answer = await study.ask(video, question, { ...opening, ...own, earlier: [...earlier, ...answers] });
      if (!isRecording && LIKE_A_PATH.test(video)) answer.notices.push(takenAsName(video));
      answers.push(answer);
      return answer;
    },
    async writeReport() {
      if (report === undefined) return;
      const { writeAnswerReport } = await import("@surgkit/surgtemp");
      const recording = isRecording ? await openRecording(video, opening) : undefined;
      await writeAnswerReport(report, { recording, title: isRecording ? undefined : video, answers, ...task });
    },
    [Symbol.asyncDispose]: () => study.close(),
  };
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
  await using conversation = await openConversation(video, options);
  for (const [index, question] of questions.entries()) {
    options.onQuestion?.(question, index);
    const answer = await conversation.ask(question);
    options.onText?.(answer.answer);
    options.onAnswer?.(answer, conversation.answers);
  }
  await conversation.writeReport();
  return conversation.answers;
}
