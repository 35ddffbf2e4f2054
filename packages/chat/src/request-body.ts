import type { OpenAI } from "openai";
import type { ContentPart, Message, Turn } from "./types.js";

/** The fields that some servers reject, and how their error messages name them. */
const REJECTION_PATTERNS = {
  response_format: /response_format|json_schema|structured output|grammar|schema conversion/i,
  max_tokens: /(unsupported|not supported|deprecated)[^]*max_completion_tokens/i,
  temperature: /temperature/i,
  seed: /\bseed\b/i,
};

export type Field = keyof typeof REJECTION_PATTERNS;
export type Body = OpenAI.ChatCompletionCreateParamsNonStreaming;

/** The field of `body` that a server's error message is about, if the request can do without it. */
export function rejectedField(body: Body, serverMessage: string): Field | undefined {
  const unsupported = /unsupported|not support|unknown|unrecognized|not permitted|not allowed/i.test(serverMessage);
  const fields: Field[] = ["response_format", "max_tokens", ...(unsupported ? (["temperature", "seed"] as const) : [])];
  return fields.find((field) => body[field] !== undefined && REJECTION_PATTERNS[field].test(serverMessage));
}

export const describeSchema = (jsonSchema: object): string =>
  `Reply with JSON alone, following this JSON Schema: ${JSON.stringify(jsonSchema)}`;

function apiPart(part: ContentPart): OpenAI.ChatCompletionContentPart {
  if (part.type === "text") return { type: "text", text: part.text };
  const url = `data:image/jpeg;base64,${Buffer.from(part.jpeg).toString("base64")}`;
  return { type: "image_url", image_url: { url } };
}

const apiMessage = ({ role, content }: Message): OpenAI.ChatCompletionMessageParam =>
  ({
    role,
    content: typeof content === "string" ? content : content.map(apiPart),
  }) as OpenAI.ChatCompletionMessageParam;

/** Added to the last message, since many chat templates insist that roles alternate. */
function withInstruction(messages: readonly Message[], text: string): Message[] {
  const { role, content } = messages.at(-1)!;
  return messages.with(-1, {
    role,
    content: typeof content === "string" ? `${content}\n\n${text}` : [...content, { type: "text", text }],
  });
}

/** The request's body, without the fields that this server has rejected. */
export function bodyOf(model: string, turn: Turn, rejected: ReadonlySet<Field>): Body {
  const { jsonSchema: schema } = turn;
  const inPrompt = schema && rejected.has("response_format");
  return {
    model,
    messages: (inPrompt ? withInstruction(turn.messages, describeSchema(schema)) : turn.messages).map(apiMessage),
    temperature: rejected.has("temperature") ? undefined : turn.temperature,
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- llama.cpp and vLLM follow it.
    seed: rejected.has("seed") ? undefined : turn.seed,
    [rejected.has("max_tokens") ? "max_completion_tokens" : "max_tokens"]: turn.maxTokens,
    response_format: schema && !inPrompt ? { type: "json_schema", json_schema: { name: "reply", schema } } : undefined,
  };
}
