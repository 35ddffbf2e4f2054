import type { Provenance } from "@surgkit/video";

/** A vector for each step of a recording, which is usually a second. Gaps and excluded spans have no steps. */
export interface Track {
  /** The id of the encoder that made it. Features that were made elsewhere have none. */
  encoder?: string;
  /** Seconds between steps. */
  every: number;
  /** When each step starts, in seconds on the recording's clock, in order. */
  times: Float64Array;
  /** When each step ends, which is when the next starts unless there is a gap. No frame after that went into its vector. */
  ends: Float64Array;
  width: number;
  /** [steps, width], row by row. */
  vectors: Float32Array;
  /** The footage that it was made from, for `whyWithdrawn` of `@surgkit/video`. */
  footage?: Provenance;
  /** The `sourceIds` of its recording. */
  sourceIds?: readonly string[];
}
