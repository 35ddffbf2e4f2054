export type { StudioOptions } from "./options.js";
export { startStudio, type Studio } from "./studio.js";
