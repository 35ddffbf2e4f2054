import { whyWithdrawn, type Provenance } from "@surgkit/video";
import type { GivenAnswer } from "../answer-schemas.js";
import type { Track } from "../labels/schemas.js";
import type { Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import { createAsk, type AskInput } from "./asking.js";
import { candidateQuestions } from "./suggestions.js";

export type StudyJobs = {
  /** Null where a model must look. */
  compute: (input: AskInput, task: JobTask) => Promise<GivenAnswer | null>;
  suggest: (
    input: Pick<AskInput, "recording" | "path" | "duration" | "version"> & { tracks: Track[] },
    task: JobTask,
  ) => Promise<string[]>;
  /** Here, since this process is never busy for long. */
  isWithdrawn: (input: Provenance) => Promise<boolean>;
};

const SUGGESTED = 4;
const MOST_TRIED = 12;

class NeedsModel extends Error {}

export function createJobs(config: Config): StudyJobs {
  const ask = createAsk(config);
  const compute: StudyJobs["compute"] = (input, task) =>
    ask(input, () => Promise.reject(new NeedsModel()), task).catch((error: unknown) => {
      if (error instanceof NeedsModel) return null;
      throw error;
    });
  return {
    compute,
    async suggest({ tracks, ...about }, task) {
      const questions: string[] = [];
      for (const question of candidateQuestions(tracks).slice(0, MOST_TRIED)) {
        const answer = await compute({ ...about, question, earlier: [] }, task);
        if (answer && answer.value !== null && questions.push(question) === SUGGESTED) break;
      }
      return questions;
    },
    isWithdrawn: async (provenance) => (await whyWithdrawn(provenance)) !== undefined,
  };
}
