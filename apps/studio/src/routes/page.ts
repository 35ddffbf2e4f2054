// The page, its sign-in, and what the folder holds.
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { App, Context } from "../context.js";
import { digest } from "../digest.js";
import type { Contents } from "../folder/listing.js";
import type { Guard } from "../guard.js";
import type { OverviewJobs } from "../jobs/overview.js";
import { sendFile } from "../replies.js";
import { kindSchema, listingSchema, pageSchema, sessionSchema, statusSchema } from "../schemas.js";
import { jsonResponse } from "./responses.js";

const RELIST_MILLISECONDS = 2000;
const FILES = { "/": "index.html", "/main.js": "main.js", "/main.css": "main.css" };

export function pageRoutes(app: App, context: Context, guard: Guard): void {
  const config = { open: true };
  for (const [url, name] of Object.entries(FILES)) {
    const file = fileURLToPath(new URL(`../../dist/page/${name}`, import.meta.url));
    app.get(url, { config, schema: { hide: true } }, (request, reply) =>
      // Left under /token/TOKEN/, the page would keep the token in the address bar.
      url === "/" && request.originalUrl !== request.url
        ? reply.redirect(`../..${request.url}`)
        : sendFile(reply, file),
    );
  }
  app.get("/openapi.json", { config, schema: { hide: true } }, () => app.swagger());

  const signIn = {
    summary: "Trade the token for what a page may keep",
    body: z.object({ token: z.string() }),
    response: jsonResponse(sessionSchema),
  };
  app.post("/api/session", { config, schema: signIn }, ({ body }) => guard.signIn(body.token));

  const status = { summary: "What is served, and how busy the model is", response: jsonResponse(statusSchema) };
  app.get("/api/status", { schema: status }, () => ({
    folder: basename(context.folder.root),
    study: digest(context.folder.root),
    classifier: context.config.classifier !== undefined,
    questions: context.questions.length,
  }));

  const operations = new LRUCache<"all", Contents>({
    max: 1,
    ttl: RELIST_MILLISECONDS,
    fetchMethod: () => context.process<OverviewJobs>("overview").call("contents", {}),
  });
  const listing = {
    summary: "List the folder's recordings, question sets or runs",
    params: z.object({ kind: kindSchema }),
    querystring: pageSchema.extend({ search: z.string().default("") }),
    response: jsonResponse(listingSchema),
  };
  app.get("/api/list/:kind", { schema: listing }, async ({ params, query: { search, offset, limit } }) => {
    const contents = await (params.kind === "recordings" ? operations.forceFetch("all") : context.contents());
    const words = search.toLowerCase().split(" ").filter(Boolean);
    const paths = contents[params.kind].filter((path) => words.every((word) => path.toLowerCase().includes(word)));
    return { total: paths.length, paths: paths.slice(offset, offset + limit), notices: contents.notices };
  });
}
