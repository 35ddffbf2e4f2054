import { basename } from "node:path";
import { z } from "zod";
import type { App, Context, Download } from "../context.js";
import type { DecisionJobs } from "../jobs/decisions.js";
import { copyRefSchema, copySchema, partSchema } from "../privacy/schemas.js";
import { ticketFor, ticketResponse } from "./downloads.js";
import { doneSchema, jsonResponse } from "./responses.js";

/** A sheet has its own styles and pictures, and may do nothing else. */
const SHEET_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'; sandbox";

export function copyRoutes(app: App, context: Context): void {
  const desk = context.process<DecisionJobs>("decisions");

  const list = {
    summary: "The de-identified copies, or that of one footage",
    querystring: z.object(copyRefSchema.shape).partial(),
    response: jsonResponse(z.object({ copies: z.array(copySchema) })),
  };
  app.get("/api/copies", { schema: list }, async ({ query }) => ({ copies: await desk.call("copies", query) }));

  const remove = {
    summary: "Delete a copy with its labels and its contact sheet",
    body: copyRefSchema,
    response: jsonResponse(doneSchema),
  };
  app.post("/api/copies/delete", { schema: remove }, async ({ body }) => {
    await desk.call("removeCopy", body);
    return { done: true as const };
  });

  const ticket = {
    summary: "An address from which to fetch a copy, its labels or its contact sheet",
    body: partSchema,
    response: ticketResponse,
  };
  app.post("/api/copies/ticket", { schema: ticket }, ({ body }) =>
    ticketFor(context, async () => {
      const file = await desk.call("locateCopy", body, { skipLimit: true });
      const headers: Download["headers"] =
        body.part === "sheet"
          ? { "content-security-policy": SHEET_POLICY }
          : { "content-disposition": `attachment; filename="${basename(file.path)}"` };
      return { ...file, headers };
    }),
  );
}
