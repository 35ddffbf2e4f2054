import pLimit from "p-limit";
import { z } from "zod";
import { jobSchema, type Job } from "../board/schemas.js";
import type { App, Context } from "../context.js";
import type { PrivacyJobs } from "../jobs/privacy.js";
import { checkSchema, decisionSchema, privacySchema } from "../privacy/schemas.js";
import { JobProcess } from "../processes/job-process.js";
import { whileConnected } from "../replies.js";
import { pathSchema } from "../schemas.js";
import { copyRoutes } from "./copies.js";
import { doneSchema, jsonResponse } from "./responses.js";

const DONE = { done: true } as const;
const TITLES = {
  screen: ["Looking for what to hide in", "all recordings"],
  deidentify: ["De-identifying", "all checked recordings"],
} as const;

export function privacyRoutes(app: App, context: Context): void {
  const { board, folder, media } = context;
  const worker = context.process<PrivacyJobs>("privacy");
  // A second one, so that no decision waits for an encoder.
  const desk = new JobProcess<PrivacyJobs>("privacy", context.config);
  app.addHook("onClose", () => desk.close());
  copyRoutes(app, desk);

  // The page that sent a decision may be gone by the time that it is made.
  const uncovered = new Map<string, string[]>();
  const describe = {
    summary: "A recording's suggestions of what to hide, its check, and its de-identified copy",
    querystring: z.object({ recording: pathSchema }),
    response: jsonResponse(privacySchema),
  };
  app.get("/api/privacy", { schema: describe }, async ({ query }, reply) => ({
    ...(await desk.call("describe", query, { signal: whileConnected(reply) })),
    uncovered: uncovered.get(query.recording),
  }));

  const inTurn = pLimit(1);
  const decide = {
    summary: "Hide a span or a region, or decide a suggestion, under a person's name. It never restores footage",
    body: decisionSchema,
    response: jsonResponse(doneSchema),
  };
  // It takes no signal: once the manifest has changed, the rest must happen whether or not the client stays.
  app.post("/api/privacy/decisions", { schema: decide }, ({ body }) =>
    inTurn(async () => {
      if (!(await desk.call("admit", body))) return DONE;
      if (body.hide) {
        const { span, mask } = body.hide;
        const add = { exclude: span ? [span] : [], masks: mask ? [mask] : [] };
        const notices = await media.call("exclude", { recording: body.recording, add });
        uncovered.set(
          body.recording,
          notices.map((notice) => folder.shorten(notice)),
        );
        if (context.model.running) void context.model.call("forget", undefined).catch(() => undefined);
      }
      await desk.call("record", body, { skipLimit: true });
      return DONE;
    }),
  );

  const check = {
    summary: "Mark a recording as checked for privacy, or take that back",
    body: checkSchema,
    response: jsonResponse(doneSchema),
  };
  app.post("/api/privacy/check", { schema: check }, async ({ body }) => {
    await inTurn(() => desk.call("check", body));
    return DONE;
  });

  async function start(kind: keyof typeof TITLES, recording: string | undefined): Promise<Job> {
    if (recording !== undefined) await folder.locateRecording(recording);
    const [doing, all] = TITLES[kind];
    const title = `${doing} ${recording ?? all}`;
    const request = {
      kind,
      title,
      recording,
      key: JSON.stringify([kind, recording]),
      again: () => start(kind, recording),
    };
    return board.start(request, (task) => worker.call(kind, { recording }, task));
  }

  const job = { body: z.strictObject({ recording: pathSchema.optional() }), response: jsonResponse(jobSchema) };
  const screen = { summary: "Start looking for what to hide in a recording, or in all", ...job };
  app.post("/api/privacy/screen", { schema: screen }, ({ body }) => start("screen", body.recording));

  const copy = { summary: "Start making a de-identified copy of a recording, or of all that are checked", ...job };
  app.post("/api/copies", { schema: copy }, ({ body }) => start("deidentify", body.recording));
}
