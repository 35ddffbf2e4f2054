import type { App, Context } from "../context.js";

export const overviewRoutes: (app: App, context: Context) => void = () => undefined;
