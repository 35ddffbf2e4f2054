import type { Backend } from "@surgkit/core/experimental";
import { hold, type Handle } from "./tape.js";
import { inArena } from "./value.js";

/** In plain operations, because TensorFlow's own optimizer kernels work on variables, which the binding lacks. */
export const adamW: Backend<Handle>["adamW"] = (state, { value: gradient }, step) =>
  inArena(() => {
    const { learningRate, weightDecay, betas, epsilon, updates } = step;
    const first = state.first.value.mul(betas[0]).add(gradient.mul(1 - betas[0]));
    const second = state.second.value.mul(betas[1]).add(gradient.map("Square").mul(1 - betas[1]));
    const spread = second.div(1 - betas[1] ** updates).map("Sqrt");
    const move = first.div(spread.add(epsilon)).mul(learningRate / (1 - betas[0] ** updates));
    const weight = state.weight.value.mul(1 - learningRate * weightDecay).sub(move);
    return { weight: hold({ value: weight }), first: hold({ value: first }), second: hold({ value: second }) };
  });
