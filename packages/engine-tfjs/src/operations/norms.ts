import type { Differentiated } from "../tape.js";
import type { Value } from "../value.js";

export function rmsNorm(x: Value, weight: Value, epsilon: number): Differentiated {
  const scale = x.map("Square").reduce("Mean").add(epsilon).map("Rsqrt");
  const normed = x.mul(scale);
  const ofInput = (ofNormed: Value): Value => ofNormed.sub(normed.mul(ofNormed.mul(normed).reduce("Mean"))).mul(scale);
  return {
    value: normed.mul(weight),
    reads: [[normed, scale, weight], [normed]],
    gradients: (upstream) => [() => ofInput(upstream.mul(weight)), () => upstream.mul(normed).sumTo(weight.shape)],
  };
}

const centred = (x: Value): Value => x.sub(x.reduce("Mean"));

/** An RMS norm of the centred input, plus a bias. Centring is its own transpose, so it also carries the gradient. */
export function layerNorm(x: Value, weight: Value, bias: Value, epsilon: number): Differentiated {
  const { value, reads, gradients } = rmsNorm(centred(x), weight, epsilon);
  return {
    value: value.add(bias),
    reads,
    gradients(upstream) {
      const [ofCentred, ofWeight] = gradients(upstream);
      return [() => centred(ofCentred!()), ofWeight!, () => upstream.sumTo(bias.shape)];
    },
  };
}
