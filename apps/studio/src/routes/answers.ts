import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { App, Context } from "../context.js";
import { sendJob, whileConnected } from "../replies.js";
import { answerSchema, pathSchema, questionSchema } from "../schemas.js";
import { doneSchema, gives, givesBytes, givesEvents } from "./describe.js";

const querystring = z.object({ recording: pathSchema });
const params = z.object({ id: z.uuid() });

export function answerRoutes(app: App, context: Context): void {
  const { history } = context;

  const ask = {
    summary: "Ask about a recording, and add the answer to its history",
    body: questionSchema,
    response: givesEvents(answerSchema),
  };
  app.post("/api/answers", { schema: ask }, async ({ body }, reply) => {
    const answer = await context.prepareAnswer(body, whileConnected(reply));
    return sendJob(context, reply, async (task) => {
      const saved = { id: randomUUID(), asked: new Date().toISOString(), ...(await answer(task)) };
      await history.add(body.recording, saved);
      return saved;
    });
  });

  const response = gives(z.object({ answers: z.array(answerSchema), notices: z.array(z.string()) }));
  app.get(
    "/api/answers",
    { schema: { summary: "A recording's history, the latest first", querystring, response } },
    ({ query }) => history.list(query.recording),
  );

  const remove = { summary: "Delete an answer from the history", params, querystring, response: gives(doneSchema) };
  app.delete("/api/answers/:id", { schema: remove }, async ({ params, query }) => {
    await history.remove(query.recording, params.id);
    return { done: true as const };
  });

  const report = {
    summary: "An answer as a self-contained page",
    params,
    querystring,
    response: givesBytes("text/html"),
  };
  app.get("/api/answers/:id/report", { schema: report }, async ({ params: { id }, query: { recording } }, reply) => {
    const page = await context.media.call(
      "report",
      { recording, answer: await history.get(recording, id) },
      { signal: whileConnected(reply) },
    );
    return reply
      .type("text/html; charset=utf-8")
      .header("content-disposition", `attachment; filename="answer-${id.slice(0, 8)}.html"`)
      .send(page);
  });
}
