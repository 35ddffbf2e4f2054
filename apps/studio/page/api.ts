import type { Progress } from "@surgkit/base";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { endSession, session } from "./session.js";

export type Query = Record<string, string | number | undefined>;

export class Failure extends Error {
  constructor(
    readonly code: string,
    message: string,
    /** Of the reply, if there was one. */
    readonly status?: number,
  ) {
    super(message);
  }
}

interface ErrorBody {
  error: { code: string; message: string };
}

const unreachable = (): Failure =>
  new Failure("UNREACHABLE", "The studio is not answering. Check that it is still running, and try again.");

export function address(path: string, query: Query = {}): string {
  const given = Object.entries(query).flatMap(([key, value]) =>
    value === undefined || value === "" ? [] : [[key, String(value)]],
  );
  return given.length > 0 ? `${path}?${new URLSearchParams(given).toString()}` : path;
}

/** For what the browser fetches by itself, with no header of ours. */
export const footageAddress = (path: string, query: Query): string => address(path, { ...query, pass: session?.pass });

export async function request(
  url: string,
  init: Omit<RequestInit, "headers"> & { headers?: Record<string, string> } = {},
): Promise<Response> {
  const used = session;
  const headers = { ...init.headers, ...(used && { authorization: `Bearer ${used.key}` }) };
  const response = await fetch(url, { ...init, headers }).catch(() => Promise.reject(unreachable()));
  if (response.ok) return response;
  if (response.status === 401 && url !== "api/session") endSession(used);
  const body = (await response.json().catch(() => undefined)) as ErrorBody | undefined;
  throw body?.error ? new Failure(body.error.code, body.error.message, response.status) : unreachable();
}

const sending = (body: object, signal?: AbortSignal): Parameters<typeof request>[1] => ({
  method: "POST",
  headers: { "content-type": "application/json" },
  body: JSON.stringify(body),
  signal,
});

export const get = async <T>(url: string, signal?: AbortSignal): Promise<T> =>
  (await request(url, { signal })).json() as Promise<T>;
export const post = async <T>(url: string, body: object): Promise<T> =>
  (await request(url, sending(body))).json() as Promise<T>;

/** Not by a link: a browser notes a download's address in the file's attributes, which go where the file goes. */
export async function download(url: string, name: string): Promise<void> {
  const file = await (await request(url)).blob().catch(() => Promise.reject(unreachable()));
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export interface Listeners {
  signal: AbortSignal;
  onProgress: (progress: Progress) => void;
}

/** Follows a job's events to its result. */
export async function follow<T>(url: string, body: object, { signal, onProgress }: Listeners): Promise<T> {
  const response = await request(url, sending(body, signal));
  const reader = response
    .body!.pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();
  for (;;) {
    const next = await reader.read().catch(() => undefined);
    if (!next?.value) throw unreachable();
    const event = JSON.parse(next.value.data) as { progress: Progress } | { result: T } | ErrorBody;
    if ("result" in event) return event.result;
    if ("error" in event) throw new Failure(event.error.code, event.error.message);
    onProgress(event.progress);
  }
}
