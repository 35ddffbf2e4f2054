import { randomUUID } from "node:crypto";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { answerSchema, answersSchema, type SavedAnswer } from "../answer-schemas.js";
import { jobSchema, type Job } from "../board/schemas.js";
import type { App, Context } from "../context.js";
import type { LabelJobs } from "../jobs/labels.js";
import { LIMITS } from "../options.js";
import type { JobTask } from "../processes/protocol.js";
import { sendJob, whileConnected } from "../replies.js";
import { pathSchema, questionSchema, type QuestionRequest } from "../schemas.js";
import { doneSchema, jsonResponse, bytesResponse, eventsResponse } from "./responses.js";
import { summaryRoutes } from "./summary.js";

const AT_ONCE_MILLISECONDS = 500;

const querystring = z.object({ recording: pathSchema });
const params = z.object({ id: z.uuid() });

export function answerRoutes(app: App, context: Context): void {
  const { media, board } = context;

  /** Checks the question now. What it returns answers it, and adds that to the history. */
  async function prepare(
    asked: QuestionRequest,
    signal: AbortSignal,
  ): Promise<(id: string, task: JobTask) => Promise<SavedAnswer>> {
    const { recording } = asked;
    const { answers } = await media.call("answers", { recording, latest: LIMITS.earlierQuestions }, { signal });
    // Of an answer that no longer holds, only what was asked counts.
    const earlier = answers
      .reverse()
      .map((own) => (own.withdrawn || own.unvouched ? { question: own.question, limits: own.span } : own));
    const run = await context.prepareAnswer({ ...asked, earlier }, signal);
    return async (id, task) => {
      const when = new Date().toISOString();
      const { answer: given, version } = await run(task);
      const answer = { id, asked: when, ...given };
      task.signal.throwIfAborted();
      await media.call("saveAnswer", { recording, version, answer }, { skipLimit: true });
      return answer;
    };
  }

  const ask = {
    summary: "Ask about a recording, and add the answer to its history",
    description: "A follow-up refers to the last answer in that history.",
    body: questionSchema,
    response: eventsResponse(answerSchema),
  };
  app.post("/api/answers", { schema: ask }, async ({ body }, reply) => {
    const answer = await prepare(body, whileConnected(reply));
    return sendJob(context, reply, (task) => answer(randomUUID(), task));
  });

  const askAsJob = {
    summary: "The same as a job, which goes on when the client leaves",
    description: "The answer gets the job's id. A job that is done at once is not left on the board.",
    body: questionSchema,
    response: jsonResponse(jobSchema),
  };
  app.post("/api/questions", { schema: askAsJob }, async ({ body }) => {
    const { recording, question } = body;
    await context.folder.locateRecording(recording);
    let answered: Promise<unknown> | undefined;
    // It waits in the model's own queue, and not behind hours of indexing.
    const job: Job = board.start({ kind: "ask", title: question, recording, queued: false }, async (task) => {
      await (answered = prepare(body, task.signal).then((answer) => answer(job.id, task)));
      return { outcome: "The answer is under Ask." };
    });
    await Promise.race([answered?.catch(() => undefined), sleep(AT_ONCE_MILLISECONDS)]);
    await nextTurn();
    if (job.state === "done") board.dismiss(job.id);
    return job;
  });

  const suggest = {
    summary: "A few questions that a recording's labels or predictions can answer",
    querystring,
    response: jsonResponse(z.object({ questions: z.array(z.string()) })),
  };
  app.get("/api/questions/suggested", { schema: suggest }, async ({ query }, reply) => {
    const signal = whileConnected(reply);
    const { recording, path, duration, version, hidden } = await media.call("locate", query, { signal });
    const located = { recording, path, duration };
    const { tracks } = await context.process<LabelJobs>("labels").call("labels", { ...located, hidden }, { signal });
    return { questions: await context.study.call("suggest", { ...located, version, tracks }, { signal }) };
  });

  summaryRoutes(app, context);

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
