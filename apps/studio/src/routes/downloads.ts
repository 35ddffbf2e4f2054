// A copy or a reel may be gigabytes, so the browser fetches it by itself. It then writes the address into the file's
// attributes, which go where the file goes. So that address is only a ticket, which names nothing and is spent by then.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { ApiError } from "../api-error.js";
import type { App, Context, LocateDownload } from "../context.js";
import { sendFile, whileConnected } from "../replies.js";
import { bytesResponse, jsonResponse } from "./responses.js";

const POLL_MILLISECONDS = 200;

export const ticketResponse = jsonResponse(z.object({ url: z.string().describe("It works once, within a minute") }));

export async function ticketFor({ tickets }: Context, locate: LocateDownload): Promise<{ url: string }> {
  await locate();
  const secret = randomBytes(24).toString("hex");
  tickets.set(secret, locate);
  return { url: `api/download?ticket=${secret}` };
}

export function downloadRoutes(app: App, { tickets }: Context): void {
  const schema = {
    summary: "What a ticket stands for. The ticket takes the token's place",
    querystring: z.object({ ticket: z.string().default("") }),
    response: bytesResponse("application/octet-stream"),
  };
  app.get("/api/download", { config: { open: true }, schema }, async ({ query, method, socket }, reply) => {
    const locate = tickets.get(query.ticket);
    if (!locate)
      throw new ApiError(401, "TOKEN_NEEDED", "This address has been used, or is too old. Ask for it again.");
    if (method === "GET") tickets.delete(query.ticket);
    const connected = whileConnected(reply);
    const { path, headers, at } = await locate();
    const stopIfRefused = async (): Promise<void> => {
      let now;
      do {
        await sleep(POLL_MILLISECONDS, undefined, { signal: connected });
        now = await locate().catch(() => undefined);
      } while (now && now.at === at);
      // A reset also drops what the system has yet to send.
      if (!connected.aborted) socket.resetAndDestroy();
    };
    stopIfRefused().catch(() => undefined);
    return sendFile(reply.headers(headers), path);
  });
}
