import type { Engine } from "@surgkit/core";
import type { Encoder } from "@surgkit/features";
import type { Study, StudyOptions } from "@surgkit/study";
import { recordedName } from "@surgkit/study/encoders";
import { loadEncoder } from "./encoders.js";
import { startEngine, type ComputeOptions } from "./engines.js";
import { chatOf, lazyReader, type ReaderOptions } from "./readers.js";

export interface OpenStudyOptions
  extends Omit<StudyOptions, "engine" | "encoder" | "describeEncoder" | "cache">, ComputeOptions, ReaderOptions {
  /** As `loadEncoder` takes it, or one that you have loaded. */
  encoder?: string | Encoder;
  /** @internal Called when an engine is first needed, before it is started. */
  beforeEngine?: () => Promise<void>;
}

/**
 * Opens recordings, or folders of them, with their labels. Give `[]` where there are only labels. The engine, the
 * encoder and the reader are loaded when a call first needs them. With `reader: false`, no model looks.
 */
export async function openStudy(
  recordings: string | readonly string[],
  options: OpenStudyOptions = {},
): Promise<Study> {
  const [study, { DEFAULT_ENCODER }] = await Promise.all([import("@surgkit/study"), import("@surgkit/features")]);
  const { encoder: given = DEFAULT_ENCODER } = options;
  let started: Promise<Engine> | undefined;
  const engine = (): Promise<Engine> =>
    (started ??= Promise.resolve(options.beforeEngine?.()).then(() => startEngine(options)));
  const endpoint = await chatOf(options);
  const own = lazyReader(options, engine);
  return study.openStudy(recordings, {
    ...options,
    cache: typeof options.cache === "object" ? options.cache : undefined,
    reader: options.reader ?? (endpoint ? study.endpointReader(endpoint, options) : () => Promise.resolve(own)),
    chat: options.chat ?? endpoint,
    engine,
    encoder: typeof given === "object" ? given : (task) => loadEncoder(given, { ...options, ...task }),
    describeEncoder: async (out) => ({
      name: typeof given === "object" ? undefined : recordedName(given, out),
      dtype: (await engine()).dtype,
    }),
  });
}
