import { join } from "node:path";
import type { Config } from "../options.js";

export const OWN_FOLDERS = ["labels", "predictions", "models", "screenings"] as const;

/** The state folder's own folders. None is there until something is written to it. */
export const placeOf = ({ state }: Pick<Config, "state">, name: (typeof OWN_FOLDERS)[number]): string =>
  join(state, name);
