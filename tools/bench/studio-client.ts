// What the studio's benchmarks share: a server of their own, and requests to it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, symlink } from "node:fs/promises";
import { join } from "node:path";
import { SurgkitError } from "@surgkit/base";
import { cachePath, namesIn } from "@surgkit/base/internal";
import { CLI } from "../workspace.js";

export interface Served {
  url: string;
  page: string;
}

export const failure = (message: string): SurgkitError => new SurgkitError("ENGINE_FAILED", message);

export async function read(url: string, init?: RequestInit): Promise<string> {
  const response = await fetch(url, init);
  const body = await response.text();
  if (!response.ok) throw failure(`${url} failed: ${body}`);
  return body;
}

export const readJson = async <T>(url: string): Promise<T> => JSON.parse(await read(url)) as T;

export const post = (url: string, body: object): Promise<string> =>
  read(url, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });

export function quantile(times: readonly number[], share: number): number {
  return times.toSorted((a, b) => a - b)[Math.floor(share * times.length)]!;
}

/** With the user's models and builds, but nothing that is known of any footage. It leaves nothing in their store. */
async function surroundingsIn(scratch: string): Promise<NodeJS.ProcessEnv> {
  const cache = join(scratch, "cache");
  await mkdir(cache);
  for (const name of await namesIn(cachePath()))
    if (!["features", "indexes"].includes(name)) await symlink(cachePath(name), join(cache, name));
  return { ...process.env, SURGKIT_CACHE: cache, SURGKIT_HOME: join(scratch, "home") };
}

export async function serving<T>(scratch: string, args: string[], work: (served: Served) => Promise<T>): Promise<T> {
  const command = [CLI, "serve", ...args, "--port", "0", "--json"];
  const env = await surroundingsIn(scratch);
  const server = spawn(process.execPath, command, { env, stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(server, "exit");
  try {
    const [printed] = (await once(server.stdout, "data")) as [Buffer];
    return await work(JSON.parse(printed.toString()) as Served);
  } finally {
    server.kill();
    await ended;
  }
}
