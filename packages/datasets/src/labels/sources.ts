import type { Timeline } from "@surgkit/timeline/format";
import type { Codebook } from "../records/codebook.js";
import type { LabelSet } from "./label-set.js";
import type { Identity } from "./same-operation.js";

/** Something that the source at `path` says of one recording. */
export interface Statement {
  path: string;
  of: Identity;
}

/** Its timeline has no steps. Whatever a person said in it is among the labels too. */
export type Prediction = Statement & { timeline: Timeline };

/** All that some datasets hold. */
export interface Sources extends LabelSet {
  /** The findings of all their codebooks. */
  codebook?: Codebook;
  predictions: Prediction[];
  details: (Statement & { details: Map<string, string> })[];
}
