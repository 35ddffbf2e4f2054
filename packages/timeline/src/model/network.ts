// A temporal convolutional network: one stage of MS-TCN (Abu Farha and Gall, 2019). With no layers it is a linear head.
import { concat, linear, type Tensor } from "@surgkit/core";
import type { Track } from "@surgkit/features";
import { overTrack, upload, type Compute, type Reach, type Weights } from "./weights.js";

export const CHANNELS = 32;

export interface NetworkShape {
  layers: number;
  causal: boolean;
}

/** Each weight's shape, by name. */
export function shapesOf(width: number, layers: number, classes: number): Record<string, number[]> {
  const layer = (name: string, outputs: number, inputs: number): Record<string, number[]> => ({
    [`${name}.weight`]: [outputs, inputs],
    [`${name}.bias`]: [outputs],
  });
  if (layers === 0) return layer("input", classes, width);
  const shapes = layer("input", CHANNELS, width);
  for (let i = 0; i < layers; i++)
    Object.assign(
      shapes,
      layer(`layers.${i}.dilated`, CHANNELS, 3 * CHANNELS),
      layer(`layers.${i}.mix`, CHANNELS, CHANNELS),
    );
  return { ...shapes, ...layer("output", classes, CHANNELS) };
}

function reachOf({ layers, causal }: NetworkShape): Reach {
  const side = 2 ** layers - 1;
  return causal ? { before: 2 * side, after: 0 } : { before: side, after: side };
}

/** Each step beside two others that are `dilation` apart, as [steps, 3 × channels]. Past the ends are zeros. */
function taps(x: Tensor, dilation: number, causal: boolean): Tensor {
  const [steps, zeros] = [x.shape[0]!, x.engine.zeros([dilation, CHANNELS], "float32")];
  const padded = concat(causal ? [zeros, zeros, x] : [zeros, x, zeros]);
  const shifted = (tap: number): Tensor => padded.slice(0, tap * dilation, tap * dilation + steps);
  return concat(causal ? [shifted(0), shifted(1), x] : [shifted(0), x, shifted(2)], 1);
}

/** From [steps, width] to logits of [steps, classes]. `dropout` is given what each layer adds. */
export function logitsOf(
  input: Tensor,
  weight: (name: string) => Tensor,
  { layers, causal }: NetworkShape,
  dropout: (x: Tensor) => Tensor = (x) => x,
): Tensor {
  const apply = (name: string, x: Tensor): Tensor =>
    linear(x, weight(`${name}.weight`), { bias: weight(`${name}.bias`) });
  let x = apply("input", input);
  for (let i = 0; i < layers; i++) {
    const activated = apply(`layers.${i}.dilated`, taps(x, 2 ** i, causal)).maximum(0);
    x = x.add(dropout(apply(`layers.${i}.mix`, activated)));
  }
  return layers === 0 ? x : apply("output", x);
}

export const probabilitiesOf = (logits: Tensor, multiLabel: boolean): Tensor =>
  multiLabel ? logits.sigmoid() : logits.softmax();

/** Networks of one shape, whose logits are averaged. */
export interface Ensemble extends NetworkShape {
  multiLabel: boolean;
  members: readonly Weights[];
}

/** Probabilities of [steps, classes]. */
export function scoreSteps(ensemble: Ensemble, track: Track, compute: Compute): Promise<Float32Array> {
  const { members, multiLabel } = ensemble;
  return overTrack(track, reachOf(ensemble), compute, (x) => {
    const each = members.map((weights) => logitsOf(x, (name) => upload(x.engine, weights[name]!), ensemble));
    return probabilitiesOf(each.reduce((sum, logits) => sum.add(logits)).div(members.length), multiLabel);
  });
}
