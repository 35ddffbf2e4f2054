import { tryParseJson } from "@surgkit/base/internal";

/** One failed try. `problem` and `remedy` are whole sentences, with no secret in them. */
export interface Failure {
  /** `transient` is worth a retry, `request` concerns this request alone, and `endpoint` would fail every other too. */
  kind: "transient" | "request" | "endpoint";
  problem: string;
  remedy: string;
  /** Seconds, if the server named a wait. */
  retryAfter?: number;
}

/** Seconds. A server that asks for longer has usually run out of a daily allowance. */
const LONGEST_WAIT = 600;

const RESUME = "Run the same command again later.";

/** Seconds, from `Retry-After` in either of its forms (RFC 9110, 10.2.3) or from OpenAI's `retry-after-ms`. */
export function retryAfter(headers: Headers): number | undefined {
  const isNumber = (text: string): boolean => /^\d+(\.\d+)?$/.test(text);
  const [milliseconds, value] = [headers.get("retry-after-ms") ?? "", headers.get("retry-after") ?? ""];
  if (isNumber(milliseconds)) return Number(milliseconds) / 1000;
  if (isNumber(value)) return Number(value);
  if (!/^[A-Z][a-z]{2}/.test(value)) return undefined;
  // By the server's clock, which may differ from ours. Its oldest form of date leaves the zone unsaid.
  const now = Date.parse(headers.get("date") ?? "") || Date.now();
  const wait = (Date.parse(value.endsWith("GMT") ? value : `${value} GMT`) - now) / 1000;
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}

/** The sentence within a failure's body, or else the whole body. */
export function serverMessageIn(body: string): string {
  const { error } = Object(tryParseJson(body)) as { error?: unknown };
  const { message, code, type, param } = Object(error) as Record<string, unknown>;
  if (typeof message !== "string") return body;
  const tags = new Set([code ?? type, param].filter((tag) => typeof tag === "string"));
  return tags.size > 0 ? `${message} [${[...tags].join(", ")}]` : message;
}

/** `serverMessage` is the server's own text, already redacted. */
export function httpFailure(status: number, headers: Headers, serverMessage: string): Failure {
  const said = serverMessage.replace(/[\p{Cc}\s]+/gu, " ").slice(0, 300);
  const problem = `It answered HTTP ${status}${said ? ` (${said})` : ""}.`;
  if (status < 400) {
    const remedy = "Redirects are not followed. If you trust the new address, give that one.";
    return { kind: "endpoint", problem: `It redirects (HTTP ${status}).`, remedy };
  }
  // Not quoted, because servers answer this with a part of the key.
  if (status === 401) {
    return { kind: "endpoint", problem: "It answered HTTP 401.", remedy: "Check that its API key is set and right." };
  }
  if (status === 402 || /insufficient_quota/.test(serverMessage)) {
    return { kind: "endpoint", problem, remedy: "Add credit to the account, then run the same command again." };
  }
  // llama.cpp reports this as its own fault, but no further try can help.
  if (/image input is not supported/.test(serverMessage)) {
    return { kind: "request", problem, remedy: "Use a model that takes images." };
  }
  if (status === 403) return { kind: "request", problem, remedy: "Check that the API key may use this model." };
  if ([404, 405, 501].includes(status)) {
    return { kind: "endpoint", problem, remedy: "Check the model's name, and the URL, which usually ends in /v1." };
  }
  if (status < 500 && ![408, 409, 425, 429].includes(status)) {
    return { kind: "request", problem, remedy: "Check that the model takes a request of this kind and size." };
  }
  const wait = retryAfter(headers);
  if (wait !== undefined && wait > LONGEST_WAIT) {
    const long = `It asks for a wait of ${Math.ceil(wait)} s, and the longest that is waited out is ${LONGEST_WAIT} s.`;
    return { kind: "endpoint", problem: `${problem} ${long}`, remedy: RESUME };
  }
  return { kind: "transient", problem, remedy: status === 429 ? "Lower the concurrency." : RESUME, retryAfter: wait };
}

/** A server that has answered before may be restarting. One that never has is more likely a wrong address. */
export function connectionFailure(code: string, hasAnswered: boolean): Failure {
  const problem = `The connection failed (${code}).`;
  if (/CERT|SSL|TLS|UNABLE_TO_VERIFY/.test(code)) {
    const remedy = "Check http against https. For a private certificate authority, set NODE_EXTRA_CA_CERTS.";
    return { kind: "endpoint", problem, remedy };
  }
  const absent = /ECONNREFUSED|ENOTFOUND|bad port/.test(code) && !hasAnswered;
  return { kind: absent ? "endpoint" : "transient", problem, remedy: "Check the URL, and that the server is running." };
}
