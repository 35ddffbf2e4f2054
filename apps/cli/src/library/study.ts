import type { Engine } from "@surgkit/core";
import type { Encoder } from "@surgkit/features";
import type { Study, StudyOptions } from "@surgkit/study";
import { loadEncoder, recordedName } from "./encoders.js";
import { startEngine, type ComputeOptions } from "./engines.js";

export interface OpenStudyOptions extends Omit<StudyOptions, "engine" | "encoder" | "describeEncoder">, ComputeOptions {
  /** As `loadEncoder` takes it, or one that you have loaded. */
  encoder?: string | Encoder;
}

/**
 * Opens recordings, or folders of them, with their labels. Give `[]` where there are only labels. The engine and the
 * encoder are loaded when a call first needs them.
 */
export async function openStudy(
  recordings: string | readonly string[],
  options: OpenStudyOptions = {},
): Promise<Study> {
  const [study, { DEFAULT_ENCODER }] = await Promise.all([import("@surgkit/study"), import("@surgkit/features")]);
  const { encoder: given = DEFAULT_ENCODER } = options;
  let started: Promise<Engine> | undefined;
  const engine = (): Promise<Engine> => (started ??= startEngine(options));
  return study.openStudy(recordings, {
    ...options,
    engine,
    encoder: typeof given === "object" ? given : (task) => loadEncoder(given, { ...options, ...task }),
    describeEncoder: async (out) => ({
      name: typeof given === "object" ? undefined : recordedName(given, out),
      dtype: (await engine()).dtype,
    }),
  });
}
