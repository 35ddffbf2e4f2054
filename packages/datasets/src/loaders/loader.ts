import type { Codebook } from "../records/codebook.js";
import type { Agreement, Aside, DataRecord, Licence, RecordingChoice, Subject } from "../records/record.js";

/** A record as a loader gives it. `time` may be left out where it is `frame / footage.fps`. */
export type LoadedRecord = Omit<DataRecord, "dataset" | "licence">;

export interface LoaderContext {
  /** Tells the user something, such as what was assumed or left out. A repeated text is shown once. */
  warn(text: string): void;
  /** Lists a task's classes in the source's order, so that those that never occur are counted too. */
  declare(task: string, classes: readonly string[], multiLabel?: boolean): void;
  useCodebook(codebook: Codebook): void;
  /** Says how far the annotators agree whose majority the records are. */
  noteAgreement?(task: string, agreement: Agreement): void;
  /** False where the job puts no operations on sides, and so need not know their patients. */
  splitting?: boolean;
  signal?: AbortSignal;
  /** @internal */
  importing?: RecordingChoice;
  /** @internal */
  aside?: Aside;
  /** @internal */
  onCase?: (subject: Subject) => void;
}

/** Reads one source's layout. */
export interface Loader {
  /** What users call it. Letter case and punctuation are ignored when it is looked up. */
  name: string;
  licence: Licence;
  /**
   * `path` is absolute and exists. The records of one footage must come together, and each task's frames in order.
   * Every record is checked, so a loader need not check its own.
   */
  read(path: string, context: LoaderContext): AsyncIterable<LoadedRecord>;
}

const CREATIVE_COMMONS = {
  "CC-BY-4.0": "Any use, with credit.",
  "CC-BY-NC-4.0": "Non-commercial use only, with credit.",
  "CC-BY-NC-SA-4.0": "Non-commercial use only, with credit. What is made from it must carry the same licence.",
  "CC-BY-NC-ND-4.0": "Non-commercial use only, with credit. Nothing made from it, such as a clip, may be passed on.",
};

export function creativeCommons(name: keyof typeof CREATIVE_COMMONS, credit: string): Licence {
  return { name, terms: CREATIVE_COMMONS[name], credit, redistributable: !name.includes("-ND-") };
}

/** Terms that forbid passing clips on, or are not known to allow it. */
export function restricted(name: string, terms: string, credit: string): Licence {
  return { name, terms, credit, redistributable: false };
}
