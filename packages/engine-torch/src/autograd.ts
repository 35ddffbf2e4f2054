import type { Autograd, BackwardRule } from "@surgkit/core/experimental";
import { engineError, type Handle } from "./addon.js";
import type { Aten } from "./aten.js";

/** libtorch's own autograd. Custom rules stay here, and its graph refers to them by number. */
export function createAutograd({ addon, call }: Aten): Autograd<Handle> {
  const rules = new Map<number, BackwardRule<Handle>>();
  let nextRule = 0;

  return {
    track: (x) => addon.track(x),
    isTracked: (x) => addon.isTracked(x),
    detach: (x) => call("detach", x),
    reset: () => rules.clear(),

    attach(inputs, outputs, rule) {
      rules.set(nextRule, rule);
      return addon.attach(inputs, outputs, nextRule++);
    },

    backward(scalar, leaves) {
      // A rule's error waits here while libtorch unwinds, so that the caller gets the original.
      const thrown: unknown[] = [];
      try {
        return addon.backward(scalar, leaves, (rule, upstream) => {
          try {
            return rules.get(rule)!(upstream);
          } catch (error) {
            thrown.push(error);
            return undefined;
          } finally {
            for (const handle of upstream) addon.release(handle);
          }
        });
      } catch (error) {
        throw thrown.length > 0 ? thrown[0] : engineError("The backward pass", error);
      }
    },
  };
}
