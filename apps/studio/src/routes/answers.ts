import { randomUUID } from "node:crypto";
import { z } from "zod";
import { answerSchema, answersSchema } from "../answer-schemas.js";
import type { App, Context } from "../context.js";
import { LIMITS } from "../options.js";
import { sendJob, whileConnected } from "../replies.js";
import { pathSchema, questionSchema } from "../schemas.js";
import { doneSchema, jsonResponse, bytesResponse, eventsResponse } from "./responses.js";

const querystring = z.object({ recording: pathSchema });
const params = z.object({ id: z.uuid() });

export function answerRoutes(app: App, context: Context): void {
  const { media } = context;

  const ask = {
    summary: "Ask about a recording, and add the answer to its history",
    description: "A follow-up refers to the last answer in that history.",
    body: questionSchema,
    response: eventsResponse(answerSchema),
  };
  app.post("/api/answers", { schema: ask }, async ({ body }, reply) => {
    const [{ recording }, signal] = [body, whileConnected(reply)];
    const { answers } = await media.call("answers", { recording, latest: LIMITS.earlierQuestions }, { signal });
    // Of an answer that no longer holds, only what was asked counts.
    const earlier = answers
      .reverse()
      .map((own) => (own.withdrawn || own.unvouched ? { question: own.question, limits: own.span } : own));
    const run = await context.prepareAnswer({ ...body, earlier }, signal);
    return sendJob(context, reply, async (task) => {
      const asked = new Date().toISOString();
      const { answer: given, version } = await run(task);
      const answer = { id: randomUUID(), asked, ...given };
      await media.call("saveAnswer", { recording, version, answer }, { skipLimit: true });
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
