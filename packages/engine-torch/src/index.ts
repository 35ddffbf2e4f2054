export { createEngine } from "./engine.js";
export { setup } from "./setup.js";
