export { setup, type SetupOptions } from "./setup.js";
