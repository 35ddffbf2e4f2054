import { fork, type ChildProcess } from "node:child_process";
import { availableParallelism } from "node:os";
import { SurgkitError } from "@surgkit/base";
import { checkInteger } from "@surgkit/base/internal";
import type { ViewRequest, Views } from "./read-views.js";
import type { Job, Reply } from "./worker.js";

/** The compiled file, whether this one runs from `src` or from `dist`. */
const WORKER = new URL("../../dist/data/worker.js", import.meta.url);

interface Worker {
  child: ChildProcess;
  ended: Promise<void>;
  waiting: Map<number, { resolve: (views: Views) => void; reject: (error: Error) => void }>;
}

/**
 * Decodes and augments while a model blocks this thread. Workers are processes, so that their memory is not
 * added to the model's heap, and a crash in a decoder is reported as an error.
 */
export class Loader implements AsyncDisposable {
  readonly #workers = new Set<Worker>();
  #nextId = 0;

  constructor(readonly workers = Math.min(Math.ceil(availableParallelism() / 2), 16)) {
    checkInteger("workers", workers, 1, 256);
  }

  read(request: ViewRequest, signal?: AbortSignal): Promise<Views> {
    let abort = (): void => undefined;
    return new Promise<Views>((resolve, reject) => {
      signal?.throwIfAborted();
      const [id, { child, waiting }] = [this.#nextId++, this.#leastBusy()];
      abort = () => reject(signal!.reason as Error);
      // A signal of its own, because many requests share the caller's, and Node warns of so many listeners.
      signal &&= AbortSignal.any([signal]);
      signal?.addEventListener("abort", abort);
      waiting.set(id, { resolve, reject });
      child.send({ id, request } satisfies Job, () => undefined);
    }).finally(() => signal?.removeEventListener("abort", abort));
  }

  #leastBusy(): Worker {
    const [least] = [...this.#workers].sort((a, b) => a.waiting.size - b.waiting.size);
    if (least && (least.waiting.size === 0 || this.#workers.size === this.workers)) return least;
    // The parent's flags, such as --eval, are not for it.
    const child = fork(WORKER, {
      execArgv: [],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "inherit", "ipc"],
    });
    const waiting: Worker["waiting"] = new Map();
    child.on("message", (reply: Reply) => {
      const own = waiting.get(reply.id);
      waiting.delete(reply.id);
      if ("views" in reply) own?.resolve(reply.views);
      else own?.reject(reply.code ? new SurgkitError(reply.code, reply.message) : new Error(reply.message));
    });
    const ended = new Promise((resolve) =>
      child.on("exit", (code, name) => resolve(name ?? code)).on("error", resolve),
    ).then((how) => {
      this.#workers.delete(worker);
      const message = `A process that decodes clips stopped (${String(how)}). If memory ran out, use fewer workers.`;
      for (const { reject } of waiting.values()) reject(new SurgkitError("ENGINE_FAILED", message));
    });
    const worker = { child, waiting, ended };
    this.#workers.add(worker);
    return worker;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const { child, waiting } of this.#workers) {
      waiting.clear();
      if (child.connected) child.disconnect();
    }
    await Promise.all([...this.#workers].map(({ ended }) => ended));
  }
}
