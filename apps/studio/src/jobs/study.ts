import type { GivenAnswer } from "../answer-schemas.js";
import type { Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import { createAsk, type AskInput } from "./asking.js";

export type StudyJobs = {
  /** Null where a model must look. */
  compute: (input: AskInput, task: JobTask) => Promise<GivenAnswer | null>;
};

class NeedsModel extends Error {}

export function createJobs(config: Config): StudyJobs {
  const ask = createAsk(config);
  return {
    compute: (input, task) =>
      ask(input, () => Promise.reject(new NeedsModel()), task).catch((error: unknown) => {
        if (error instanceof NeedsModel) return null;
        throw error;
      }),
  };
}
