import type { TaskOptions } from "@surgkit/base";
import { checkInteger, formatSeconds, invalidArgument } from "@surgkit/base/internal";
import { resize, type Frame, type ResizeOptions, type Size } from "@surgkit/video";
import { checkSeconds } from "@surgkit/video/internal";

/** The image encoder that indexes recordings, unless another is named. */
export const DEFAULT_ENCODER = "google/siglip2-base-patch16-224";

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
  /** Where it has a text tower: a vector for each sentence, whose cosine with a frame's says how well it describes that. */
  encodeText?(sentences: readonly string[], task: TaskOptions): Promise<Float32Array[]>;
}

/** An `encode` whose first step is to resize each frame, in its two steps. */
interface Steps {
  resizes: (size: Size) => readonly ResizeOptions[];
  encodeResized: Encoder["encode"];
}

/** Kept by function and not by encoder, so that a copy of an encoder with another `encode` still gets whole frames. */
const stepsByEncode = new WeakMap<Encoder["encode"], Steps>();

/**
 * Makes an encoder's `encode` that resizes each frame by `resizes`, in turn, and then calls `encodeResized`. Where
 * Surgkit reads the frames for it, the reader's threads do that resizing, to the same bytes.
 */
export function resizingFirst(
  resizes: (size: Size) => readonly ResizeOptions[],
  encodeResized: Encoder["encode"],
): Encoder["encode"] {
  const resized = (frame: Frame): Frame =>
    resizes(frame).reduce((from: Frame, options) => ({ ...from, ...resize(from, options) }), frame);
  const encode: Encoder["encode"] = (frames, task) => encodeResized(frames.map(resized), task);
  stepsByEncode.set(encode, { resizes, encodeResized });
  return encode;
}

export function stepsOf(encoder: Encoder): Partial<Steps> & Pick<Steps, "encodeResized"> {
  // eslint-disable-next-line @typescript-eslint/unbound-method -- it is only a key
  return stepsByEncode.get(encoder.encode) ?? { encodeResized: (frames, task) => encoder.encode(frames, task) };
}

/** An encoder may be plain JavaScript, so what it returns is not trusted. */
export function checkFeatures(features: Features): Features {
  if (!Array.isArray((features as Features | undefined)?.shape))
    throw invalidArgument("An encoder must return { data, shape }: a Float32Array, and its shape, such as [512].");
  const { data, shape } = features;
  if (data instanceof Float32Array && data.length === shape.reduce((product, side) => product * side, 1))
    return features;
  throw invalidArgument(`An encoder must give a Float32Array of the shape that it states, [${shape.join(", ")}].`);
}

/** The same encoder, which refuses NaN and infinity before they can be stored. */
export function validated(encoder: Encoder): Encoder {
  if (typeof (encoder as Encoder | undefined)?.id !== "string" || !encoder.id || typeof encoder.encode !== "function")
    throw invalidArgument("An encoder must be an object with an id, a number of frames and an encode function.");
  const [{ id, frames, frameSeconds }, { resizes, encodeResized }] = [encoder, stepsOf(encoder)];
  checkInteger("An encoder's frames", frames, 1);
  if (frameSeconds !== undefined) checkSeconds("An encoder's frameSeconds", frameSeconds);
  const encode: Encoder["encode"] = async (window, task) => {
    const features = checkFeatures(await encodeResized(window, task));
    if (features.data.every(Number.isFinite)) return features;
    throw invalidArgument(`The encoder "${id}" gave NaN or infinity at ${formatSeconds(window[0]!.time)}.`);
  };
  return { id, frames, frameSeconds, encode: resizes ? resizingFirst(resizes, encode) : encode };
}
