import { SurgkitError } from "@surgkit/base";
import type { IndexedFile } from "./file/read-frames.js";
import type { RgbImage, Size } from "./image/image.js";

/** Over 46 hours at 60 frames a second. */
export const MAX_FRAMES = 10_000_000;

/** One video file or frame folder, with no manifest applied. A frame's position is its rank in display order. */
export interface Source {
  path: string;
  /** By position, ascending: seconds from the source's start. */
  times: Float64Array;
  /** By position, ascending: each frame's index, where that is not simply its position. */
  indices?: readonly number[];
  duration: number;
  /** Of the first frame, as displayed. */
  size: Size;
  notices: string[];
  /** A folder's file names, by position. */
  names?: readonly string[];
  /** What is known of a video file's frames. Throws if the file has changed since. */
  indexed?(): Promise<IndexedFile>;
  /** Yields one new image for each position, in the order given. */
  read(positions: readonly number[], signal: AbortSignal | undefined): AsyncIterable<RgbImage>;
}

export function unreadable(path: string, causeAndRemedy: string, options?: ErrorOptions): SurgkitError {
  return new SurgkitError("UNREADABLE_VIDEO", `Cannot read ${path}: ${causeAndRemedy}`, options);
}

export function unsupported(path: string, causeAndRemedy: string, options?: ErrorOptions): SurgkitError {
  return new SurgkitError("UNSUPPORTED_FORMAT", `Cannot read ${path}: ${causeAndRemedy}`, options);
}
