import type { Encoder } from "@surgkit/features";
import type { Outcome } from "../board/board.js";
import { Run } from "../learning/run.js";
import type { Order, Selection, Training } from "../learning/schemas.js";
import type { Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import { computeOptions } from "../study/open.js";

export type LearningJobs = Record<Order["kind"], (input: Selection & Training, task: JobTask) => Promise<Outcome>>;

export function createJobs(config: Config): LearningJobs {
  // The server ends this process, and so frees the encoder, when no job is left for it.
  let encoder: Encoder | undefined;
  const load = async (task: JobTask): Promise<Encoder> => (encoder ??= await computeOptions(config).encoder(task));
  return {
    index: (input, task) => new Run(config, task, load).index(input),
    train: (input, task) => new Run(config, task, load).train(input),
    predict: (input, task) => new Run(config, task, load).predict(input),
  };
}
