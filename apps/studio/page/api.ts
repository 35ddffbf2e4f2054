import type { Progress } from "@surgkit/base";
import { EventSourceParserStream } from "eventsource-parser/stream";

export type Query = Record<string, string | number | undefined>;

export class Failure extends Error {
  constructor(
    readonly code: string,
    message: string,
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

export async function request(url: string, init: RequestInit = {}): Promise<Response> {
  const response = await fetch(url, init).catch(() => Promise.reject(unreachable()));
  if (response.ok) return response;
  const body = (await response.json().catch(() => undefined)) as ErrorBody | undefined;
  throw body?.error ? new Failure(body.error.code, body.error.message) : unreachable();
}

const sending = (body: object, signal?: AbortSignal): RequestInit => ({
  method: "POST",
  headers: { "content-type": "application/json" },
  body: JSON.stringify(body),
  signal,
});

export const get = async <T>(url: string, signal?: AbortSignal): Promise<T> =>
  (await request(url, { signal })).json() as Promise<T>;
export const post = async <T>(url: string, body: object): Promise<T> =>
  (await request(url, sending(body))).json() as Promise<T>;

export interface Listeners {
  signal: AbortSignal;
  onProgress: (progress: Progress) => void;
  onText?: (text: string) => void;
}

/** Follows a job's events to its result. */
export async function follow<T>(url: string, body: object, { signal, onProgress, onText }: Listeners): Promise<T> {
  const response = await request(url, sending(body, signal));
  const reader = response
    .body!.pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();
  for (;;) {
    const next = await reader.read().catch(() => undefined);
    if (!next?.value) throw unreachable();
    const event = JSON.parse(next.value.data) as { progress: Progress } | { text: string } | { result: T } | ErrorBody;
    if ("result" in event) return event.result;
    if ("error" in event) throw new Failure(event.error.code, event.error.message);
    if ("text" in event) onText?.(event.text);
    else onProgress(event.progress);
  }
}
