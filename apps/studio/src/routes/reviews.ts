import type { App, Context } from "../context.js";
import { whileConnected } from "../replies.js";
import {
  appliedSchema,
  changeSchema,
  comparisonQuerySchema,
  comparisonSchema,
  marksQuerySchema,
  marksSchema,
  pairQuerySchema,
  pairSchema,
  progressSchema,
  queueSchema,
  reviewSchema,
  setQuerySchema,
  settlementSchema,
  shownQuerySchema,
  shownSchema,
} from "../reviews/schemas.js";
import { doneSchema, jsonResponse } from "./responses.js";

export function reviewRoutes(app: App, context: Context): void {
  const { sets, runs } = context;
  /** An answer that was seen in one set may be that of a pair in another. */
  const withSets = async <T extends object>(input: T): Promise<T & { sets: string[] }> => ({
    ...input,
    sets: (await context.contents()).sets,
  });
  const done = { done: true as const };

  const queue = {
    summary: "Every pair of a question set, without its answer",
    querystring: setQuerySchema,
    response: jsonResponse(queueSchema),
  };
  app.get("/api/reviews/queue", { schema: queue }, ({ query }) => sets.call("queue", query));

  const marks = {
    summary: "This reviewer's own reviews, and where the pairs stand. A pair that is not listed is open",
    querystring: marksQuerySchema,
    response: jsonResponse(marksSchema),
  };
  app.get("/api/reviews/marks", { schema: marks }, async ({ query }) =>
    sets.call("marks", query.mode === "golden" ? await withSets(query) : { ...query, sets: [] }),
  );

  const shown = {
    summary: "A pair's answer, and its verdicts. It is first noted that this reviewer has been shown them",
    querystring: shownQuerySchema,
    response: jsonResponse(shownSchema),
  };
  app.get("/api/reviews/shown", { schema: shown }, ({ query }) => sets.call("show", query));

  const change = {
    summary: "Change only the given parts of a review. Sending it twice does no harm",
    description: "A part that has a later change keeps that, and the reply is 409.",
    body: changeSchema,
    response: jsonResponse(doneSchema),
  };
  app.post("/api/reviews/changes", { schema: change }, async ({ body }) => {
    await sets.call("change", body.golden ? await withSets(body) : { ...body, sets: [] });
    return done;
  });

  const settle = {
    summary: "Settle a dispute, under this reviewer's name. Sending it twice does no harm",
    description: "It is refused with 409 unless `settles` has every settlement that stands.",
    body: settlementSchema,
    response: jsonResponse(doneSchema),
  };
  app.post("/api/reviews/settlements", { schema: settle }, async ({ body }) => {
    await sets.call("settle", body);
    return done;
  });

  const apply = {
    summary: "Rewrite a question set's files by its reviews",
    body: setQuerySchema,
    response: jsonResponse(appliedSchema),
  };
  app.post("/api/reviews/apply", { schema: apply }, ({ body }) => sets.call("apply", body));

  const pair = {
    summary: "One pair of a question set, with this reviewer's own review",
    querystring: pairQuerySchema,
    response: jsonResponse(pairSchema),
  };
  app.get("/api/reviews/pair", { schema: pair }, async ({ query }) => sets.call("pair", await withSets(query)));

  const save = {
    summary: "Replace a review whole. It is on disk when this returns",
    body: reviewSchema,
    response: jsonResponse(doneSchema),
  };
  app.post("/api/reviews", { schema: save }, async ({ body }) => {
    await sets.call("save", await withSets(body));
    return done;
  });

  const progress = {
    summary: "How far a set's review has come, and how well its reviewers agree",
    querystring: setQuerySchema,
    response: jsonResponse(progressSchema),
  };
  app.get("/api/reviews/progress", { schema: progress }, ({ query }) => sets.call("progress", query));

  const compare = {
    summary: "Score one or two runs, and page through their answers",
    querystring: comparisonQuerySchema,
    response: jsonResponse(comparisonSchema),
  };
  app.get("/api/comparison", { schema: compare }, async ({ query }, reply) =>
    runs.call("compare", await withSets(query), { signal: whileConnected(reply) }),
  );
}
