import { invalidArgument, shuffled, type RandomKey } from "@surgkit/base/internal";
import { gridOf, type ModelConfig } from "./config.js";

/** One clip's tokens, each list in ascending order. */
export interface Mask {
  visible: number[];
  hidden: number[];
}

export function hiddenCells(config: ModelConfig, ratio: number): number {
  const { cells } = gridOf(config);
  const count = Math.trunc(ratio * cells);
  if (count > 0 && count < cells) return count;
  throw invalidArgument(
    `maskRatio: ${ratio} hides ${count} of a frame's ${cells} patches. It must leave some of each.`,
  );
}

/** Hides the same patches in every frame, so that none can be copied from its neighbour in time. */
export function tubeMask(config: ModelConfig, ratio: number, key: RandomKey): Mask {
  const { cells, tokens } = gridOf(config);
  const hides = new Set(shuffled(Array(cells).keys(), key).slice(0, hiddenCells(config, ratio)));
  const all = [...Array(tokens).keys()];
  return {
    visible: all.filter((token) => !hides.has(token % cells)),
    hidden: all.filter((token) => hides.has(token % cells)),
  };
}
