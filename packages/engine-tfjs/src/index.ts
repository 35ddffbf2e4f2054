export { createEngine } from "./engine.js";
export { fromTfTensor, toTfTensor } from "./exchange.js";
export { setup } from "./setup.js";
