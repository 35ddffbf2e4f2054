import { loadSurgTemp, type Answer, type EncodedVideo, type SurgTemp } from "@surgkit/surgtemp";
import { digestFrames, fingerprintOf, openRecording } from "@surgkit/video";
import type { Source } from "../history/files.js";
import type { Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import type { QuestionRequest, Span } from "../schemas.js";
import { startEngine } from "./engine.js";

export interface AnswerResult {
  answer: Answer & { span: Span };
  source: Source;
}

export type ModelJobs = {
  ask: (input: QuestionRequest & { path: string; version: string }, task: JobTask) => Promise<AnswerResult>;
  forget: () => Promise<void>;
};

async function load(config: Config, { signal, onProgress }: JobTask): Promise<SurgTemp> {
  const { model, adapter, merge, imageSize, cache } = config;
  const engine = await startEngine(config);
  return loadSurgTemp({ engine, model, adapter, merge, imageSize, cache, signal, onProgress });
}

export function createJobs(config: Config): ModelJobs {
  let model: SurgTemp | undefined;
  /** A further question about the same span needs no encoding. */
  let latest: { key: string; video: EncodedVideo } | undefined;
  return {
    async ask({ path, version, question, span, ...given }, task) {
      const settings = { ...config.settings, ...given };
      if (!model) task.onProgress({ stage: "Loading the model", done: 0 });
      model ??= await load(config, task);
      const recording = await openRecording(path, { ...span, ...task });
      const sampled = recording.sample(settings.frames ?? model.frames);
      const digests = await digestFrames(recording, sampled);
      const key = JSON.stringify([path, version, await fingerprintOf(recording), span, digests]);
      if (latest?.key !== key) {
        latest = undefined;
        latest = {
          key,
          video: await model.encode(recording, { frames: settings.frames, fast: settings.fast, ...task }),
        };
      }
      const { video } = latest;
      task.onProgress({ stage: "Answering", done: 0 });
      const answer = await model.ask(video, question, { ...settings, ...task, onProgress: undefined });
      const seen = answer.frames.map(({ index }) => digests[sampled.findIndex((frame) => frame.index === index)]!);
      return {
        answer: { ...answer, span: video.span },
        source: { id: recording.id, frameCount: recording.frameCount, digests: seen },
      };
    },
    forget: () => Promise.resolve((latest = undefined)),
  };
}
