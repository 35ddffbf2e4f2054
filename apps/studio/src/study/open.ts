// The served folder as a study. Only child processes import this.
import type { Engine } from "@surgkit/core";
import { DEFAULT_ENCODER } from "@surgkit/features";
import { openStudy, type Study, type StudyOptions } from "@surgkit/study";
import { loadNamedEncoder, recordedName } from "@surgkit/study/encoders";
import { startEngine } from "../jobs/engine.js";
import type { Config } from "../options.js";

let started: Promise<Engine> | undefined;

/** What a study of this folder computes with. Nothing is loaded until it is needed. */
export function computeOptions(config: Config): Pick<StudyOptions, "cache" | "detector"> &
  Required<Pick<StudyOptions, "describeEncoder">> & {
    engine: () => Promise<Engine>;
    encoder: Extract<StudyOptions["encoder"], (...given: never[]) => unknown>;
  } {
  const { encoder: name = DEFAULT_ENCODER, cache, detector } = config;
  const engine = (): Promise<Engine> => (started ??= startEngine(config));
  return {
    engine,
    detector,
    cache: typeof cache === "object" ? cache : undefined,
    encoder: (task) => loadNamedEncoder(name, { ...task, engine }),
    describeEncoder: async (out) => ({ name: recordedName(name, out), dtype: (await engine()).dtype }),
  };
}

export interface FolderStudyOptions extends StudyOptions {
  /** Paths that have been located in the folder. The default is all of its operations. */
  recordings?: readonly string[];
}

/** With every label that is on disk now, and the latest predictions. Open one for each job. */
export function openFolderStudy(config: Config, { recordings, ...options }: FolderStudyOptions = {}): Promise<Study> {
  const { folder, labels, predictions, codebook } = config;
  return openStudy(recordings ?? folder, { labels, predictions, codebook, ...computeOptions(config), ...options });
}
