import { loadSurgTemp as loadOnEngine, type LoadOptions, type SurgTemp } from "@surgkit/surgtemp";
import { withEngine, type ComputeOptions } from "../engines.js";

export type SurgTempOptions = Omit<LoadOptions, "engine"> & ComputeOptions;

/** Loads SurgTEMP, by default on SmolVLM2-500M, and starts its engine. The first time, `setup` must have run. */
export async function loadSurgTemp(options: SurgTempOptions = {}): Promise<SurgTemp> {
  return loadOnEngine(await withEngine(options));
}
