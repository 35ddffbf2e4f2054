import { jobSchema } from "../board/schemas.js";
import type { App, Context } from "../context.js";
import type { ModelsJobs } from "../jobs/models.js";
import { learningOrders } from "../learning/orders.js";
import { selectionSchema, standingSchema, trainingSchema } from "../learning/schemas.js";
import { jsonResponse } from "./responses.js";

export function learningRoutes(app: App, context: Context): void {
  const orders = learningOrders(context);
  app.addHook("onReady", () => orders.listInterrupted());
  const response = jsonResponse(jobSchema);

  const index = { summary: "Start a job that indexes operations", body: selectionSchema, response };
  app.post("/api/index", { schema: index }, ({ body }) => orders.place({ kind: "index", ...body }));

  const train = { summary: "Start a job that trains on people's labels", body: trainingSchema, response };
  app.post("/api/train", { schema: train }, ({ body }) => orders.place({ kind: "train", ...body }));

  const predict = { summary: "Start a job that predicts timelines", body: selectionSchema, response };
  app.post("/api/predict", { schema: predict }, ({ body }) => orders.place({ kind: "predict", ...body }));

  const models = {
    summary: "Each task's model and its validated accuracy, and what is left to index, train and predict",
    response: jsonResponse(standingSchema),
  };
  app.get("/api/models", { schema: models }, () => context.process<ModelsJobs>("models").call("standing", {}));
}
