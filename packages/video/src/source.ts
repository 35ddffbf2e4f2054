import type { Origin } from "./derived/origin.js";
import type { IndexedFile } from "./file/planner.js";
import type { ImageSample } from "./identity/images.js";
import type { Rectangle, RgbImage, Size } from "./image/image.js";
import type { Display } from "./image/regions.js";
import type { ViewOf } from "./image/view.js";
import type { Range } from "./ranges.js";

/** What a source has besides, where its file is one of several that a stream was cut into. */
export interface Piece {
  /** All of those files, and which it is. */
  paths: string[];
  rank: number;
  /** Its first frame's position in the whole stream. */
  first: number;
  /** Seconds by which its own clock starts before the piece before it ends. */
  overlap: number;
  /** How long it lasts when it is read alone. NaN unless it is then whole, as it once had to be to be listed. */
  durationAlone: number;
  /** The positions around the cut at its end, some of which no file gives alone. */
  seam: Range;
  /** Of the piece whose frames follow. */
  nextId?: string;
}

/** One video file or frame folder, with no manifest applied. A frame's position is its rank in display order. */
export interface Source {
  path: string;
  id: string;
  /** For a folder, the numbered series that its images belong to. A prefix may have picked only some. */
  series?: { id: string; samples: ImageSample[]; names: readonly string[]; numbers: readonly number[] };
  /** By position: the picture's number in the footage, which is the same in every copy. */
  pictures: ArrayLike<number>;
  /** What a clip was cut from. */
  origins: readonly Origin[];
  /** By position, ascending: seconds from the source's start. */
  times: Float64Array;
  /** By position, ascending: each frame's index, where that is not simply its position. */
  indices?: readonly number[];
  duration: number;
  /** Of the first frame, as displayed. */
  size: Size;
  /** What its masks and crops are measured against. */
  display: Display;
  /** The part of a stereo frame that is shown. Masks and crops are still measured on the whole. */
  leftEye?: Rectangle;
  /** Whatever decides a frame's pixels, besides its digest. */
  decoding: unknown;
  notices: string[];
  piece?: Piece;
  /** A folder's file names, by position. */
  names?: readonly string[];
  /** What is known of a video file's frames. Throws if the file has changed since. */
  indexed?(): Promise<IndexedFile>;
  /** For each position, a hash of the data that its frame is decoded from. */
  digests(positions: readonly number[]): Promise<string[]>;
  /** Yields one new image for each position, in the order given. */
  read(positions: readonly number[], signal: AbortSignal | undefined, viewOf?: ViewOf): AsyncIterable<RgbImage>;
}

/** The id that its exclusions are filed under. */
export const footageId = ({ id, series }: Source): string => series?.id ?? id;
