import type { AnswererOptions, AskOptions, EncodedVideo, SurgTemp } from "@surgkit/surgtemp";
import type { Reader } from "./reader.js";
import { recentViews } from "./recent-views.js";

export type SurgTempReaderOptions = AnswererOptions & Pick<AskOptions, "scorer" | "selector">;

/** A loaded model as a study's reader. Questions about one view encode it once. The model stays yours to dispose of. */
export function surgTempReader(model: SurgTemp, options: SurgTempReaderOptions = {}): Reader {
  const { memory, temporalBank, topK, select, maxTokens, temperature, seed, scorer, selector, fast } = options;
  const given = { memory, temporalBank, topK, select, maxTokens, temperature, seed };
  const { name, frames, settings } = model.answerer({ ...given, frames: options.frames, fast });
  const recent = recentViews<EncodedVideo>(frames);
  return {
    name,
    async look({ recording, question }, task) {
      const encode = (): Promise<EncodedVideo> => model.encode(recording, { frames, fast, ...task });
      const video = settings.memory === "none" ? null : await recent(recording, encode);
      // eslint-disable-next-line @typescript-eslint/no-unused-vars -- it is named only to be left out
      const {
        answer: text,
        question: _,
        ...rest
      } = await model.ask(video, question, { ...given, scorer, selector, ...task });
      return { text, ...rest };
    },
  };
}
