import type { TaskOptions } from "@surgkit/base";
import type { Encoder, StoreOptions } from "@surgkit/features";
import type { NamedRecording } from "./indexing/find-recordings.js";
import type { KnownOperations } from "./operations/known.js";
import type { Screener } from "./privacy/screener.js";

/** What a study lends to its jobs. Each call looks at the files as they are now. */
export interface Archive {
  /** Throws if the study was opened without any. */
  recordings(task: TaskOptions): Promise<NamedRecording[]>;
  /** Undefined if the study was opened without labels. */
  operations(task: TaskOptions): Promise<KnownOperations | undefined>;
  /** It is loaded when it is first asked for, and the study disposes of it. */
  encoder(task: TaskOptions): Promise<Encoder>;
  /** What looks through footage that is to be passed on. It loads the encoder. */
  screener(task: TaskOptions): Promise<Screener>;
  /** Seconds between steps. */
  every?: number;
  /** Frames a second of a folder's numbering. */
  fps?: number;
  cache?: StoreOptions;
}
