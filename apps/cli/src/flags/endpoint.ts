import { invalidArgument } from "@surgkit/base/internal";
import type { Chat, ChatOptions } from "@surgkit/chat";
import type { Command } from "commander";
import type { Terminal } from "../terminal/terminal.js";
import { decimal, wholeNumber } from "./common.js";

export interface EndpointFlags extends Pick<ChatOptions, "concurrency" | "retries" | "timeout"> {
  endpoint?: string;
  endpointModel?: string;
  apiKeyEnv?: string;
  replyCache?: string | false;
  refreshReplies?: boolean;
}

export function addEndpointOptions(command: Command): Command {
  return command
    .option("--endpoint <url>", "an OpenAI-compatible API to send to, such as http://127.0.0.1:8080/v1")
    .option("--endpoint-model <name>", "the model that it should run")
    .option("--api-key-env <variable>", "the environment variable that holds its key (default: SURGKIT_API_KEY)")
    .option("--concurrency <count>", "requests under way at once (default: 4)", wholeNumber(1))
    .option("--retries <count>", "further tries after a failed request (default: 5)", wholeNumber(0))
    .option("--timeout <seconds>", "for each request (default: 300)", decimal)
    .option("--reply-cache <folder>", "where replies are kept, so that none is paid for twice")
    .option("--no-reply-cache", "keep no replies, and use none that were kept")
    .option(
      "--refresh-replies",
      "ask again and replace the kept replies, as when the model has changed under its name",
    );
}

function apiKeyFor(endpoint: string, variable: string | undefined): string | undefined {
  if (variable === undefined) {
    const isOpenAi = URL.canParse(endpoint) && new URL(endpoint).origin === "https://api.openai.com";
    return process.env.SURGKIT_API_KEY || (isOpenAi ? process.env.OPENAI_API_KEY : undefined);
  }
  if (Object.hasOwn(process.env, variable) && process.env[variable]) return process.env[variable];
  // The name is not repeated, in case it is the key itself.
  throw invalidArgument("The variable that --api-key-env names is not set. Export the key, and give only its name.");
}

/** `model` takes the place of `--endpoint-model`, for a command that uses several. */
export async function chatFrom(flags: EndpointFlags, model = flags.endpointModel): Promise<Chat> {
  const { endpoint } = flags;
  if (!endpoint) throw invalidArgument("Name the API to use with --endpoint, such as http://127.0.0.1:8080/v1.");
  if (!model) throw invalidArgument("Name the model that the endpoint should run, with --endpoint-model.");
  return chatAt({ baseUrl: endpoint, model, apiKey: apiKeyFor(endpoint, flags.apiKeyEnv) }, flags);
}

/** It sends only the key that it is given. */
export async function chatAt(
  address: Pick<ChatOptions, "baseUrl" | "model" | "apiKey">,
  flags: EndpointFlags,
): Promise<Chat> {
  const { concurrency, retries, timeout, replyCache: cache, refreshReplies: refresh } = flags;
  const { createChat } = await import("@surgkit/chat");
  return createChat({ ...address, concurrency, retries, timeout, cache, refresh });
}

/** Call when a command has finished with `chat`, whether or not it succeeded. */
export function logUsage(terminal: Terminal, { model, usage, notices }: Chat): void {
  terminal.notice(notices);
  terminal.log(
    `${model}: ${usage.requests} requests, ${usage.promptTokens} tokens in and ${usage.completionTokens} out; ` +
      `${usage.cached} replies from the cache.`,
  );
}
