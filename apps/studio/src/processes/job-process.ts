import { fork, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { busy, ApiError } from "../api-error.js";
import { LIMITS, type Config } from "../options.js";
import type { JobTask, Jobs, JobMessage, Reply } from "./protocol.js";
import { ROLES, type Role } from "./roles.js";

/** The compiled file, whether this one runs from `src` or from `dist`. */
const MAIN = new URL("../../dist/processes/main.js", import.meta.url);

interface Call extends Partial<JobTask> {
  resolve: (result: unknown) => void;
  reject: (error: unknown) => void;
}

/** Runs jobs in another process, which starts at the first call, and again at the next one after it has died. */
export class JobProcess<Own extends Jobs> {
  readonly #calls = new Map<number, Call>();
  #process: ChildProcess | undefined;
  #nextId = 0;
  #closed = false;

  constructor(
    private readonly role: Role,
    private readonly config: Config,
  ) {}

  get running(): boolean {
    return this.#process !== undefined;
  }

  /** A call that is aborted is rejected once its job has stopped. With `skipLimit`, it is never refused as busy. */
  async call<Name extends keyof Own & string>(
    name: Name,
    input: Parameters<Own[Name]>[0],
    { skipLimit = false, ...task }: Partial<JobTask> & { skipLimit?: boolean } = {},
  ): Promise<Awaited<ReturnType<Own[Name]>>> {
    const { signal } = task;
    signal?.throwIfAborted();
    if (this.#closed) throw new ApiError(503, "STOPPING", "The studio is stopping.");
    if (!skipLimit && this.#calls.size >= LIMITS.waitingJobs)
      throw busy(`${LIMITS.waitingJobs} jobs are already waiting.`);
    const [child, id] = [(this.#process ??= this.#start()), this.#nextId++];
    // A message to a process that has just died is lost, and its call is rejected on the exit.
    const send = (message: JobMessage): void => void child.send(message, () => undefined);
    const cancel = (): void => send({ id });
    signal?.addEventListener("abort", cancel);
    try {
      const result = new Promise((resolve, reject) => this.#calls.set(id, { ...task, resolve, reject }));
      send({ id, job: { name, input } });
      return (await result) as Awaited<ReturnType<Own[Name]>>;
    } catch (error) {
      throw signal?.aborted ? signal.reason : error;
    } finally {
      signal?.removeEventListener("abort", cancel);
      this.#calls.delete(id);
    }
  }

  /** Gives its memory back at once, and fails any call that it has not answered. The next call starts another. */
  async kill(): Promise<void> {
    const child = this.#process;
    if (child?.kill("SIGKILL")) await once(child, "exit");
  }

  async close(): Promise<void> {
    this.#closed = true;
    const child = this.#process;
    if (!child?.connected) return;
    child.disconnect();
    await once(child, "exit");
  }

  #start(): ChildProcess {
    const child = fork(MAIN, [this.role, JSON.stringify(this.config)], {
      execArgv: [],
      stdio: ["ignore", "ignore", "inherit", "ipc"],
    });
    child.on("message", (reply: Reply) => {
      const call = this.#calls.get(reply.id);
      if ("progress" in reply) call?.onProgress?.(reply.progress);
      else if ("failure" in reply) call?.reject(new ApiError(...reply.failure));
      else call?.resolve(reply.result);
    });
    const died = (how: string): void => {
      if (this.#process !== child) return;
      this.#process = undefined;
      const cause = how === "SIGKILL" ? "it was killed, as happens when memory runs out" : how;
      const message = `${ROLES[this.role].title} stopped (${cause}). Try again, and it will start afresh.`;
      for (const { reject } of this.#calls.values()) reject(new ApiError(503, "PROCESS_DIED", message));
    };
    child.on("exit", (code, signal) => died(signal ?? `exit code ${code!}`));
    child.on("error", (error) => died(error.message));
    return child;
  }
}
