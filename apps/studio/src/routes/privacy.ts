import pLimit from "p-limit";
import { z } from "zod";
import { ApiError, toApiError } from "../api-error.js";
import { Orders } from "../board/orders.js";
import { jobSchema } from "../board/schemas.js";
import type { App, Context } from "../context.js";
import type { DecisionJobs } from "../jobs/decisions.js";
import type { PrivacyJobs } from "../jobs/privacy.js";
import { checkSchema, decidedSchema, decisionSchema, privacyOrderSchema, privacySchema } from "../privacy/schemas.js";
import type { DecisionRequest, PrivacyOrder } from "../privacy/schemas.js";
import { whileConnected } from "../replies.js";
import { pathSchema, type Exclusions } from "../schemas.js";
import { withoutPaths } from "../without-paths.js";
import { doneSchema, jsonResponse } from "./responses.js";

const TITLES = {
  screen: ["Looking for what to hide in", "all recordings"],
  deidentify: ["De-identifying", "all checked recordings"],
} as const;

const listsOf = (extent: DecisionRequest["hide"]): Exclusions | undefined =>
  extent && { exclude: extent.span ? [extent.span] : [], masks: extent.mask ? [extent.mask] : [] };

function halfSaved(error: unknown): ApiError {
  const { status, code, message } = toApiError(error);
  const unsaved = message.replace(/^Nothing was saved/, "That was not saved");
  return new ApiError(status, code, `What is hidden has changed, but who changed it is not on record. ${unsaved}`);
}

export function privacyRoutes(app: App, context: Context): void {
  const { folder, media } = context;
  const desk = context.process<DecisionJobs>("decisions");

  // The page that sent a decision may be gone by the time that it is made.
  const uncovered = new Map<string, string[]>();
  const describe = {
    summary: "A recording's suggestions of what to hide, who has hidden what, its check, and its de-identified copy",
    querystring: z.object({ recording: pathSchema }),
    response: jsonResponse(privacySchema),
  };
  app.get("/api/privacy", { schema: describe }, async ({ query }, reply) => ({
    ...(await desk.call("describe", query, { signal: whileConnected(reply) })),
    uncovered: uncovered.get(query.recording),
  }));

  /** It takes no signal: once the manifest has changed, the rest must happen whether or not the client stays. */
  async function save(decision: DecisionRequest): Promise<void> {
    const { recording, hide, restore, lift } = decision;
    const restored = await desk.call("admit", decision);
    if (!restored) return;
    const record = (): Promise<void> => desk.call("record", { ...decision, restored }, { skipLimit: true });
    if (!(hide ?? restore ?? lift)) return record();
    const notices = await media.call("exclude", { recording, add: listsOf(hide), remove: listsOf(restore), lift });
    uncovered.set(
      recording,
      notices.map((notice) => withoutPaths(folder.shorten(notice))),
    );
    if (context.model.running) void context.model.call("forget", undefined).catch(() => undefined);
    await record().catch((error: unknown) => {
      throw halfSaved(error);
    });
  }

  const inTurn = pLimit(1);
  const decide = {
    summary: "Hide or restore a span or a region, or decide a suggestion, under a person's name",
    body: decisionSchema,
    response: jsonResponse(decidedSchema),
  };
  app.post("/api/privacy/decisions", { schema: decide }, async ({ body }) => {
    await inTurn(save, body);
    return { done: true as const, uncovered: uncovered.get(body.recording) };
  });

  const check = {
    summary: "Mark a recording as checked for privacy, or take that back",
    body: checkSchema,
    response: jsonResponse(doneSchema),
  };
  app.post("/api/privacy/check", { schema: check }, async ({ body }) => {
    await inTurn(() => desk.call("check", body));
    return { done: true as const };
  });

  const orders = new Orders<PrivacyOrder>(context, {
    schema: privacyOrderSchema,
    describe({ kind, recording }) {
      const [doing, all] = TITLES[kind];
      return { kind, recording, title: `${doing} ${recording ?? all}`, key: JSON.stringify([kind, recording]) };
    },
    recordingsOf: ({ recording }) => (recording === undefined ? [] : [recording]),
    carryOut: (order, task) => context.process<PrivacyJobs>("privacy").call(order.kind, order, task),
  });
  app.addHook("onReady", () => orders.listInterrupted());

  const job = { body: privacyOrderSchema.omit({ kind: true }), response: jsonResponse(jobSchema) };
  const screen = { summary: "Start looking for what to hide in a recording, or in all", ...job };
  app.post("/api/privacy/screen", { schema: screen }, ({ body }) => orders.place({ kind: "screen", ...body }));

  const copy = { summary: "Start making a de-identified copy of a recording, or of all that are checked", ...job };
  app.post("/api/copies", { schema: copy }, ({ body }) => orders.place({ kind: "deidentify", ...body }));
}
