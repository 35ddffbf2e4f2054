import type { WeightEntry } from "@surgkit/core/weights";
import type { ModelConfig } from "../model/config.js";
import { partOf } from "../model/network.js";
import type { ModelRecord } from "./record.js";

export interface Classes {
  names: string[];
  multiLabel: boolean;
}

/** Weights that have been found and described, and not yet loaded. */
export interface ModelSource {
  name: string;
  /** `image` is a ViT, which is inflated as it loads. */
  kind: "video" | "image" | "random";
  config: ModelConfig;
  /** By our names. */
  entries: Map<string, WeightEntry>;
  record: ModelRecord;
  classes?: Classes;
}

export const hasDecoder = ({ entries }: ModelSource): boolean =>
  [...entries.keys()].some((name) => partOf(name) === "decoder");
