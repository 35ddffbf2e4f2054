// Axes: B clips, T frames, S pixels a side, G patches a side, N tokens, L pixels in a tubelet.
import { scope, type Engine, type Tensor } from "@surgkit/core";
import { gridOf, type ModelConfig } from "./config.js";

/** Clips of packed RGB frames, as [B, T, S, S, 3] in float32 from 0 to 255. */
export function pixelsOf(engine: Engine, clips: readonly Uint8Array[], { frames, imageSize }: ModelConfig): Tensor {
  const values = new Float32Array(clips.length * clips[0]!.length);
  clips.forEach((clip, i) => values.set(clip, i * clip.length));
  return engine.tensor(values, [clips.length, frames, imageSize, imageSize, 3], "float32");
}

/** From pixels to [B·N, 3, L]. Tokens run by time, row and column, and their values in the order of a Conv3d's weight. */
export function toTubelets(pixels: Tensor, config: ModelConfig): Tensor {
  const { tubelet, patchSize, imageSize } = config;
  const side = imageSize / patchSize;
  return scope(() =>
    pixels
      .reshape([-1, tubelet, side, patchSize, side, patchSize, 3])
      .permute([0, 2, 4, 6, 1, 3, 5])
      .reshape([-1, 3, gridOf(config).values / 3]),
  );
}

/** What the decoder is to predict for tubelets of [rows, 3, L]: [rows, L·3], with the channel last. */
export function targetsOf(tubelets: Tensor, { normalisedTargets }: ModelConfig): Tensor {
  const [rows, , length] = tubelets.shape as [number, number, number];
  return scope(() => {
    let values = tubelets.div(255);
    if (normalisedTargets) {
      // Centred in whole numbers, where a flat patch gives exactly 0 and not a rounding error over 1e-6.
      const centred = tubelets.sub(tubelets.mean(-1, { keepAxes: true }));
      const variance = centred
        .square()
        .sum(-1, { keepAxes: true })
        .div(length - 1);
      values = centred.div(variance.sqrt().add(255e-6));
    }
    return values.transpose().reshape([rows, -1]);
  });
}
