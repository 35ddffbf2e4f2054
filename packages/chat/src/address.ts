import { unescape } from "node:querystring";
import { invalidArgument } from "@surgkit/base/internal";

/** Keys such as `none` and `anything`, which local servers take and which replies may well contain. */
const PLACEHOLDER = /^(.{0,7}|[a-z]{0,12})$/i;
const SHORTEST_IN_ERRORS = 3;
/** Some gateways take their key as a part of the path. */
const SHORTEST_IN_PATH = 16;

/** Where an endpoint is, with its secrets kept apart from what may be shown or stored. */
export interface Address {
  /** For messages. */
  origin: string;
  /** With no credentials or query. */
  base: string;
  query: Record<string, string>;
  authorization: string | undefined;
  redactError(text: string): string;
  redactReply(text: string): string;
}

function redactor(secrets: readonly string[]): (text: string) => string {
  const spellings = secrets
    .flatMap((secret) => {
      const escaped = JSON.stringify(secret).slice(1, -1);
      return [secret, encodeURIComponent(secret), escaped, escaped.replaceAll("/", "\\/")];
    })
    .sort((a, b) => b.length - a.length);
  return (text) => spellings.reduce((rest, spelling) => rest.replaceAll(spelling, "[redacted]"), text);
}

/** No message here repeats the URL or the key. */
export function parseAddress(baseUrl: string, apiKey: string | undefined): Address {
  const url = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw invalidArgument("The endpoint must be an http or https URL, such as http://127.0.0.1:8080/v1.");
  }
  const key = apiKey?.trim();
  if (key && !/^[\x20-\x7e]+$/.test(key)) {
    throw invalidArgument("The API key holds a line break or a character outside ASCII. Copy it again.");
  }
  const [user, password] = [unescape(url.username), unescape(url.password)];
  const basic = user || password ? Buffer.from(`${user}:${password}`).toString("base64") : "";
  if (basic && key) throw invalidArgument("The endpoint's URL has a login, and there is an API key too. Give one.");
  const secrets = [
    key ?? "",
    password || user,
    basic,
    ...[...url.searchParams].filter(([name]) => name !== "api-version").map(([, value]) => value),
    ...url.pathname.split("/").filter(({ length }) => length >= SHORTEST_IN_PATH),
  ];
  return {
    origin: url.origin,
    base: url.origin + url.pathname.replace(/(\/chat\/completions)?\/?$/, ""),
    query: Object.fromEntries(url.searchParams),
    authorization: key ? `Bearer ${key}` : basic ? `Basic ${basic}` : undefined,
    redactError: redactor(secrets.filter(({ length }) => length >= SHORTEST_IN_ERRORS)),
    redactReply: redactor(secrets.filter((secret) => !PLACEHOLDER.test(secret))),
  };
}
