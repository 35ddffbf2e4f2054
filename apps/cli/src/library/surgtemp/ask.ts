import { existsSync } from "node:fs";
import type { TaskOptions } from "@surgkit/base";
import type { StudyAnswer, StudyAskOptions } from "@surgkit/study";
import { withdrawAnswer } from "@surgkit/study/withdrawal";
import { provenanceOf, whyWithdrawn, type OpenOptions, type Provenance } from "@surgkit/video";
import { checkReportPath } from "../output-paths.js";
import { openStudy, type OpenStudyOptions } from "../study.js";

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

/** @internal */
export interface Conversation extends AsyncDisposable {
  answers: StudyAnswer[];
  /** A question that throws is no part of the conversation. */
  ask(question: string, task?: TaskOptions): Promise<StudyAnswer>;
  /** Writes `report`, if one was asked for. */
  writeReport(): Promise<void>;
}

/** A conversation can outlast an exclusion that is saved elsewhere. */
async function unlessWithdrawn(given: StudyAnswer, spokenOf: Provenance | undefined): Promise<StudyAnswer> {
  return withdrawAnswer(given, spokenOf && (await whyWithdrawn(spokenOf))) ?? given;
}

/** @internal */
export async function openConversation(video: string, options: AskRecordingOptions): Promise<Conversation> {
  const { labels = [], predictions = [], fps, prefix, from, to, exclude, earlier = [], report } = options;
  const task = { signal: options.signal, onProgress: options.onProgress };
  const opening = { fps, prefix, from, to, exclude, ...task };
  if (report !== undefined) await checkReportPath(report);

  const isRecording = existsSync(video) || [labels, predictions].flat().length === 0;
  const study = await openStudy(isRecording ? video : [], options);
  const answers: StudyAnswer[] = [];
  const spokenOf = new Map<StudyAnswer, Provenance | undefined>();
  return {
    answers,
    async ask(question, own) {
      const recording = report === undefined ? undefined : await study.recording(video, { ...opening, ...own });
      const pictures = recording && (await provenanceOf(recording));
      const answer = await study.ask(video, question, { ...opening, ...own, earlier: [...earlier, ...answers] });
      answers.push(answer);
      spokenOf.set(answer, pictures);
      return answer;
    },
    async writeReport() {
      if (report === undefined) return;
      const { writeAnswerReport } = await import("@surgkit/surgtemp");
      const recording = await study.recording(video, opening);
      const span = recording && { from: from ?? 0, to: Math.min(to ?? Infinity, recording.duration) };
      const standing = await Promise.all(answers.map((own) => unlessWithdrawn(own, spokenOf.get(own))));
      await writeAnswerReport(report, { recording, title: video, span, answers: standing, ...task });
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
