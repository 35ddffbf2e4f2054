import type { App, Context } from "../context.js";

export const searchRoutes: (app: App, context: Context) => void = () => undefined;
