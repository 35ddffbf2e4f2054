import type { TaskOptions } from "@surgkit/base";
import type { Question } from "@surgkit/datasets";
import type { Frame, FrameRef, Recording } from "@surgkit/video";

/** What a model is shown. The questions about one span come together, and share one `recording`. */
export interface ShownVideo {
  /** Cut to the question's span. */
  recording: Recording;
  /** Sampled evenly, in time order. */
  frames: readonly FrameRef[];
  /** The picture to show at place `i` is that of `frames[order[i]]`. Only the `shuffled` control moves any. */
  order: readonly number[];
  /** The pictures in that order, under the times of `frames`. They are decoded once for each span: do not change them. */
  images(): Promise<Frame[]>;
}

export interface AnswerRequest {
  question: string;
  /** Null in the `noVideo` control. */
  video: ShownVideo | null;
  /** With `timelines`, what they know of the span that is shown, be it the wrong video's. There is none without a video. */
  context?: string;
  /** Set once the run has been restarted. A model that keeps its replies must reuse only those given under this name. */
  epoch?: string;
}

export interface AnswerReply {
  answer: string;
  /** From 0 to 1. It need only rise with the chance that the answer is right. */
  confidence?: number;
  /** Every sampled frame, with a `rank` if it was selected. With these, frame selection is scored too. */
  frames?: readonly { index: number; time: number; score: number; rank: number | null }[];
  /** What a reader of the scores should be told. */
  notices?: readonly string[];
  /** The model was not asked, since it had kept this reply. It is not counted as new. */
  cached?: boolean;
}

export type AnswerFunction = (
  request: AnswerRequest,
  task: TaskOptions,
) => string | AnswerReply | Promise<string | AnswerReply>;

/** Any model, as `predict` takes it. Its name, frames, weights and settings are recorded with the answers. */
export interface Answerer {
  name: string;
  answer: AnswerFunction;
  /** How many to sample from each span. The default is 64. */
  frames?: number;
  /** Files that decide its answers. Their SHA-256 is recorded. */
  weightFiles?: readonly string[];
  /** Whatever else decides them, as JSON. Never put a key here. */
  settings?: Record<string, unknown>;
  /** The tasks that `context` describes. The default is every task of the timelines. */
  contextTasks?: readonly string[];
  /** The operations that it was trained on, which `predict` refuses to test. */
  trainedOn?: readonly string[];
  /** Those that it was validated on, which `predict` tests with a notice. */
  validatedOn?: readonly string[];
  /** Whether a recording's files are among either, under whatever name. */
  recognise?: (recording: Recording) => Promise<"trained" | "validated" | undefined>;
  /**
   * Replaces those three, for a model that checks for itself, as ours do. It rejects with `DATA_LEAK` unless `allowSeen`,
   * and says for each question whether it has seen the footage, and what it could not compare.
   */
  checkSeen?: (
    questions: readonly Question[],
    options: TaskOptions & { allowSeen?: boolean; key?: string },
  ) => Promise<{ sides: ("trained" | "validated" | undefined)[]; doubts: string[] }>;
  /** How many questions it takes at once. The default is 1. */
  concurrency?: number;
}
