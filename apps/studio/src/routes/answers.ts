import { randomUUID } from "node:crypto";
import { z } from "zod";
import type { App, Context } from "../context.js";
import { sendJob, whileConnected } from "../replies.js";
import { answerSchema, answersSchema, pathSchema, questionSchema } from "../schemas.js";
import { doneSchema, jsonResponse, bytesResponse, eventsResponse } from "./responses.js";

const querystring = z.object({ recording: pathSchema });
const params = z.object({ id: z.uuid() });

export function answerRoutes(app: App, context: Context): void {
  const { history, media } = context;

  const ask = {
    summary: "Ask about a recording, and add the answer to its history",
    body: questionSchema,
    response: eventsResponse(answerSchema),
  };
  app.post("/api/answers", { schema: ask }, async ({ body }, reply) => {
    const run = await context.prepareAnswer(body, whileConnected(reply));
    return sendJob(context, reply, async (task) => {
      const asked = new Date().toISOString();
      const { answer: given, source } = await run(task);
      const answer = { id: randomUUID(), asked, ...given };
      await history.save({ recording: body.recording, answer, source });
      return answer;
    });
  });

  const list = {
    summary: "A recording's history, the latest first",
    querystring,
    response: jsonResponse(answersSchema),
  };
  app.get("/api/answers", { schema: list }, ({ query }, reply) =>
    media.call("answers", query, { signal: whileConnected(reply) }),
  );

  const remove = {
    summary: "Delete an answer from the history",
    params,
    querystring,
    response: jsonResponse(doneSchema),
  };
  app.delete("/api/answers/:id", { schema: remove }, async ({ params, query }) => {
    await media.call("removeAnswer", { ...query, ...params });
    return { done: true as const };
  });

  const report = {
    summary: "An answer as a self-contained page",
    params,
    querystring,
    response: bytesResponse("text/html"),
  };
  app.get("/api/answers/:id/report", { schema: report }, async ({ params: { id }, query: { recording } }, reply) => {
    const page = await media.call("report", { recording, id }, { signal: whileConnected(reply) });
    return reply
      .type("text/html; charset=utf-8")
      .header("content-disposition", `attachment; filename="answer-${id.slice(0, 8)}.html"`)
      .send(page);
  });
}
