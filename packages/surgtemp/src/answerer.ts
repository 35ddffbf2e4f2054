// The shape that `predict` of @surgkit/eval takes. Neither package imports the other.
import type { TaskOptions } from "@surgkit/base";
import type { SeenOperations, SeenCheck, SeenOptions } from "@surgkit/core/training";
import { openRecording, type FrameRef, type Recording } from "@surgkit/video";
import type { Answer, AskOptions } from "./answer.js";
import type { EncodedVideo, EncodeOptions } from "./encode.js";
import { footageOf, type QuestionSource } from "./footage.js";
import type { AnswerSettings } from "./settings.js";

export interface AnswererOptions extends Partial<AnswerSettings> {
  /** How many frames to sample from each span. The default is the adapter's, or 64. */
  frames?: number;
  /** As for `encode`. */
  fast?: boolean;
}

/** A model with fixed settings, for `predict` from `@surgkit/eval`. */
export interface ModelAnswerer {
  name: string;
  frames: number;
  weightFiles: readonly string[];
  settings: Record<string, unknown>;
  /** The tasks whose timelines it was trained to read. */
  contextTasks?: readonly string[];
  /** The operations that it was trained on, as pseudonyms unless this user trained it. */
  trainedOn?: readonly string[];
  /** Those that it was validated on. */
  validatedOn?: readonly string[];
  /** Whether a recording's footage is among either, under whatever name. */
  recognise?: (recording: Recording) => Promise<"trained" | "validated" | undefined>;
  /** Refuses questions about what it was trained on. `predict` calls this. */
  checkSeen?: (questions: readonly QuestionSource[], options: SeenOptions & TaskOptions) => Promise<SeenCheck>;
  answer(
    request: {
      question: string;
      context?: string;
      video: { recording: Recording; frames: readonly FrameRef[]; order: readonly number[] } | null;
    },
    task: TaskOptions,
  ): Promise<Answer>;
}

export function seenChecks(seen: SeenOperations): Pick<ModelAnswerer, "recognise" | "checkSeen"> {
  return {
    async recognise(recording) {
      const footage = await footageOf([{ video: recording.path, recording }]);
      return (await seen.check(footage, { allowSeen: true })).sides[0];
    },
    async checkSeen(questions, options) {
      const recordings = new Map<string, Recording>();
      for (const video of new Set(questions.map(({ video }) => video))) {
        recordings.set(video, await openRecording(video, { signal: options.signal }));
      }
      const opened = questions.map((question) => ({ ...question, recording: recordings.get(question.video)! }));
      return seen.check(await footageOf(opened), options, "Test on");
    },
  };
}

/** The times stay in order, and the picture at position `i` becomes that of frame `order[i]`. */
function reordered(video: EncodedVideo, order: readonly number[]): EncodedVideo {
  if (order.every((frame, position) => frame === position)) return video;
  const { data, shape } = video.tokens;
  const [moved, size] = [new Float32Array(data.length), data.length / shape[0]];
  order.forEach((frame, position) => moved.set(data.subarray(frame * size, (frame + 1) * size), position * size));
  return {
    ...video,
    tokens: { data: moved, shape },
    standIns: video.standIns?.map((_, position) => order.indexOf(video.standIns![order[position]!]!)),
  };
}

/** The two calls of `SurgTemp` that answering needs. */
interface Model {
  encode(recording: Recording, options: EncodeOptions): Promise<EncodedVideo>;
  ask(video: EncodedVideo | null, question: string, options: AskOptions): Promise<Answer>;
}

/** The questions about one span come together, so only the latest span's tokens are kept. */
export function answerWith(model: Model, settings: AnswerSettings, fast?: boolean): ModelAnswerer["answer"] {
  let latest: { recording: Recording; encoded: EncodedVideo } | undefined;
  return async ({ question, context, video }, task) => {
    if (!video || settings.memory === "none") return model.ask(null, question, { ...settings, context, ...task });
    const { recording, frames, order } = video;
    if (latest?.recording !== recording) {
      latest = { recording, encoded: await model.encode(recording, { frames: frames.length, fast, ...task }) };
    }
    return model.ask(reordered(latest.encoded, order), question, { ...settings, context, ...task });
  };
}
