// A child process.
import { existsSync, readdirSync } from "node:fs";
import { setPriority } from "node:os";
import { toApiError } from "../api-error.js";
import { Folder } from "../folder/folder.js";
import type { Config } from "../options.js";
import { withoutPaths } from "../without-paths.js";
import type { CreateJobs, JobMessage, Reply } from "./protocol.js";
import { ROLES, type Role } from "./roles.js";

const WIND_DOWN_MILLISECONDS = 3000;

const [role, config] = [process.argv[2] as Role, JSON.parse(process.argv[3]!) as Config];
// On Linux each thread has its own. New ones take it from the one that starts them, but Node has started some already.
const THREADS = "/proc/self/task";
for (const thread of existsSync(THREADS) ? readdirSync(THREADS) : [0]) {
  try {
    setPriority(Number(thread), ROLES[role].niceness);
  } catch {
    // It is already lower.
  }
}

const loading = import(`../jobs/${role}.js`).then(({ createJobs }: { createJobs: CreateJobs }) => createJobs(config));
const running = new Map<number, AbortController>();
const send = (reply: Reply): void => void process.send!(reply, () => undefined);

const folder = new Folder(config.folder);
const shorten = (message: string): string => withoutPaths(folder.shorten(message));

/** The library names files by their whole paths, which no client may see. */
function withShortNotices(result: unknown): unknown {
  const { notices, warnings } = (result ?? {}) as Partial<Record<string, string[]>>;
  if (!notices && !warnings) return result;
  return { ...(result as object), notices: notices?.map(shorten), warnings: warnings?.map(shorten) };
}

async function handleMessage({ id, job }: JobMessage): Promise<void> {
  if (!job) return running.get(id)?.abort();
  const stop = new AbortController();
  running.set(id, stop);
  try {
    const result = await (
      await loading
    )[job.name]!(job.input as never, {
      signal: stop.signal,
      onProgress: ({ stage, detail, ...rest }) =>
        send({ id, progress: { ...rest, stage: shorten(stage), detail: detail && shorten(detail) } }),
    });
    send({ id, result: withShortNotices(result) });
  } catch (error) {
    const { status, code, message } = toApiError(error);
    send({ id, failure: [status, code, message] });
  } finally {
    running.delete(id);
  }
}

process.on("message", (message: JobMessage) => void handleMessage(message));
// Ctrl-C reaches the whole group. The server then disconnects, as it also does by dying.
process.on("SIGINT", () => undefined);
process.on("disconnect", () => {
  for (const stop of running.values()) stop.abort();
  setTimeout(() => process.exit(), WIND_DOWN_MILLISECONDS).unref();
});
