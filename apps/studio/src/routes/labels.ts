import type { App, Context } from "../context.js";

export const labelRoutes: (app: App, context: Context) => void = () => undefined;
