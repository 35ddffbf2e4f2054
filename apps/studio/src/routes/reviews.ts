import { z } from "zod";
import type { App, Context } from "../context.js";
import { whileConnected } from "../replies.js";
import {
  comparisonQuerySchema,
  comparisonSchema,
  pairQuerySchema,
  pairSchema,
  progressSchema,
  reviewSchema,
} from "../reviews/schemas.js";
import { pathSchema } from "../schemas.js";
import { doneSchema, jsonResponse } from "./responses.js";

export function reviewRoutes(app: App, context: Context): void {
  const { sets, runs } = context;

  const pair = {
    summary: "One pair of a question set, with this reviewer's own review",
    querystring: pairQuerySchema,
    response: jsonResponse(pairSchema),
  };
  app.get("/api/reviews/pair", { schema: pair }, ({ query }) => sets.call("pair", query));

  const save = {
    summary: "Save a review. It is on disk when this returns",
    body: reviewSchema,
    response: jsonResponse(doneSchema),
  };
  app.post("/api/reviews", { schema: save }, async ({ body }) => {
    await sets.call("save", body);
    return { done: true as const };
  });

  const progress = {
    summary: "How far a set's review has come, and how well its reviewers agree",
    querystring: z.object({ set: pathSchema }),
    response: jsonResponse(progressSchema),
  };
  app.get("/api/reviews/progress", { schema: progress }, ({ query }) => sets.call("progress", query));

  const compare = {
    summary: "Score one or two runs, and page through their answers",
    querystring: comparisonQuerySchema,
    response: jsonResponse(comparisonSchema),
  };
  app.get("/api/comparison", { schema: compare }, async ({ query }, reply) =>
    runs.call("compare", { ...query, sets: (await context.contents()).sets }, { signal: whileConnected(reply) }),
  );
}
