// What native/video takes and gives. A timestamp is in the stream's units, and a number that is not known is NaN.
import type { Extent } from "../file/bytes.js";
import type { Rectangle, Size } from "../image/image.js";
import type { Orientation } from "../image/orientation.js";
import type { Taps } from "../image/resize.js";

export interface Demuxing {
  /** Gives each picture of an MPEG-4 stream with packed B-frames a packet and a timestamp of its own. */
  unpacks?: boolean;
  /** Leaves out the last packet. */
  dropsLast?: boolean;
}

interface NativeSource extends Demuxing {
  extents: readonly Extent[];
  /** Helps to tell the container, and is never opened. */
  name: string;
  /** The demuxers that may be used, between commas. */
  containers: string;
  maxSide: number;
}

/** The half of a frame that holds the left eye's picture. It is empty unless the frame is tagged as stereo. */
export type Half = "left" | "right" | "top" | "bottom" | "";

interface Description extends Size {
  container: string;
  codec: string;
  videoStreams: number;
  timeBase: Float64Array;
  averageRate: number;
  baseRate: number;
  /** These three are in seconds. */
  streamStart: number;
  fileStart: number;
  duration: number;
  created: string;
  reorders: boolean;
  hasFields: boolean;
  pixelAspect: number;
  pixelFormat: string;
  isFullRange: boolean;
  colourMatrix: string;
  transfer: string;
  /** Nine numbers, or none. */
  displayMatrix: Float64Array;
  leftEye: Half;
  hasContainerCrop: boolean;
}

/** `masks` and `crop` are in pixels of `square`, before it is turned. */
export interface Rendering {
  stored: Size;
  square: Size;
  deinterlaces: boolean;
  hdr: "PQ" | "HLG" | undefined;
  masks: Rectangle[];
  crop: Rectangle;
  orientation: Orientation;
  resampling: (Taps & { isAcross: boolean })[];
  /** Asks for limited-range YUV 4:2:0 of this size, and not RGB. The matrix is BT.709 or else BT.601. */
  yuv: (Size & { isBt709: boolean }) | undefined;
}

/** native/video/pass.h explains these two. */
export interface NativePass {
  key: number;
  seeks: Float64Array;
  wanted: Float64Array;
  counts: boolean;
  skips: boolean;
  threads: number;
}

export interface PassReport {
  sent: Float64Array;
  shown: Float64Array;
  /** The wanted frame's width, height and pixel aspect. Empty if it did not come. */
  shape: Float64Array;
}

/** A listing has no `rows` once it is over. */
export interface Jobs {
  describe(): Description;
  /** Rows of timestamp, decoding time, duration, offset, size and flags. `firstBreak` is where bytes were first lost. */
  packets(most: number, withData: boolean): { rows: Float64Array; data: Uint8Array; firstBreak: number };
  /** The container's own index, as rows of decoding time, offset and flags. */
  index(): { rows: Float64Array };
  seek(stamp: number): { found: boolean };
  /** Rows of own timestamp, likeliest timestamp, duration, whether a keyframe, whether interlaced, width and height. */
  frames(packetLimit: number, threads: number): { rows: Float64Array; leftEye: Half; hadErrors: boolean };
  prepare(rendering: Rendering): object;
  begin(pass: NativePass): object;
  /** Nothing may touch `output` until the result has come. */
  read(output: Uint8Array): PassReport;
}

export interface Failure {
  failure: "kind" | "invalid" | "stream" | "codec" | "large" | "io" | "memory" | "misuse" | "closed";
  detail: string;
}

/** A thread with one open file. */
export type NativeReader = { [Name in keyof Jobs]: (...args: Parameters<Jobs[Name]>) => void } & {
  /** Whether it stops Node from exiting. At first it does not. */
  keepAlive(alive: boolean): void;
  /** Stops the job in hand, and drops the others. */
  close(): void;
};

export interface Libav {
  /** `onResult` gets each job's result or `Failure` in order, and `{ ended: true }` once the file is closed. */
  Reader: new (source: NativeSource, onResult: (result: object) => void) => NativeReader;
  /** FFmpeg's, such as `5.1.9`. */
  release: string;
  libavformatMajor: number;
}
