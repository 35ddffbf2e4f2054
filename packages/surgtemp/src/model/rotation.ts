import type { Engine, Tensor } from "@surgkit/core";

export interface RotationConfig {
  theta: number;
  /** Llama 3's stretching of the slow frequencies. */
  scaling?: { factor: number; lowFrequency: number; highFrequency: number; originalContext: number };
}

/** [tokens, head width / 2] each. */
export interface Rotation {
  cos: Tensor;
  sin: Tensor;
}

/** Radians per position for each pair of a head. Rounded to float32 step by step, as the models were trained. */
export function rotationFrequencies({ theta, scaling }: RotationConfig, headWidth: number): Float32Array {
  return new Float32Array(headWidth / 2).map((_, pair) => {
    const frequency = 1 / Math.fround(theta ** Math.fround((2 * pair) / headWidth));
    if (!scaling) return frequency;
    const turns = (scaling.originalContext * frequency) / (2 * Math.PI);
    const blend = (turns - scaling.lowFrequency) / (scaling.highFrequency - scaling.lowFrequency);
    const kept = Math.min(Math.max(blend, 0), 1);
    return frequency * (kept + (1 - kept) / scaling.factor);
  });
}

export function rotationAt(engine: Engine, frequencies: Float32Array, start: number, tokens: number): Rotation {
  const pairs = frequencies.length;
  const angles = new Float32Array(tokens * pairs).map(
    (_, i) => (start + Math.floor(i / pairs)) * frequencies[i % pairs]!,
  );
  return {
    cos: engine.tensor(angles.map(Math.cos), [tokens, pairs]),
    sin: engine.tensor(angles.map(Math.sin), [tokens, pairs]),
  };
}
