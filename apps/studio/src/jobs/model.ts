import { surgTempReader, withoutModel, type Reader } from "@surgkit/study";
import { loadSurgTemp, type SurgTemp } from "@surgkit/surgtemp";
import type { GivenAnswer } from "../answer-schemas.js";
import type { Config } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import { createAsk, type AskInput } from "./asking.js";
import { startEngine } from "./engine.js";

export type ModelJobs = {
  ask: (input: AskInput, task: JobTask) => Promise<GivenAnswer>;
  forget: () => Promise<void>;
};

async function load(config: Config, { signal, onProgress }: JobTask): Promise<SurgTemp> {
  const { model, adapter, merge, imageSize, cache } = config;
  onProgress({ stage: "Loading the model", done: 0 });
  const engine = await startEngine(config);
  return loadSurgTemp({ engine, model, adapter, merge, imageSize, cache, signal, onProgress });
}

export function createJobs(config: Config): ModelJobs {
  const ask = createAsk(config);
  let model: SurgTemp | undefined;
  /** A reader keeps what it has encoded, for a further question about the same span. */
  let latest: { key: string; reader: Reader } | undefined;

  async function readerFor(input: AskInput, task: JobTask): Promise<Reader> {
    const { frames, topK, maxTokens, temperature, seed } = input;
    // As JSON, it has only the settings that were given.
    const key = JSON.stringify({ frames, topK, maxTokens, temperature, seed });
    model ??= await load(config, task);
    if (latest?.key !== key)
      latest = { key, reader: surgTempReader(model, { ...config.settings, ...(JSON.parse(key) as object) }) };
    return latest.reader;
  }

  return {
    ask(input, task) {
      const look: Reader["look"] = (request) =>
        readerFor(input, task).then(
          (reader) => reader.look(request, task),
          (error: unknown) => withoutModel(error, request, config),
        );
      return ask(input, look, task);
    },
    forget: () => Promise.resolve((latest = undefined)),
  };
}
