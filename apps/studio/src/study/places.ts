import { join } from "node:path";
import type { Config } from "../options.js";

/** The state folder's own folders. None is there until something is written to it. */
export const placeOf = (
  { state }: Pick<Config, "state">,
  name: "labels" | "predictions" | "models" | "screenings" | "summaries" | "reels",
): string => join(state, name);
