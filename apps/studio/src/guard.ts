// Who may talk to the studio.
import { createHash, timingSafeEqual } from "node:crypto";
import { BlockList, isIP } from "node:net";
import { hostname } from "node:os";
import { SurgkitError } from "@surgkit/base";
import type { FastifyRequest } from "fastify";
import type { StudioOptions } from "./options.js";
import { Refusal } from "./refusal.js";

declare module "fastify" {
  interface FastifyContextConfig {
    /** Needs no token, since it tells nothing of the folder. */
    open?: boolean;
  }
}

const LEAST_TOKEN_LENGTH = 16;

const loopback = new BlockList();
loopback.addSubnet("127.0.0.0", 8);
loopback.addAddress("::1", "ipv6");
const isLoopback = (name: string): boolean =>
  name === "localhost" || (isIP(name) > 0 && loopback.check(name, isIP(name) === 6 ? "ipv6" : "ipv4"));

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

/** Browsers share cookies between ports, so two studios need two names. */
export const cookieName = ({ socket }: FastifyRequest): string => `surgkit-${socket.localPort!}`;

export class Guard {
  readonly #token: string | undefined;
  /** Undefined for a studio that only this machine can reach. */
  readonly #names: Set<string> | undefined;

  constructor({ host = "127.0.0.1", token, allowHosts = [] }: StudioOptions) {
    const reachable = [host, ...allowHosts].find((name) => !isLoopback(name));
    const remedy = `Set SURGKIT_STUDIO_TOKEN, or token, to a secret of ${LEAST_TOKEN_LENGTH} characters or more.`;
    if (reachable !== undefined && token === undefined) {
      throw new SurgkitError(
        "INVALID_ARGUMENT",
        `Other machines could reach the studio at ${reachable}, so it needs a token. ${remedy}`,
      );
    }
    if (token !== undefined && token.length < LEAST_TOKEN_LENGTH)
      throw new SurgkitError("INVALID_ARGUMENT", `The token is too short. ${remedy}`);
    this.#token = token;
    if (reachable !== undefined)
      this.#names = new Set([host, hostname(), ...allowHosts].map((name) => name.toLowerCase()));
  }

  accepts(given: string | undefined): boolean {
    return this.#token === undefined || timingSafeEqual(digest(given ?? ""), digest(this.#token));
  }

  check(request: FastifyRequest): void {
    const { host = "", origin, authorization, "sec-fetch-site": site, "sec-fetch-dest": destination } = request.headers;
    // A foreign name that resolves to this machine would make a foreign page's requests look like our own.
    const name = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?$/.exec(host.toLowerCase())?.slice(1).find(Boolean) ?? "";
    const ownAddress = request.socket.localAddress?.replace(/^::ffff:/, "");
    if (!isLoopback(name) && !(this.#names && (this.#names.has(name) || name === ownAddress))) {
      throw new Refusal(403, "FOREIGN_HOST", "The studio does not answer to this name. Add it with --allow-host.");
    }
    const { open } = request.routeOptions.config;
    const foreignOrigin = origin !== undefined && URL.parse(origin)?.host !== host.toLowerCase();
    // A picture or a video on another site's page is fetched with no Origin. A link to our page may be followed.
    const foreignPage = site?.endsWith("-site") && !(open && destination === "document");
    if (foreignOrigin || foreignPage)
      throw new Refusal(403, "FOREIGN_ORIGIN", "The studio does not answer other sites' pages.");
    if (open || this.accepts(authorization?.replace(/^Bearer /i, "") ?? request.cookies[cookieName(request)])) return;
    throw new Refusal(401, "TOKEN_NEEDED", "This studio needs its token. Ask whoever started it.");
  }
}
