// For authors of engines and native kernels. Anything here may change in any release.
export type * from "./backend.js";
export { availableHostMemory, parseDevice } from "./device.js";
export { BYTES_PER_ELEMENT, type StoredType } from "./dtype.js";
export { defineEngine } from "./engine.js";
export { runKernel } from "./kernel.js";
export { loadOnlyEngine } from "./only-engine.js";
export { broadcastShapes, elementCount, formatShape } from "./shape.js";
