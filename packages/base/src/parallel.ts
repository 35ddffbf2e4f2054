import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import pMap from "p-map";

/**
 * Works on `jobs` items at a time, and takes each item only when there is room for it.
 * The first failure aborts the other work, and is thrown once all of that has stopped.
 */
export async function inParallel<T>(
  items: AsyncIterable<T> | Iterable<T>,
  { jobs, signal: outer }: { jobs: number; signal?: AbortSignal },
  work: (item: T, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const failure = new AbortController();
  const signal = outer ? AbortSignal.any([outer, failure.signal]) : failure.signal;
  const fail = (error: unknown): void => failure.abort(error);
  setMaxListeners(0, signal);
  // p-map would reject at once, while other work still writes. So it is never shown an error.
  async function* untilAborted(): AsyncGenerator<T> {
    try {
      for await (const item of items) {
        signal.throwIfAborted();
        yield item;
      }
    } catch (error) {
      fail(error);
    }
  }
  const attempt = async (item: T): Promise<void> => work(item, signal);
  await pMap(untilAborted(), (item) => attempt(item).catch(fail), { concurrency: jobs });
  signal.throwIfAborted();
}

/** Runs jobs one at a time, in the order that they came. */
export class Queue {
  readonly #limit = pLimit(1);

  /** A job that is aborted while it waits is rejected at once, and never starts. One that has started is waited for. */
  async run<T>(signal: AbortSignal | undefined, job: () => Promise<T>): Promise<T> {
    signal?.throwIfAborted();
    return new Promise((resolve, reject) => {
      const leave = (): void => reject(signal!.reason as Error);
      signal?.addEventListener("abort", leave);
      this.#limit(() => {
        signal?.removeEventListener("abort", leave);
        signal?.throwIfAborted();
        return job();
      }).then(resolve, reject);
    });
  }
}
