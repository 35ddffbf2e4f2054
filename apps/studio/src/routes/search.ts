import { sum } from "@surgkit/base/internal";
import { z } from "zod";
import { invalid } from "../api-error.js";
import { jobSchema, type Job } from "../board/schemas.js";
import type { App, Context } from "../context.js";
import type { SearchJobs } from "../jobs/search.js";
import { whileConnected } from "../replies.js";
import { SEARCH_LIMITS } from "../search/limits.js";
import { Reels } from "../search/reels.js";
import { foundSchema, reelRequestSchema, reelsSchema, searchSchema } from "../search/schemas.js";
import { ticketFor, ticketResponse } from "./downloads.js";
import { doneSchema, jsonResponse } from "./responses.js";

const params = z.object({ id: z.uuid() });

export function searchRoutes(app: App, context: Context): void {
  const search = context.process<SearchJobs>("search");
  const reels = new Reels(context);
  app.addHook("onClose", () => reels.close());

  const find = {
    summary: "Find moments that look like examples, or that have a class",
    description: "It indexes nothing, and passes over an example that is excluded or has gone.",
    body: searchSchema,
    response: jsonResponse(foundSchema),
  };
  app.post("/api/find", { schema: find }, ({ body }, reply) =>
    search.call("find", body, { signal: whileConnected(reply) }),
  );

  const cut = {
    summary: "Cut moments into a reel, as a job",
    body: reelRequestSchema,
    response: jsonResponse(jobSchema),
  };
  app.post("/api/reels", { schema: cut }, async ({ body: { moments } }) => {
    const { reelMinutes } = SEARCH_LIMITS;
    if (sum(moments.map(({ from, to }) => to - from)) > 60 * reelMinutes)
      throw invalid(`A reel may be ${reelMinutes} minutes long. Choose fewer moments.`);
    for (const recording of new Set(moments.map((own) => own.recording)))
      await context.folder.locateRecording(recording);
    const title = `Reel of ${moments.length} ${moments.length === 1 ? "moment" : "moments"}`;
    // It is brief, and must not wait behind hours of indexing.
    const job: Job = context.board.start({ kind: "reel", title, queued: false }, async (task) => {
      await Promise.resolve();
      await reels.add(job.id, moments.length, (path) => search.call("reel", { path, moments }, task));
      return { outcome: "It is ready to download, under Find." };
    });
    return job;
  });

  const list = { summary: "The reels that have been cut, newest first", response: jsonResponse(reelsSchema) };
  app.get("/api/reels", { schema: list }, () => ({ reels: reels.list() }));

  const ticket = { summary: "An address from which to fetch a reel", params, response: ticketResponse };
  const headers = { "content-disposition": 'attachment; filename="reel.mp4"' };
  app.post("/api/reels/:id/ticket", { schema: ticket }, ({ params: { id } }) =>
    ticketFor(context, async () => ({ path: await reels.locate(id), headers })),
  );

  const remove = { summary: "Delete a reel", params, response: jsonResponse(doneSchema) };
  app.delete("/api/reels/:id", { schema: remove }, async ({ params: { id } }) => {
    await reels.remove(id);
    return { done: true as const };
  });
}
