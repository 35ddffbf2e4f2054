import { groupBy } from "@surgkit/base/internal";
import type { ParameterGroup } from "@surgkit/core/training";
import { partOf, type Network } from "../model/network.js";
import type { FinetuningSettings, Settings } from "./settings.js";

type Rates = Settings & Partial<Pick<FinetuningSettings, "layerDecay" | "backbone">>;

/** Rates fall by `layerDecay` from the head to the embedding. Vectors, positions and the mask token have no weight decay. */
export function parameterGroups({ parameters, config }: Network, rates: Rates): ParameterGroup[] {
  const { learningRate, weightDecay, layerDecay = 1, backbone } = rates;
  const top = config.encoder.layers + 1;
  const depthOf = (name: string): number => {
    const block = /^videomae\.encoder\.layer\.(\d+)\./.exec(name)?.[1];
    return block ? Number(block) + 1 : name.startsWith("videomae.embeddings.") ? 0 : top;
  };
  const trained = parameters.entries().filter(([name]) => backbone !== "frozen" || partOf(name) === "head");
  const placed = trained.map((entry) => ({
    entry,
    depth: layerDecay === 1 ? top : depthOf(entry[0]),
    decays: entry[0].endsWith(".weight") && entry[1].shape.length > 1,
  }));
  return [...groupBy(placed, ({ depth, decays }) => `${decays ? "matrices" : "vectors"} ${depth}`)].map(
    ([name, own]) => ({
      name,
      parameters: own.map(({ entry }) => entry),
      learningRate: learningRate * layerDecay ** (top - own[0]!.depth),
      weightDecay: own[0]!.decays ? weightDecay : 0,
    }),
  );
}
