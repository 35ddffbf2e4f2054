import type { Engine, Shape, Tensor } from "@surgkit/core";
import { elementCount } from "@surgkit/core/experimental";
import { between, randomStream } from "../random.js";

/** A weight's first value. As in the original code, matrices follow Glorot and Bengio, and the classifier starts near 0. */
export function freshWeight(engine: Engine, name: string, shape: Shape, seed: number): Tensor {
  if (shape.length === 1) return engine.full(shape, name.endsWith(".weight") ? 1 : 0);
  // A new decoder starts by predicting zeros, so that its first errors are not noise pushed into a trained encoder.
  if (name === "decoder.head.weight" || name.endsWith("time_embeddings")) return engine.zeros(shape);
  const count = elementCount(shape);
  const deviation =
    { mask_token: 0.02, "classifier.weight": 2e-5 }[name] ?? Math.sqrt(2 / (shape[0]! + count / shape[0]!));
  const random = randomStream({ seed, purpose: name });
  const [limit, values] = [Math.sqrt(3) * deviation, new Float32Array(count)];
  for (let i = 0; i < count; i++) values[i] = between(random, -limit, limit);
  return engine.tensor(values, shape);
}
