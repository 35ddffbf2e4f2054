import type { App, Context } from "../context.js";

export const learningRoutes: (app: App, context: Context) => void = () => undefined;
