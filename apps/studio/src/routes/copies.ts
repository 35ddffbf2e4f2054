// A copy may be gigabytes, so the browser fetches it by itself. It then writes the address into the file's attributes,
// which go where the file goes. So that address is only a ticket, which names nothing and is spent by then.
import { randomBytes } from "node:crypto";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { ApiError } from "../api-error.js";
import type { App } from "../context.js";
import type { PrivacyJobs } from "../jobs/privacy.js";
import { copyRefSchema, copySchema, partSchema, type CopyPart } from "../privacy/schemas.js";
import type { JobProcess } from "../processes/job-process.js";
import { sendFile, whileConnected } from "../replies.js";
import { bytesResponse, doneSchema, jsonResponse } from "./responses.js";

const TICKET_MILLISECONDS = 60_000;
const POLL_MILLISECONDS = 200;
/** A sheet has its own styles and pictures, and may do nothing else. */
const SHEET_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'; sandbox";

export function copyRoutes(app: App, desk: JobProcess<PrivacyJobs>): void {
  const tickets = new LRUCache<string, CopyPart>({ max: 1000, ttl: TICKET_MILLISECONDS });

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
    summary: "An address from which a copy, its labels or its contact sheet can be fetched once, within a minute",
    body: partSchema,
    response: jsonResponse(z.object({ url: z.string() })),
  };
  app.post("/api/copies/ticket", { schema: ticket }, async ({ body }) => {
    await desk.call("locateCopy", body);
    const secret = randomBytes(24).toString("hex");
    tickets.set(secret, body);
    return { url: `api/copies/file?ticket=${secret}` };
  });

  const file = {
    summary: "What a ticket stands for. The ticket takes the token's place",
    querystring: z.object({ ticket: z.string().optional() }),
    response: bytesResponse("application/octet-stream"),
  };
  app.get("/api/copies/file", { config: { open: true }, schema: file }, async ({ query, method, socket }, reply) => {
    const wanted = tickets.get(query.ticket ?? "");
    if (!wanted)
      throw new ApiError(401, "TOKEN_NEEDED", "This address has been used, or is too old. Ask for it again.");
    if (method === "GET") tickets.delete(query.ticket!);
    const connected = whileConnected(reply);
    const { path, at } = await desk.call("locateCopy", wanted);
    const stopIfRefused = async (): Promise<void> => {
      let now;
      do {
        await sleep(POLL_MILLISECONDS, undefined, { signal: connected });
        now = await desk.call("locateCopy", wanted, { skipLimit: true }).catch(() => undefined);
      } while (now?.at === at);
      // A reset also drops what the system has yet to send.
      if (!connected.aborted) socket.resetAndDestroy();
    };
    stopIfRefused().catch(() => undefined);
    if (wanted.part === "sheet") void reply.header("content-security-policy", SHEET_POLICY);
    else void reply.header("content-disposition", `attachment; filename="${basename(path)}"`);
    return sendFile(reply, path);
  });
}
