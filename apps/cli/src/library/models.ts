// Each model's package is imported on demand, so that a command for one does not pay for the other.
import type { LoadOptions as SurgTempLoadOptions, SurgTemp } from "@surgkit/surgtemp";
import type { LoadOptions as VideoMaeLoadOptions, VideoMae } from "@surgkit/videomae";
import { withEngine, type ComputeOptions } from "./engines.js";

export type SurgTempOptions = Omit<SurgTempLoadOptions, "engine"> & ComputeOptions;
export type VideoMaeOptions = Omit<VideoMaeLoadOptions, "engine"> & ComputeOptions;

/** Starts an engine and loads SurgTEMP, by default on SmolVLM2-500M. `setup` must have run once on this machine. */
export async function loadSurgTemp(options: SurgTempOptions = {}): Promise<SurgTemp> {
  return (await import("@surgkit/surgtemp")).loadSurgTemp(await withEngine(options));
}

/** Starts an engine and loads a VideoMAE classifier or encoder. `setup` must have run once on this machine. */
export async function loadVideoMae(options: VideoMaeOptions): Promise<VideoMae> {
  return (await import("@surgkit/videomae")).loadVideoMae(await withEngine(options));
}
