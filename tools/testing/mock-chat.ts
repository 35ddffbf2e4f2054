// A scriptable OpenAI-compatible server on loopback.
//
//   await using server = await startMockChat([{ status: 429, headers: { "retry-after": "0" } }, { json: { a: 1 } }]);
//   await using server = await startMockChat((request) => (request.text.includes("hook") ? "yes" : "no"));
//   const chat = createChat({ baseUrl: server.baseUrl, model: "mock", cache: false });
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

type WirePart = { type: "text"; text: string } | { type: "image_url"; image_url: { url: string } };

interface WireBody extends Record<string, unknown> {
  model: string;
  messages: { role: string; content: string | WirePart[] }[];
}

export interface MockRequest {
  /** From 0, in order of arrival. */
  index: number;
  /** By `performance.now`. */
  time: number;
  url: string;
  headers: IncomingHttpHeaders;
  body: WireBody;
  /** The text of all its messages, with line breaks between. */
  text: string;
  /** The JPEG files in its messages. */
  images: Buffer[];
}

interface ReplyOptions {
  content?: string;
  /** The content, as a value. */
  json?: unknown;
  /** `length` means cut off. */
  finishReason?: string;
  refusal?: string;
  status?: number;
  headers?: Record<string, string>;
  /** The whole body, in place of a completion. */
  body?: string;
  /** Milliseconds. */
  delay?: number;
  /** `hang` never answers, `stall` stops halfway through the body, and `drop` closes the connection. */
  fault?: "hang" | "stall" | "drop";
}

/** A string is the content of a normal reply. */
export type MockReply = string | ReplyOptions;

/** A list is played in order, and its last reply is repeated. */
export type MockScript = readonly MockReply[] | ((request: MockRequest) => MockReply | Promise<MockReply>);

export interface MockChat extends AsyncDisposable {
  baseUrl: string;
  requests: MockRequest[];
  /** The most requests that were open at one time. */
  readonly mostAtOnce: number;
  close(): Promise<void>;
}

function contentsOf({ messages }: WireBody): Pick<MockRequest, "text" | "images"> {
  const parts = messages.flatMap(({ content }): WirePart[] =>
    typeof content === "string" ? [{ type: "text", text: content }] : content,
  );
  return {
    text: parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n"),
    images: parts.flatMap((part) =>
      part.type === "image_url" ? [Buffer.from(part.image_url.url.split(",")[1]!, "base64")] : [],
    ),
  };
}

async function answer(response: ServerResponse, reply: ReplyOptions): Promise<void> {
  const { status = 200, refusal = null, finishReason = "stop", fault } = reply;
  if (reply.delay) await sleep(reply.delay);
  if (fault === "drop") response.destroy();
  if (fault === "drop" || fault === "hang") return;
  const content = reply.content ?? (reply.json === undefined ? null : JSON.stringify(reply.json));
  const completion = {
    object: "chat.completion",
    choices: [{ index: 0, finish_reason: finishReason, message: { role: "assistant", content, refusal } }],
    usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 },
  };
  const body = reply.body ?? JSON.stringify(status === 200 ? completion : { error: { message: content ?? "Failed" } });
  response.writeHead(status, { "content-type": "application/json", ...reply.headers });
  if (fault === "stall") response.write(body.slice(0, body.length / 2));
  else response.end(body);
}

export async function startMockChat(script: MockScript): Promise<MockChat> {
  const requests: MockRequest[] = [];
  let [open, mostAtOnce] = [0, 0];
  const server = createServer((incoming, response) => {
    mostAtOnce = Math.max(mostAtOnce, ++open);
    response.once("close", () => open--);
    const handle = async (): Promise<void> => {
      const body = (await json(incoming)) as WireBody;
      const { url = "", headers } = incoming;
      const request = { index: requests.length, time: performance.now(), url, headers, body, ...contentsOf(body) };
      requests.push(request);
      const reply = typeof script === "function" ? await script(request) : (script[request.index] ?? script.at(-1)!);
      await answer(response, typeof reply === "string" ? { content: reply } : reply);
    };
    // A status that is not retried, so that a script's own fault fails its test at once.
    handle().catch((error: unknown) => answer(response, { status: 418, content: String(error) }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = (): Promise<void> =>
    new Promise((resolve) => {
      server.close(() => resolve()).closeAllConnections();
    });
  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    requests,
    get mostAtOnce() {
      return mostAtOnce;
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}
