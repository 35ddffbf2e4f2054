import { z } from "zod";
import { summarySchema } from "../answer-schemas.js";
import type { App, Context } from "../context.js";
import type { SearchJobs } from "../jobs/search.js";
import { whileConnected } from "../replies.js";
import { pathSchema } from "../schemas.js";
import { bytesResponse, jsonResponse } from "./responses.js";

const TYPES = { md: "text/markdown", html: "text/html" };

const querystring = z.object({ recording: pathSchema });

export function summaryRoutes(app: App, context: Context): void {
  const { media } = context;
  const search = context.process<SearchJobs>("search");

  /** Refused if something is hidden while it is drafted. */
  async function drafted<T>(
    recording: string,
    signal: AbortSignal,
    draft: (path: string) => Promise<T>,
  ): Promise<{ made: T; version: string }> {
    const { path, version } = await media.call("locate", { recording }, { signal });
    const made = await draft(path);
    await media.call("locate", { recording, version }, { signal, skipLimit: true });
    return { made, version };
  }

  const summary = {
    summary: "A draft account of an operation, from its labels and predictions",
    querystring,
    response: jsonResponse(summarySchema),
  };
  app.get("/api/summary", { schema: summary }, async ({ query: { recording } }, reply) => {
    const signal = whileConnected(reply);
    const { made, version } = await drafted(recording, signal, (path) => search.call("summary", { path }, { signal }));
    return { ...made, version };
  });

  const file = {
    summary: "That account as Markdown or a page. It holds no footage, and no link to any",
    querystring: querystring.extend({ form: z.enum(["md", "html"]) }),
    response: bytesResponse("text/*"),
  };
  app.get("/api/summary/export", { schema: file }, async ({ query: { recording, form } }, reply) => {
    const signal = whileConnected(reply);
    const { made } = await drafted(recording, signal, (path) => search.call("summaryFile", { path, form }, { signal }));
    return reply
      .type(`${TYPES[form]}; charset=utf-8`)
      .header("content-disposition", `attachment; filename="summary.${form}"`)
      .send(made);
  });
}
