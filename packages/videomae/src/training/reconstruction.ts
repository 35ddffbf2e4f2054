import type { RgbImage } from "@surgkit/video";
import { gridOf, type ModelConfig } from "../model/config.js";
import type { Mask } from "../model/mask.js";

/** The first frame of a clip, in four states. */
export interface Reconstruction {
  original: RgbImage;
  /** With the hidden patches grey. */
  given: RgbImage;
  predicted: RgbImage;
  /** With each hidden patch in its true mean colour, which is what a prediction of zeros would show. */
  means: RgbImage;
}

/** `prediction` is [hidden tokens, L·3]. Normalised values get their patch's true mean and spread back. */
export function drawReconstruction(
  view: Uint8Array,
  mask: Mask,
  prediction: Float32Array,
  config: ModelConfig,
): Reconstruction {
  const { imageSize, patchSize, normalisedTargets } = config;
  const [{ cells, values }, side, frameBytes] = [gridOf(config), imageSize / patchSize, 3 * imageSize ** 2];
  const copy = (): Uint8ClampedArray => Uint8ClampedArray.from(view.subarray(0, frameBytes));
  const states = { original: copy(), given: copy(), predicted: copy(), means: copy() };
  for (const [row, token] of mask.hidden.entries()) {
    if (token >= cells) break;
    const corner = patchSize * (Math.floor(token / side) * imageSize + (token % side));
    // Where each of the tubelet's pixels lies in the view, by frame, row and column.
    const places = Array.from({ length: values / 3 }, (_, i) => {
      const [frame, y, x] = [Math.floor(i / patchSize ** 2), Math.floor(i / patchSize) % patchSize, i % patchSize];
      return frame * frameBytes + 3 * (corner + y * imageSize + x);
    });
    for (let channel = 0; channel < 3; channel++) {
      const truth = places.map((place) => view[place + channel]!);
      const mean = truth.reduce((sum, value) => sum + value) / truth.length;
      const spread = Math.sqrt(truth.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (truth.length - 1));
      for (const [i, place] of places.slice(0, patchSize ** 2).entries()) {
        const value = prediction[row * values + 3 * i + channel]!;
        states.given[place + channel] = 128;
        states.means[place + channel] = mean;
        states.predicted[place + channel] = normalisedTargets ? mean + spread * value : 255 * value;
      }
    }
  }
  const image = ({ buffer }: Uint8ClampedArray): RgbImage => ({
    width: imageSize,
    height: imageSize,
    data: new Uint8Array(buffer),
  });
  return {
    original: image(states.original),
    given: image(states.given),
    predicted: image(states.predicted),
    means: image(states.means),
  };
}
