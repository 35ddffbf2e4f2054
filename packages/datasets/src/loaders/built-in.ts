import type { Loader } from "./loader.js";
import { cholecT50 } from "./sources/cholect50.js";
import { endoscapes } from "./sources/endoscapes.js";

export const BUILT_IN: readonly Loader[] = [cholecT50, endoscapes];
