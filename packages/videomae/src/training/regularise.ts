// What full fine-tuning does to a whole batch. Axes: B clips, T frames, S pixels a side.
import { randomUniform, type RandomKey } from "@surgkit/base/internal";
import { scope, type Tensor } from "@surgkit/core";
import { randomBeta } from "d3-random";
import type { BlockOptions } from "../model/block.js";
import { below, randomStream, type Random } from "../random.js";
import type { ClipSample } from "./schedule.js";

/** [S, S], with 0 in a box that would cover `1 - kept` of the frame, were it not cut by the edges. */
function cutOut(side: number, kept: number, random: Random): Float32Array {
  const reach = Math.floor((side * Math.sqrt(1 - kept)) / 2);
  const [x, y, keeps] = [below(random, side), below(random, side), new Float32Array(side * side).fill(1)];
  for (let row = Math.max(0, y - reach); row < Math.min(side, y + reach); row++) {
    keeps.fill(0, row * side + Math.max(0, x - reach), row * side + Math.min(side, x + reach));
  }
  return keeps;
}

/**
 * Mixup (Zhang et al., 2018) or cutmix (Yun et al., 2019), with even chances where both are on. Each clip is mixed with
 * the one at the other end of the batch. pixels: [B, T, S, S, 3].
 */
export function mixBatch(
  pixels: Tensor,
  targets: readonly number[][],
  { mixup, cutmix }: { mixup: number; cutmix: number },
  key: RandomKey,
): { pixels: Tensor; targets: readonly number[][] } {
  if (mixup === 0 && cutmix === 0) return { pixels: pixels.alias(), targets };
  const random = randomStream(key);
  const cuts = cutmix > 0 && (mixup === 0 || random() < 0.5);
  const drawn = randomBeta.source(random)(cuts ? cutmix : mixup, cuts ? cutmix : mixup)();
  const side = cuts ? pixels.shape[2]! : 1;
  const keeps = cuts ? cutOut(side, drawn, random) : Float32Array.of(drawn);
  const kept = keeps.reduce((sum, share) => sum + share) / keeps.length;
  const partners = [...targets.keys()].reverse();
  return {
    pixels: scope(() => {
      const others = pixels.take(0, partners);
      return pixels
        .sub(others)
        .mul(pixels.engine.tensor(keeps, [side, side, 1], "float32"))
        .add(others);
    }),
    targets: targets.map((own, clip) =>
      own.map((value, i) => kept * value + (1 - kept) * targets[partners[clip]!]![i]!),
    ),
  };
}

/** Stochastic depth (Huang et al., 2016). The chance of a drop rises from 0 at the first block to `rate` at the last. */
export function dropPaths(
  samples: readonly ClipSample[],
  layers: number,
  rate: number,
): (layer: number) => BlockOptions["scales"] {
  if (rate === 0) return () => undefined;
  const uniform = samples.map(({ keyFor }) => randomUniform(keyFor("drop path"), 2 * layers));
  return (layer) => {
    const keep = 1 - (rate * layer) / Math.max(1, layers - 1);
    const scales = (branch: number): number[] => uniform.map((own) => (own[2 * layer + branch]! < keep ? 1 / keep : 0));
    return [scales(0), scales(1)];
  };
}
