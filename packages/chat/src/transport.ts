import { tryParseJson } from "@surgkit/base/internal";
import { APIError, OpenAI } from "openai";
import { Agent, fetch } from "undici";
import { z } from "zod";
import type { Address } from "./address.js";
import { serverMessageIn, connectionFailure, httpFailure, type Failure } from "./failures.js";
import { rejectedField, type Body, type Field } from "./request-body.js";
import type { Reply, Usage } from "./types.js";

const MAX_REPLY_BYTES = 4e6;

const optionalText = z.string().nullish();
const parts = z
  .array(z.object({ type: z.string(), text: optionalText }))
  .transform((all) => all.map(({ type, text }) => (type === "text" ? text : "")).join(""));
const choice = z.object({
  finish_reason: optionalText.refine((reason) => !/^(error|abort)/.test(reason ?? "")),
  message: z.object({ content: optionalText.or(parts), refusal: optionalText }),
});
const count = z.number().catch(0);
const completion = z.object({
  choices: z.tuple([choice], z.unknown()),
  usage: z.object({ prompt_tokens: count, completion_tokens: count }).optional().catch(undefined),
});

type Outcome = { reply: Reply } | { rejected: Field } | { failure: Failure };
type HttpError = APIError<number, Headers, { message?: string } | undefined>;

class ReplyTooLarge extends Error {}

function innermost(error: unknown): unknown {
  return error instanceof Error && error.cause ? innermost(error.cause) : error;
}

/** Sends one HTTP request, with no retry. It lets no library's error through, since those hold the URL and the server's text. */
export class Transport {
  readonly #address: Address;
  readonly #client: OpenAI;
  // Node's own fetch gives up after five minutes, whatever time-out was asked for.
  readonly #dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });
  #hasAnswered = false;

  constructor(
    address: Address,
    private readonly timeout: number,
    private readonly usage: Usage,
  ) {
    this.#address = address;
    this.#client = new OpenAI({
      baseURL: address.base,
      defaultQuery: address.query,
      apiKey: "replaced in #fetch",
      maxRetries: 0,
      logLevel: "off",
      // Later than ours, which is the one that is reported.
      timeout: Math.ceil(timeout + 60) * 1000,
      fetch: (url, init) => this.#fetch(url as string, init!),
    });
  }

  /** Sends our headers alone: the library adds whatever the OPENAI_* variables hold, to any host. */
  async #fetch(url: string, { body, signal }: RequestInit): Promise<Response> {
    const { authorization } = this.#address;
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json", ...(authorization && { authorization }) },
      body: body as string,
      signal,
      redirect: "manual",
      dispatcher: this.#dispatcher,
    });
    this.#hasAnswered = true;
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
      if ((size += chunk.length) > MAX_REPLY_BYTES) throw new ReplyTooLarge();
      chunks.push(chunk);
    }
    const text = Buffer.concat(chunks).toString();
    // The library keeps only `error` of a failure's body, and servers put their message under several keys.
    const kept = response.ok ? text : JSON.stringify({ error: { message: serverMessageIn(text) } });
    return new Response(kept || null, { status: response.status, headers: [...response.headers] });
  }

  async send(body: Body, signal: AbortSignal): Promise<Outcome> {
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), this.timeout * 1000);
    this.usage.requests++;
    try {
      const options = { signal: AbortSignal.any([signal, deadline.signal]) };
      const response = await this.#client.chat.completions.create(body, options).asResponse();
      return this.#read(await response.text());
    } catch (error) {
      signal.throwIfAborted();
      if (!deadline.signal.aborted) return this.#explain(error, body);
      const remedy = "Allow a longer time-out, or lower the concurrency.";
      return { failure: { kind: "transient", problem: `It did not reply within ${this.timeout} s.`, remedy } };
    } finally {
      clearTimeout(timer);
    }
  }

  #read(text: string): Outcome {
    const { data } = completion.safeParse(tryParseJson(text));
    if (!data) {
      const remedy = "Check that the URL is that of an OpenAI-compatible API, which usually ends in /v1.";
      return { failure: { kind: "transient", problem: "Its answer is not a chat completion.", remedy } };
    }
    this.usage.promptTokens += data.usage?.prompt_tokens ?? 0;
    this.usage.completionTokens += data.usage?.completion_tokens ?? 0;
    const [{ message, finish_reason: reason }] = data.choices;
    const refused = message.refusal || reason === "content_filter";
    const ending = refused ? "refused" : /length|max_tokens/i.test(reason ?? "") ? "cut-off" : "complete";
    return { reply: { content: this.#address.redactReply(message.refusal || message.content || ""), ending } };
  }

  #explain(error: unknown, body: Body): Outcome {
    const cause = innermost(error);
    if (cause instanceof ReplyTooLarge) {
      const problem = `Its answer is over the limit of ${MAX_REPLY_BYTES / 1e6} MB.`;
      return { failure: { kind: "request", problem, remedy: "Check the URL, or limit the reply's tokens." } };
    }
    const response = error instanceof APIError ? (error as HttpError) : undefined;
    if (!response?.status) {
      const { code, message } = cause as NodeJS.ErrnoException;
      return { failure: connectionFailure(this.#address.redactError(code ?? message), this.#hasAnswered) };
    }
    const { status, headers, error: details } = response;
    const serverMessage = this.#address.redactError(details?.message ?? "");
    if (status === 400 || status === 422) {
      // Hosted filters often take surgery for gore. That is a refusal of one request, not a broken endpoint.
      if (/content_filter|content_policy_violation/.test(serverMessage))
        return { reply: { content: "", ending: "refused" } };
      const rejected = rejectedField(body, serverMessage);
      if (rejected) return { rejected };
    }
    return { failure: httpFailure(status, headers, serverMessage) };
  }
}
