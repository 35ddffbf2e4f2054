export { loaderNames, openDataset, registerLoader, registerLoaderModule } from "./registry.js";
