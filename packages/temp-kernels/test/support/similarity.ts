import { hostTensor } from "../../src/host.js";
import { randomArray, randomInputs } from "./values.js";

/** Large enough that every pass is split between threads. */
export const SHAPE = [13, 5, 5, 1500];

export function similarityTensors(): Record<"inputs" | "outputs", Record<string, ReturnType<typeof hostTensor>>> {
  const { visual, text } = randomInputs(SHAPE);
  const output = (shape: number[]): ReturnType<typeof hostTensor> => hostTensor("output", randomArray(shape, 0));
  return {
    inputs: { visual: hostTensor("visual", visual), text: hostTensor("text", text) },
    outputs: { patchScores: output(SHAPE.slice(0, 3)), frameScores: output(SHAPE.slice(0, 1)) },
  };
}
