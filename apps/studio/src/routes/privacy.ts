import type { App, Context } from "../context.js";

export const privacyRoutes: (app: App, context: Context) => void = () => undefined;
