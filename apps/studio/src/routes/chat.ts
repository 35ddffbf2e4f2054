// The part of OpenAI's API that a question about a video needs.
import { randomUUID } from "node:crypto";
import type { Answer } from "@surgkit/surgtemp";
import { z } from "zod";
import type { App, Context } from "../context.js";
import { sendEvents, whileConnected } from "../replies.js";
import { answerSchema, errorSchema } from "../schemas.js";
import { chatSchema, questionIn } from "./chat-request.js";
import { jsonResponse } from "./responses.js";

const MODEL = "surgtemp";

const completionSchema = z.object({
  id: z.string(),
  object: z.literal("chat.completion"),
  created: z.int(),
  model: z.string(),
  choices: z.array(
    z.object({
      index: z.int(),
      message: z.object({ role: z.literal("assistant"), content: z.string() }),
      finish_reason: z.enum(["stop", "length"]),
    }),
  ),
  usage: z.object({ prompt_tokens: z.int(), completion_tokens: z.int(), total_tokens: z.int() }),
  surgkit: z.object({ frames: answerSchema.shape.frames, notices: answerSchema.shape.notices }),
});

const finishOf = ({ stopReason }: Answer): "stop" | "length" => (stopReason === "end" ? "stop" : "length");

function usageOf({ tokens: { prompt, answer } }: Answer): z.infer<typeof completionSchema>["usage"] {
  return { prompt_tokens: prompt, completion_tokens: answer, total_tokens: prompt + answer };
}

export function chatRoutes(app: App, context: Context): void {
  const model = { id: MODEL, object: "model", created: Math.floor(Date.now() / 1000), owned_by: "surgkit" };
  const models = z.object({ object: z.string(), data: z.array(z.looseObject({ id: z.string() })) });
  app.get("/v1/models", { schema: { summary: "The one model", response: jsonResponse(models) } }, () => ({
    object: "list",
    data: [model],
  }));

  const content = { "application/json": { schema: completionSchema }, "text/event-stream": { schema: z.string() } };
  const response: Record<string, unknown> = {
    200: { description: "A completion or, with `stream`, its chunks", content },
    default: errorSchema,
  };
  const schema = {
    summary: "Ask about a video in the served folder, as OpenAI's clients do",
    body: chatSchema,
    response,
  };
  app.post("/v1/chat/completions", { schema }, async ({ body }, reply) => {
    const { asked, notices } = questionIn(body);
    const run = await context.prepareAnswer(asked, whileConnected(reply));
    const head = { id: `chatcmpl-${randomUUID()}`, created: Math.floor(Date.now() / 1000), model: MODEL };
    const evidenceOf = (answer: Answer): object => ({
      frames: answer.frames,
      notices: [...answer.notices, ...notices],
    });
    if (!body.stream) {
      const { answer } = await run({
        signal: whileConnected(reply),
        onProgress: () => undefined,
        onText: () => undefined,
      });
      const choices = [
        { index: 0, message: { role: "assistant", content: answer.answer }, finish_reason: finishOf(answer) },
      ];
      return reply
        .type("application/json")
        .send({ ...head, object: "chat.completion", choices, usage: usageOf(answer), surgkit: evidenceOf(answer) });
    }
    return sendEvents(context, reply, async ({ signal, send, comment }) => {
      const chunk = (fields: object): void => send({ ...head, object: "chat.completion.chunk", ...fields });
      const delta = (own: object, reason: string | null = null): object => ({
        choices: [{ index: 0, delta: own, finish_reason: reason }],
      });
      chunk(delta({ role: "assistant", content: "" }));
      const { answer } = await run({ signal, onProgress: comment, onText: (text) => chunk(delta({ content: text })) });
      chunk({ ...delta({}, finishOf(answer)), surgkit: evidenceOf(answer) });
      if (body.stream_options?.include_usage) chunk({ choices: [], usage: usageOf(answer) });
      send("[DONE]");
    });
  });
}
