import { z } from "zod";
import { jobSchema } from "../board/schemas.js";
import type { App, Context } from "../context.js";
import { doneSchema, jsonResponse } from "./responses.js";

export function boardRoutes(app: App, { board }: Context): void {
  const list = {
    summary: "The long jobs, newest first",
    response: jsonResponse(z.object({ jobs: z.array(jobSchema) })),
  };
  app.get("/api/jobs", { schema: list }, () => ({ jobs: board.list() }));

  const change = { body: z.strictObject({ id: z.string() }), response: jsonResponse(doneSchema) };
  app.post("/api/jobs/cancel", { schema: { summary: "Stop a job", ...change } }, ({ body }) => {
    board.cancel(body.id);
    return { done: true as const };
  });
  const resume = {
    summary: "Start a job again in place of one that failed, or was cancelled or cut off",
    body: change.body,
    response: jsonResponse(jobSchema),
  };
  app.post("/api/jobs/resume", { schema: resume }, ({ body }) => board.resume(body.id));
  app.post("/api/jobs/dismiss", { schema: { summary: "Forget a job that has ended", ...change } }, ({ body }) => {
    board.dismiss(body.id);
    return { done: true as const };
  });
}
