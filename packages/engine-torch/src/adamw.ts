import type { Backend } from "@surgkit/core/experimental";
import { TYPE_CODES, type Handle } from "./addon.js";
import type { Aten } from "./aten.js";

/** libtorch's fused kernel, which passes over each tensor once. It works in place, so the weight is copied first. */
export function createAdamW(aten: Aten): Backend<Handle>["adamW"] {
  const { addon, device } = aten;
  return ({ weight, first, second }, gradient, { learningRate, weightDecay, betas, epsilon, updates }) => ({
    weight: aten.compose((call) => {
      const moved = call("clone", call("contiguous", weight));
      const count = call("full", [], updates, TYPE_CODES.float32, undefined, device);
      const lists = [[moved], [call("contiguous", gradient)], [first], [second], [], [count]];
      // Not through `call`: it has no result to release. The last two turn off AMSGrad and maximising.
      aten.call("_fused_adamw_", ...lists, learningRate, ...betas, weightDecay, epsilon, false, false);
      return moved;
    }),
    first: addon.alias(first),
    second: addon.alias(second),
  });
}
