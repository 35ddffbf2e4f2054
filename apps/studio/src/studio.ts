import { realpath, stat } from "node:fs/promises";
import { IncomingMessage } from "node:http";
import { createRequire } from "node:module";
import { isIPv6, type AddressInfo } from "node:net";
import { hostname } from "node:os";
import helmet from "@fastify/helmet";
import swagger from "@fastify/swagger";
import websocket from "@fastify/websocket";
import { SurgkitError } from "@surgkit/base";
import { fileError, messageOf, systemCode } from "@surgkit/base/internal";
import fastify from "fastify";
import { serializerCompiler, validatorCompiler, type ZodTypeProvider } from "fastify-type-provider-zod";
import { ApiError } from "./api-error.js";
import { Context, type App } from "./context.js";
import { Guard, moveTokenToQuery } from "./guard.js";
import { LIMITS, type Config, type StudioOptions } from "./options.js";
import { answerRoutes } from "./routes/answers.js";
import { boardRoutes } from "./routes/board.js";
import { chatRoutes } from "./routes/chat.js";
import { copyRoutes } from "./routes/copies.js";
import { downloadRoutes } from "./routes/downloads.js";
import { labelRoutes } from "./routes/labels.js";
import { learningRoutes } from "./routes/learning.js";
import { overviewRoutes } from "./routes/overview.js";
import { pageRoutes } from "./routes/page.js";
import { privacyRoutes } from "./routes/privacy.js";
import { recordingRoutes } from "./routes/recordings.js";
import { reviewRoutes } from "./routes/reviews.js";
import { searchRoutes } from "./routes/search.js";
import { describeRoute } from "./routes/responses.js";
import { prepareState } from "./state.js";

export interface Studio extends AsyncDisposable {
  /** For a program to add a route to. It ends in a slash, and holds the token unless that was given. */
  readonly url: string;
  /** For a person to open. It holds the token unless that was given. */
  readonly page: string;
  readonly token: string;
  /** Cancels all work, and ends the child processes. */
  close(): Promise<void>;
}

const ROUTES = [
  overviewRoutes,
  recordingRoutes,
  labelRoutes,
  learningRoutes,
  searchRoutes,
  privacyRoutes,
  copyRoutes,
  downloadRoutes,
  answerRoutes,
  reviewRoutes,
  boardRoutes,
  chatRoutes,
];

const { version } = createRequire(import.meta.url)("../package.json") as { version: string };

/** They are read for each question, but a mistyped name is said at once. */
async function checkSources({ labels = [], predictions = [], codebook }: StudioOptions): Promise<void> {
  for (const path of [predictions].flat()) {
    await stat(path).catch((error: unknown) => {
      throw fileError(error, "read", path);
    });
  }
  if (labels.length === 0 && codebook === undefined) return;
  const { openLabels, readCodebook } = await import("@surgkit/datasets");
  await openLabels([labels].flat());
  if (codebook !== undefined) await readCodebook(codebook);
}

async function configFor(options: StudioOptions): Promise<Config> {
  if (!(await stat(options.folder).catch(() => undefined))?.isDirectory()) {
    throw new SurgkitError(
      "FILE_NOT_FOUND",
      `${options.folder} is not a folder. Give the one that holds your recordings.`,
    );
  }
  await checkSources(options);
  const folder = await realpath(options.folder);
  const state = await prepareState(folder, options.state);
  // Without the token, since any user of the machine can read a process's arguments.
  return Object.assign({ ...options, folder, state }, { token: undefined });
}

/** Some clients offer HTTP/2 with every request. Node would take that for a socket, and never read its body. */
class Request extends IncomingMessage {
  declare offersUpgrade: boolean;

  get upgrade(): boolean {
    return this.offersUpgrade && this.headers.upgrade?.toLowerCase() === "websocket";
  }

  set upgrade(offered: boolean) {
    this.offersUpgrade = offered;
  }
}

async function createApp(context: Context, guard: Guard): Promise<App> {
  const app = fastify({
    bodyLimit: LIMITS.bodyBytes,
    forceCloseConnections: true,
    requestTimeout: 30_000,
    rewriteUrl: moveTokenToQuery,
    http: { IncomingMessage: Request },
  }).withTypeProvider<ZodTypeProvider>();
  app.setValidatorCompiler(validatorCompiler).setSerializerCompiler(serializerCompiler);
  app.setErrorHandler((error, { routeOptions }, reply) => {
    const message =
      routeOptions.bodyLimit > LIMITS.bodyBytes
        ? "This is too large to take at once, so nothing was saved. Send it in several parts."
        : `A request may have ${LIMITS.bodyBytes / 1024} kB. Name a video by its path, instead of sending it.`;
    const tooLarge = new ApiError(413, "TOO_LARGE", message);
    const { status, body } = context.describe((error as { statusCode?: number }).statusCode === 413 ? tooLarge : error);
    return reply
      .code(status)
      .type("application/json")
      .headers(status === 429 ? { "retry-after": "5" } : {})
      .send(body);
  });
  app.setNotFoundHandler(() => {
    throw new ApiError(404, "NO_SUCH_ROUTE", "There is no such route. /openapi.json lists them.");
  });
  await app.register(websocket, {
    options: { maxPayload: LIMITS.bodyBytes },
    // A tab that is frozen would never agree to close.
    preClose: (done) => {
      for (const client of app.websocketServer.clients) client.terminate();
      done();
    },
  });
  await app.register(helmet, {
    contentSecurityPolicy: {
      useDefaults: false,
      directives: { defaultSrc: "'self'", imgSrc: ["'self'", "data:"], baseUri: "'none'", frameAncestors: "'none'" },
    },
    strictTransportSecurity: false,
  });
  app.addHook("onRequest", (request, reply, done) => {
    // A browser's own cache would keep footage that is excluded later.
    void reply.header("cache-control", "no-store");
    guard.check(request);
    done();
  });
  const info = { title: "Surgkit Studio", version, description: "Research software, not a medical device." };
  const components = { securitySchemes: { token: { type: "http", scheme: "bearer" } } } as const;
  await app.register(swagger, {
    openapi: { openapi: "3.1.0", info, components, security: [{ token: [] }] },
    transform: describeRoute,
  });
  pageRoutes(app, context, guard);
  for (const routes of ROUTES) routes(app, context);
  return app;
}

/** Serves a folder to a browser and to programs. Models load in child processes, when they are first needed. */
export async function startStudio(options: StudioOptions): Promise<Studio> {
  const { host = "127.0.0.1", port = 0 } = options;
  const guard = new Guard(options);
  const context = new Context(await configFor(options));
  const app = await createApp(context, guard);
  await app.listen({ host, port }).catch((cause: unknown) => {
    const problem = systemCode(cause) === "EADDRINUSE" ? "another program has it" : messageOf(cause);
    throw new SurgkitError(
      "INVALID_ARGUMENT",
      `Cannot listen on port ${port} of ${host}: ${problem}. Choose another with --port or --host.`,
      { cause },
    );
  });
  const name = ["0.0.0.0", "::"].includes(host) ? hostname() : isIPv6(host) ? `[${host}]` : host;
  const close = async (): Promise<void> => {
    await Promise.all([app.close(), context.close()]);
  };
  const [root, { token }] = [`http://${name}:${(app.server.address() as AddressInfo).port}/`, guard];
  // Addresses end up in logs, and a token that was given may be used again.
  const [url, page] = options.token === undefined ? [`${root}token/${token}/`, `${root}?token=${token}`] : [root, root];
  return { url, page, token, close, [Symbol.asyncDispose]: close };
}
