import type { EngineOptions } from "@surgkit/core";
import type { StudyOptions } from "@surgkit/study";
import type { AnswererOptions, LoadOptions } from "@surgkit/surgtemp";

export interface StudioOptions
  extends
    EngineOptions,
    Pick<StudyOptions, "predictions" | "codebook" | "detector">,
    Pick<LoadOptions, "model" | "adapter" | "merge" | "imageSize" | "cache"> {
  /** With recordings, question sets and predictions. Nothing outside it is served. */
  folder: string;
  /** Each is what `--labels` takes: `NAME=PATH`, a file of labels, or a folder of timelines. Answers are computed from them. */
  labels?: string | readonly string[];
  /** The default, 0, takes any that is free. */
  port?: number;
  /** The default is 127.0.0.1. */
  host?: string;
  /** Of 16 characters or more. Programs send it as a bearer token, and the page asks for it. The default is a new one. */
  token?: string;
  /** Further names that the studio is reached by, such as a proxy's. */
  allowHosts?: readonly string[];
  /** Where labels, models and history are kept. The default is `.surgkit` in the folder. */
  state?: string;
  /** The default is torch. */
  engine?: "torch" | "tfjs";
  /** As `--encoder` takes it, for indexing, training and finding. The default is SigLIP 2. */
  encoder?: string;
  /** For questions that do not give their own. */
  settings?: AnswererOptions;
  /** A VideoMAE classifier, whose timeline is drawn under the player. */
  classifier?: string;
}

/** What the child processes are told. Both paths are real ones. */
export type Config = Omit<StudioOptions, "token"> & { state: string };

export const LIMITS = {
  bodyBytes: 256 * 1024,
  /** An edit may replace thousands of marks at once. */
  editBytes: 4 * 1024 ** 2,
  /** Of a file of labels that is imported. */
  importBytes: 24 * 1024 ** 2,
  /** Behind the question that is being answered. */
  waitingQuestions: 8,
  /** How far back a follow-up can refer. */
  earlierQuestions: 20,
  /** For each of the other processes. */
  waitingJobs: 512,
  /** On the board: as many may be open, and as many that have ended are remembered. */
  listedJobs: 50,
  /** Of the served folder. */
  depth: 12,
  entries: 2_000_000,
};
