export { openFootage, writeFootageManifest } from "../footage.js";
export { openDataset } from "./dataset.js";
export type { LoadedRecord, Loader, LoaderContext } from "./loader.js";
export { findOperation } from "./operations.js";
export { loaderNames, registerLoader, registerLoaderModule } from "./registry.js";
