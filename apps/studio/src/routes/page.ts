// The page, its sign-in, and what the folder holds.
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { z } from "zod";
import type { App, Context } from "../context.js";
import { cookieName, type Guard } from "../guard.js";
import { Refusal } from "../refusal.js";
import { sendFile } from "../replies.js";
import { kindSchema, listingSchema, pageSchema, statusSchema } from "../schemas.js";
import { doneSchema, gives } from "./describe.js";

const FILES = { "/": "index.html", "/main.js": "main.js", "/main.css": "main.css" };

export function pageRoutes(app: App, context: Context, guard: Guard): void {
  const config = { open: true };
  for (const [url, name] of Object.entries(FILES)) {
    const file = fileURLToPath(new URL(`../../dist/page/${name}`, import.meta.url));
    app.get(url, { config, schema: { hide: true } }, (_, reply) => sendFile(reply, file));
  }
  app.get("/openapi.json", { config, schema: { hide: true } }, () => app.swagger());

  const signIn = {
    summary: "Trade the token for a cookie",
    body: z.object({ token: z.string() }),
    response: gives(doneSchema),
  };
  app.post("/api/session", { config, schema: signIn }, (request, reply) => {
    const { token } = request.body;
    if (!guard.accepts(token)) throw new Refusal(401, "TOKEN_NEEDED", "That is not this studio's token.");
    const secure = request.headers.origin?.startsWith("https:");
    void reply.setCookie(cookieName(request), token, { httpOnly: true, sameSite: "strict", path: "/", secure });
    return { done: true as const };
  });

  app.get(
    "/api/status",
    { schema: { summary: "What is served, and how busy the model is", response: gives(statusSchema) } },
    () => ({
      folder: basename(context.folder.root),
      classifier: context.config.classifier !== undefined,
      questions: context.questions.length,
    }),
  );

  const listing = {
    summary: "List the folder's recordings, question sets or runs",
    params: z.object({ kind: kindSchema }),
    querystring: pageSchema.extend({ search: z.string().default("") }),
    response: gives(listingSchema),
  };
  app.get("/api/list/:kind", { schema: listing }, async ({ params, query: { search, offset, limit } }) => {
    const [contents, words] = [await context.contents(), search.toLowerCase().split(" ").filter(Boolean)];
    const paths = contents[params.kind].filter((path) => words.every((word) => path.toLowerCase().includes(word)));
    return { total: paths.length, paths: paths.slice(offset, offset + limit), notices: contents.notices };
  });
}
