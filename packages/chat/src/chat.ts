import { randomUUID } from "node:crypto";
import { checkInteger, digestJson, invalidArgument, SharedWork } from "@surgkit/base/internal";
import pLimit from "p-limit";
import { z, type ZodType } from "zod";
import { parseAddress } from "./address.js";
import { keyOf, ReplyCache } from "./cache.js";
import { InvalidReply } from "./errors.js";
import { extractJson, type ParseResult } from "./extract.js";
import { splitReasoning } from "./reasoning.js";
import { describeSchema } from "./request-body.js";
import { Sender } from "./sender.js";
import type { Transport } from "./transport.js";
import type { ChatRequest, ChatTask, Message, Reply, Turn, Usage } from "./types.js";

export interface ChatOptions {
  /** Such as `http://127.0.0.1:8080/v1`. There is no default, and no other address is ever contacted. */
  baseUrl: string;
  model: string;
  /** Sent as a bearer token. No environment variable is read in its place. */
  apiKey?: string;
  /** The most requests under way at once. The default is 4. */
  concurrency?: number;
  /** Further tries after a failure that may heal. The default is 5. An invalid reply gets at most 2 of them. */
  retries?: number;
  /** Seconds for each try, not counting its wait in the queue. The default is 300. */
  timeout?: number;
  /** The folder that keeps every reply. The default is `chat` in Surgkit's cache. */
  cache?: string | false;
  /** Asks again, and replaces the replies that were kept, as when another model is served under the same name. */
  refresh?: boolean;
}

/** One model at one endpoint. Calls reject with `InvalidReply`, or with the code `ENDPOINT_FAILED` for the rest. */
export interface Chat {
  readonly model: string;
  /** A hash of its address and model, without any login or query. What is known of the model is kept under it. */
  readonly id?: string;
  readonly concurrency: number;
  readonly usage: Usage;
  /** What the user should be told, such as a setting that the model did not take. */
  readonly notices: readonly string[];
  /** A reply that is neither empty, cut off nor a refusal. */
  text(request: ChatRequest, task?: ChatTask): Promise<string>;
  /** A reply that passes `schema`. The messages of failed refinements are shown to the model for its next try. */
  json<T>(request: ChatRequest, schema: ZodType<T>, task?: ChatTask): Promise<T>;
}

/** Each costs a whole reply, and a model that has been told twice seldom does better. */
const MAX_CORRECTIONS = 2;
/** A reply that ran away must not fill the context of the next try. */
const MAX_ECHO_LENGTH = 2000;

const ENDINGS = {
  "cut-off": "The reply was cut off at the token limit, and must be shorter.",
  refused: "The reply was a refusal.",
};

function correction(turn: Turn, content: string, reason: string): Message[] {
  const demand = turn.jsonSchema ? describeSchema(turn.jsonSchema) : "Reply again.";
  return [
    ...turn.messages,
    { role: "assistant", content: Array.from(content).slice(0, MAX_ECHO_LENGTH).join("") || "(nothing)" },
    { role: "user", content: `${reason} ${demand}` },
  ];
}

function checkRequest({ messages, temperature = 0, maxTokens = 1, seed = 0 }: ChatRequest): void {
  if (messages.length === 0) throw invalidArgument("A chat request needs at least one message.");
  if (!(temperature >= 0 && temperature <= 2)) {
    throw invalidArgument(`temperature must be from 0 to 2, not ${temperature}.`);
  }
  checkInteger("maxTokens", maxTokens, 1);
  checkInteger("seed", seed, 0);
}

/** Makes a client for an OpenAI-compatible endpoint. Nothing is contacted until the first request. */
export function createChat(options: ChatOptions): Chat {
  const { model, concurrency = 4, retries = 5, timeout = 300 } = options;
  const address = parseAddress(options.baseUrl, options.apiKey);
  if (!model) throw invalidArgument("Name the model that the endpoint should run.");
  checkInteger("concurrency", concurrency, 1, 1000);
  checkInteger("retries", retries, 0, 100);
  if (!(timeout > 0 && timeout <= 86_400)) {
    throw invalidArgument(`timeout must be in seconds, over 0 and at most 86400, not ${timeout}.`);
  }
  const usage: Usage = { requests: 0, cached: 0, promptTokens: 0, completionTokens: 0 };
  // Its HTTP libraries take 0.2 s to import, which a program that sends nothing need not wait for.
  let transport: Promise<Transport> | undefined;
  const connect = (): Promise<Transport> =>
    (transport ??= import("./transport.js").then(({ Transport }) => new Transport(address, timeout, usage)));
  const sender = new Sender(connect, { origin: address.origin, model, retries });
  const [limit, inFlight] = [pLimit(concurrency), new SharedWork<Reply>()];
  const cache = options.cache === false ? undefined : new ReplyCache(options.cache);
  const ownEpoch = options.refresh ? randomUUID() : undefined;
  let reasoningIsUnmarked = false;

  async function replyTo(turn: Turn, round: number, task: ChatTask): Promise<Reply> {
    const [key, since] = [keyOf(address.base, model, turn, round), performance.now()];
    const epoch = ownEpoch ?? task.epoch;
    let reused = 1;
    const reply = await inFlight.join(key + (epoch ?? ""), task.signal, (signal) =>
      limit(() => {
        signal.throwIfAborted();
        const ask = (): Promise<Reply> => {
          reused = 0;
          task.onSend?.();
          return sender.send(turn, since, signal, task.onProgress);
        };
        return cache ? cache.getOrAsk(key, { ...task, epoch }, ask) : ask();
      }),
    );
    usage.cached += reused;
    return reply;
  }

  /** Invalid replies are cached too, so a second run goes through the same rounds for nothing. */
  async function askUntilValid<T>(
    turn: Turn,
    accept: (text: string) => ParseResult<T>,
    task: ChatTask = {},
  ): Promise<T> {
    checkRequest(turn);
    for (let round = 0, { messages } = turn; ; round++) {
      const { content, ending } = await replyTo({ ...turn, messages }, round, task);
      const { answer: text, hasReasoning, openedByTemplate } = splitReasoning(content);
      reasoningIsUnmarked ||= openedByTemplate;
      const parsed = ending === "complete" ? accept(text) : { reason: ENDINGS[ending] };
      if ("value" in parsed) return parsed.value;
      if (round === Math.min(retries, MAX_CORRECTIONS)) {
        // Cut off before its reasoning ended, such a model has given no answer, and nothing in the text shows it.
        const allReasoning = ending === "cut-off" && reasoningIsUnmarked && !hasReasoning;
        throw new InvalidReply(model, parsed.reason, allReasoning ? "" : text);
      }
      messages = correction(turn, text, parsed.reason);
    }
  }

  return {
    model,
    id: digestJson([address.base, model]),
    concurrency,
    get usage() {
      return { ...usage };
    },
    get notices() {
      return [...sender.notices];
    },
    text: (request, task) =>
      askUntilValid(
        request,
        (value): ParseResult<string> => (value ? { value } : { reason: "The reply was empty." }),
        task,
      ),
    json(request, schema, task) {
      const jsonSchema = { ...z.toJSONSchema(schema, { io: "input", unrepresentable: "any" }), $schema: undefined };
      return askUntilValid({ ...request, jsonSchema }, (text) => extractJson(text, schema), task);
    },
  };
}
