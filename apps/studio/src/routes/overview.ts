import { setTimeout as sleep } from "node:timers/promises";
import type { App, Context } from "../context.js";
import type { LabelJobs } from "../jobs/labels.js";
import type { OverviewJobs } from "../jobs/overview.js";
import { cohortQuerySchema, cohortSchema, operationsQuerySchema, operationsSchema } from "../overview/schemas.js";
import { whileConnected } from "../replies.js";
import { bytesResponse } from "./responses.js";

const JSON_TYPE = "application/json";
/** With fewer recordings, the first request can wait for the process to load, and for the labels to be read. */
const MANY = 200;
const START_MILLISECONDS = 6000;

export function overviewRoutes(app: App, context: Context): void {
  const overview = context.process<OverviewJobs>("overview");

  async function startIfLarge(): Promise<void> {
    if ((await context.contents()).recordings.length < MANY) return;
    await Promise.all([overview.call("start", {}), context.process<LabelJobs>("labels").call("tasks", undefined)]);
  }
  app.addHook("onReady", async () => {
    await Promise.race([startIfLarge().catch(() => undefined), sleep(START_MILLISECONDS, undefined, { ref: false })]);
  });

  const operations = {
    summary: "Every operation with its ribbon, length and state. What takes an opening is filled in later",
    querystring: operationsQuerySchema,
    response: bytesResponse(JSON_TYPE, operationsSchema),
  };
  app.get("/api/operations", { schema: operations }, async ({ query }, reply) => {
    const text = await overview.call("operations", query);
    return reply.type(JSON_TYPE).send(text);
  });

  const cohort = {
    summary: "The operations side by side: how long each class took in each, and which are unusual",
    querystring: cohortQuerySchema,
    response: bytesResponse(JSON_TYPE, cohortSchema),
  };
  app.get("/api/cohort", { schema: cohort }, async ({ query }, reply) => {
    const text = await overview.call("cohort", query, { signal: whileConnected(reply) });
    return reply.type(JSON_TYPE).send(text);
  });
}
