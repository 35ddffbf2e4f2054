import { jobSchema } from "../board/schemas.js";
import type { App, Context } from "../context.js";
import type { ModelsJobs } from "../jobs/models.js";
import { listInterrupted, placeOrder } from "../learning/orders.js";
import { selectionSchema, standingSchema, trainingSchema } from "../learning/schemas.js";
import { jsonResponse } from "./responses.js";

export function learningRoutes(app: App, context: Context): void {
  app.addHook("onReady", () => listInterrupted(context));
  const response = jsonResponse(jobSchema);

  const index = { summary: "Start a job that indexes operations", body: selectionSchema, response };
  app.post("/api/index", { schema: index }, ({ body }) => placeOrder(context, { kind: "index", ...body }));

  const train = { summary: "Start a job that trains on people's labels", body: trainingSchema, response };
  app.post("/api/train", { schema: train }, ({ body }) => placeOrder(context, { kind: "train", ...body }));

  const predict = { summary: "Start a job that predicts timelines", body: selectionSchema, response };
  app.post("/api/predict", { schema: predict }, ({ body }) => placeOrder(context, { kind: "predict", ...body }));

  const models = {
    summary: "Each task's model and its validated accuracy, and what is left to index, train and predict",
    response: jsonResponse(standingSchema),
  };
  app.get("/api/models", { schema: models }, () => context.process<ModelsJobs>("models").call("standing", {}));
}
