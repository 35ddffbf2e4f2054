import type { TaskOptions } from "@surgkit/base";
import type { Engine } from "@surgkit/core";
import { loadParameters } from "@surgkit/core/weights";
import type { ModelConfig, Weights } from "../config.js";
import { buildNetwork, type Network } from "../model/network.js";

/** Settles what only the weights can tell. A stored head is used even where the configuration calls it tied. */
function configForWeights(config: ModelConfig, weights: Weights): ModelConfig {
  const tiedHead = config.decoder.tiedHead && !weights.has("decoder.lm_head.weight");
  const newline = config.newlineIsOptional && !weights.has("newline") ? "none" : config.newline;
  return { ...config, newline, decoder: { ...config.decoder, tiedHead } };
}

/** Reports every missing or misshapen weight before it loads any. The caller disposes of the network. */
export async function loadNetwork(
  config: ModelConfig,
  weights: Weights,
  engine: Engine,
  task: TaskOptions,
): Promise<Network> {
  const network = buildNetwork(configForWeights(config, weights));
  try {
    await loadParameters(network.parameters, weights, { engine, source: config.name, ...task });
    network.initialiseSeparators();
    return network;
  } catch (error) {
    network.dispose();
    throw error;
  }
}
