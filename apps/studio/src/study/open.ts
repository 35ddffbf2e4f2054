// The served folder as a study. Only child processes import this.
import { relative } from "node:path";
import type { Engine } from "@surgkit/core";
import { datasetOf } from "@surgkit/datasets";
import { DEFAULT_ENCODER } from "@surgkit/features";
import { openStudy, type NamedRecording, type Study, type StudyOptions } from "@surgkit/study";
import { loadNamedEncoder, recordedName } from "@surgkit/study/encoders";
import { startEngine } from "../jobs/engine.js";
import type { Config } from "../options.js";
import { placeOf } from "./places.js";
import { listOperations } from "./recordings.js";
import { folderSources } from "./sources.js";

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
  /** Paths that have been located in the folder. The default is all of its operations. Only theirs of the predictions are read. */
  recordings?: readonly string[];
}

/** With every label that is on disk at each call, and the latest predictions. Open one for each job. */
export async function openFolderStudy(
  config: Config,
  { recordings, ...options }: FolderStudyOptions = {},
): Promise<Study> {
  const listed = await listOperations(config);
  const byPath = new Map(listed.map((own) => [own.path, own]));
  // One file of a joined operation may be opened by itself, and is then named by its path.
  const unlisted = (path: string): NamedRecording => ({ name: relative(config.folder, path), path });
  const chosen = recordings?.map((path) => byPath.get(path) ?? unlisted(path)) ?? listed;
  const labels = datasetOf(placeOf(config, "labels"), () => folderSources(config, listed, chosen));
  return openStudy({ named: chosen }, { labels, codebook: config.codebook, ...computeOptions(config), ...options });
}
