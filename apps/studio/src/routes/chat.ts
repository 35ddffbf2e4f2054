// The part of OpenAI's API that a question about a video needs.
import { randomUUID } from "node:crypto";
import { z } from "zod";
import { studyAnswerSchema, type GivenAnswer } from "../answer-schemas.js";
import type { App, Context } from "../context.js";
import { sendEvents, whileConnected } from "../replies.js";
import { errorSchema } from "../schemas.js";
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
      message: z.object({
        role: z.literal("assistant"),
        content: z.string().describe("The answer, and then any guess, marked as unverified"),
      }),
      finish_reason: z.enum(["stop", "length"]),
    }),
  ),
  usage: z.object({ prompt_tokens: z.int(), completion_tokens: z.int(), total_tokens: z.int() }),
  surgkit: studyAnswerSchema.describe("In a stream, it comes with the chunk that has a `finish_reason`"),
});

/** A guess is kept to one paragraph, since a second would be unmarked. */
const contentOf = ({ answer, guess }: GivenAnswer): string =>
  guess ? `${answer}\n\nUnverified guess, which is not an answer: ${guess.replace(/\s+/g, " ")}` : answer;

const finishOf = ({ stopReason = "end" }: GivenAnswer): "stop" | "length" => (stopReason === "end" ? "stop" : "length");

function usageOf({ tokens }: GivenAnswer): z.infer<typeof completionSchema>["usage"] {
  const { prompt = 0, answer = 0 } = tokens ?? {};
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
    const run = await context.prepareAnswer(questionIn(body), whileConnected(reply));
    const head = { id: `chatcmpl-${randomUUID()}`, created: Math.floor(Date.now() / 1000), model: MODEL };
    if (!body.stream) {
      const { answer } = await run({ signal: whileConnected(reply), onProgress: () => undefined });
      const message = { role: "assistant", content: contentOf(answer) };
      const choices = [{ index: 0, message, finish_reason: finishOf(answer) }];
      return reply
        .type("application/json")
        .send({ ...head, object: "chat.completion", choices, usage: usageOf(answer), surgkit: answer });
    }
    return sendEvents(context, reply, async ({ signal, send, comment }) => {
      const chunk = (fields: object): void => send({ ...head, object: "chat.completion.chunk", ...fields });
      const delta = (own: object, reason: string | null = null): object => ({
        choices: [{ index: 0, delta: own, finish_reason: reason }],
      });
      chunk(delta({ role: "assistant", content: "" }));
      // In one piece, since only a model's finished words can be told from a guess.
      const { answer } = await run({ signal, onProgress: comment });
      chunk(delta({ content: contentOf(answer) }));
      chunk({ ...delta({}, finishOf(answer)), surgkit: answer });
      if (body.stream_options?.include_usage) chunk({ choices: [], usage: usageOf(answer) });
      send("[DONE]");
    });
  });
}
