// Who may talk to the studio.
import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { BlockList, isIP } from "node:net";
import { hostname } from "node:os";
import { invalidArgument } from "@surgkit/base/internal";
import type { FastifyRequest } from "fastify";
import { ApiError } from "./api-error.js";
import type { StudioOptions } from "./options.js";
import type { Session } from "./schemas.js";

declare module "fastify" {
  interface FastifyContextConfig {
    /** Needs no token, since it tells nothing of the folder. */
    open?: boolean;
    /** A browser fetches it without our headers, so a session's `pass` in the query will do. */
    footage?: boolean;
  }
}

const LEAST_TOKEN_LENGTH = 16;

const loopback = new BlockList();
loopback.addSubnet("127.0.0.0", 8);
loopback.addAddress("::1", "ipv6");
const isLoopback = (name: string): boolean =>
  name === "localhost" || (isIP(name) > 0 && loopback.check(name, isIP(name) === 6 ? "ipv6" : "ipv4"));

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

const makeSecret = (): string => randomBytes(24).toString("hex");

const matches = (given: unknown, secret: string): boolean =>
  typeof given === "string" && timingSafeEqual(digest(given), digest(secret));

/** `/token/TOKEN/PATH` is `/PATH?token=TOKEN`, so that a program can add any route to one address. */
export function moveTokenToQuery({ url = "/" }: { url?: string }): string {
  const [, token, path, query] = /^\/token\/([\w-]+)(\/[^?]*)(?:\?(.*))?$/.exec(url) ?? [];
  return token ? `${path!}?token=${token}${query ? `&${query}` : ""}` : url;
}

export class Guard {
  readonly token: string;
  /** What a page keeps in place of the token, which may outlast this start. */
  readonly #session: Session = { key: makeSecret(), pass: makeSecret() };
  /** Undefined for a studio that only this machine can reach. */
  readonly #names: Set<string> | undefined;

  constructor({ host = "127.0.0.1", token = makeSecret(), allowHosts = [] }: StudioOptions) {
    if (token.length < LEAST_TOKEN_LENGTH) {
      throw invalidArgument(
        `The token is too short. Give a secret of ${LEAST_TOKEN_LENGTH} characters or more, or none to have one made.`,
      );
    }
    this.token = token;
    if (![host, ...allowHosts].every(isLoopback))
      this.#names = new Set([host, hostname(), ...allowHosts].map((name) => name.toLowerCase()));
  }

  signIn(token: string): Session {
    if (matches(token, this.token)) return this.#session;
    throw new ApiError(401, "TOKEN_NEEDED", "That is not this studio's token. It may have been started again since.");
  }

  check(request: FastifyRequest): void {
    const { host = "", origin, authorization, "sec-fetch-site": site, "sec-fetch-dest": destination } = request.headers;
    // A foreign name that resolves to this machine would make a foreign page's requests look like our own.
    const name = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?$/.exec(host.toLowerCase())?.slice(1).find(Boolean) ?? "";
    const ownAddress = request.socket.localAddress?.replace(/^::ffff:/, "");
    if (!isLoopback(name) && !(this.#names && (this.#names.has(name) || name === ownAddress))) {
      throw new ApiError(403, "FOREIGN_HOST", "The studio does not answer to this name. Add it with --allow-host.");
    }
    const { open, footage } = request.routeOptions.config;
    const foreignOrigin = origin !== undefined && URL.parse(origin)?.host !== host.toLowerCase();
    // A picture or a video on another site's page is fetched with no Origin. A link to our page may be followed.
    const foreignPage = site?.endsWith("-site") && !(open && destination === "document");
    if (foreignOrigin || foreignPage)
      throw new ApiError(403, "FOREIGN_ORIGIN", "The studio does not answer other sites' pages.");
    const [bearer, query] = [authorization?.replace(/^Bearer /i, ""), request.query as Record<string, unknown>];
    if (open || matches(bearer, this.token) || matches(query.token, this.token)) return;
    if (matches(bearer, this.#session.key) || (footage && matches(query.pass, this.#session.pass))) return;
    throw new ApiError(
      401,
      "TOKEN_NEEDED",
      "This studio needs its token, which is in the address that it printed unless it was given one. Send that as a bearer token.",
    );
  }
}
