// The shape that `predict` of @surgkit/eval takes. Neither package imports the other.
import type { TaskOptions } from "@surgkit/base";
import type { FrameRef, Recording } from "@surgkit/video";
import type { AdapterRecord } from "./adapter/record.js";
import type { Answer } from "./answer.js";
import type { EncodedVideo } from "./encode.js";
import { sourceKeys } from "./footage.js";
import type { AnswerSettings } from "./settings.js";
import type { SurgTemp } from "./surgtemp.js";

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
  /** The operations that it was trained on, which `predict` refuses to test. */
  trainedOn?: readonly string[];
  /** Those that it was validated on, which `predict` tests with a notice. */
  validatedOn?: readonly string[];
  /** Whether a recording's files are among either, under whatever name. */
  recognise?: (recording: Recording) => Promise<"trained" | "validated" | undefined>;
  answer(
    request: {
      question: string;
      video: { recording: Recording; frames: readonly FrameRef[]; order: readonly number[] } | null;
    },
    task: TaskOptions,
  ): Promise<Answer>;
}

export function recogniser(seen: AdapterRecord["sources"]): ModelAnswerer["recognise"] {
  return async (recording) => {
    const keys = await sourceKeys(recording);
    return (["trained", "validated"] as const).find((side) => keys.some((key) => seen[side].includes(key)));
  };
}

/** The times stay in order, and the picture at place `i` becomes that of frame `order[i]`. */
function reordered(video: EncodedVideo, order: readonly number[]): EncodedVideo {
  if (order.every((frame, place) => frame === place)) return video;
  const { data, shape } = video.tokens;
  const [moved, size] = [new Float32Array(data.length), data.length / shape[0]];
  order.forEach((frame, place) => moved.set(data.subarray(frame * size, (frame + 1) * size), place * size));
  return {
    ...video,
    tokens: { data: moved, shape },
    standIns: video.standIns?.map((_, place) => order.indexOf(video.standIns![order[place]!]!)),
  };
}

/** The questions about one span come together, so only the latest span's tokens are kept. */
export function answerWith(model: SurgTemp, settings: AnswerSettings, fast?: boolean): ModelAnswerer["answer"] {
  let latest: { recording: Recording; encoded: EncodedVideo } | undefined;
  return async ({ question, video }, task) => {
    if (!video || settings.memory === "none") return model.ask(null, question, { ...settings, ...task });
    const { recording, frames, order } = video;
    if (latest?.recording !== recording) {
      latest = { recording, encoded: await model.encode(recording, { frames: frames.length, fast, ...task }) };
    }
    return model.ask(reordered(latest.encoded, order), question, { ...settings, ...task });
  };
}
