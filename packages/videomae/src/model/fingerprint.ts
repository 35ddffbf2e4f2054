// Identifies weights by their values, however they were stored.
import { createHash } from "node:crypto";
import { partOf, type Network } from "./network.js";

function hashOf({ parameters }: Network, config: unknown, inEncoder: boolean): string {
  const hash = createHash("sha256").update(JSON.stringify(config));
  for (const [name, { value }] of parameters.entries()) {
    if ((partOf(name) === "encoder") === inEncoder) hash.update(value.toFloat32Array());
  }
  return hash.digest("hex");
}

export const encoderFingerprint = (network: Network): string =>
  hashOf(network, { ...network.config, decoder: null, headEpsilon: null }, true);

/** With the decoder or the head. `encoder` is the encoder's, which is not hashed again. */
export const wholeFingerprint = (network: Network, encoder: string): string =>
  hashOf(network, [network.config, encoder], false);
