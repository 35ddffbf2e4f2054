// Replies that are not one JSON document.
import { basename, dirname } from "node:path";
import { PassThrough } from "node:stream";
import send from "@fastify/send";
import type { FastifyReply } from "fastify";
import { ApiError } from "./api-error.js";
import type { Context } from "./context.js";
import type { JobTask } from "./processes/protocol.js";

/** Aborts when the client leaves. */
export function whileConnected({ raw }: FastifyReply): AbortSignal {
  const stop = new AbortController();
  if (raw.destroyed) stop.abort();
  raw.on("close", () => stop.abort());
  return stop.signal;
}

/** With ranges, which a player needs to seek. */
export async function sendFile(reply: FastifyReply, path: string): Promise<FastifyReply> {
  const options = { root: dirname(path), dotfiles: "allow", cacheControl: false, index: false } as const;
  const { type, statusCode, headers, stream } = await send(
    reply.request.raw,
    encodeURIComponent(basename(path)),
    options,
  );
  if (type !== "file") throw new ApiError(statusCode, "NOT_SENT", `That part of ${basename(path)} cannot be sent.`);
  return reply.code(statusCode).headers(headers).send(stream);
}

/** The same for bytes from a child process. Anything but one plain range gets the whole, as HTTP allows. */
export function sendBase64(reply: FastifyReply, type: string, base64: string): FastifyReply {
  const bytes = Buffer.from(base64, "base64");
  const [, first, last] = /^bytes=(\d+)-(\d*)$/.exec(reply.request.headers.range ?? "") ?? [];
  const [start, end] = [Number(first), Math.min(last ? Number(last) : Infinity, bytes.length - 1)];
  void reply.type(type).header("accept-ranges", "bytes");
  if (!(start <= end)) return reply.send(bytes);
  return reply
    .code(206)
    .header("content-range", `bytes ${start}-${end}/${bytes.length}`)
    .send(bytes.subarray(start, end + 1));
}

interface Events {
  signal: AbortSignal;
  send: (data: unknown) => void;
  /** Clients pass it over, and it keeps the connection open. */
  comment: () => void;
}

/** Server-sent events. A failure after the first is sent as the last. */
export function sendEvents(
  context: Context,
  reply: FastifyReply,
  work: (events: Events) => Promise<unknown>,
): FastifyReply {
  const stream = new PassThrough();
  const write = (line: string): void => {
    if (stream.writable) stream.write(`${line}\n\n`);
  };
  const events: Events = {
    signal: whileConnected(reply),
    send: (data) => write(`data: ${typeof data === "string" ? data : JSON.stringify(data)}`),
    comment: () => write(":"),
  };
  events.comment();
  void work(events)
    .catch((error: unknown) => events.send(context.describe(error).body))
    .finally(() => stream.end());
  return reply.type("text/event-stream").header("x-accel-buffering", "no").send(stream);
}

/** Our own streams: `{progress}` as it comes, and then `{result}` or `{error}`. */
export function sendJob(context: Context, reply: FastifyReply, job: (task: JobTask) => Promise<unknown>): FastifyReply {
  return sendEvents(context, reply, async ({ signal, send }) =>
    send({ result: await job({ signal, onProgress: (progress) => send({ progress }) }) }),
  );
}
