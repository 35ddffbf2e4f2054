import type { TaskOptions } from "@surgkit/base";
import type { Frame } from "@surgkit/video";

/** Row-major. One vector has the shape `[width]`. */
export interface Features {
  data: Float32Array;
  shape: number[];
}

/** Turns frames into vectors. */
export interface Encoder {
  /** Stands for all that its features depend on but the frames: weights, preprocessing and type. Equal ids share stored features. */
  readonly id: string;
  /** How many frames it takes at once, which is 1 for an image encoder. */
  readonly frames: number;
  /** The time that it expects from one of those frames to the next, in seconds. */
  readonly frameSeconds?: number;
  /** The frames come in order, masked and cropped. It must not change them. */
  encode(frames: readonly Frame[], task: TaskOptions): Promise<Features>;
}
