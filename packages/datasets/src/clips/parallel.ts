import { setMaxListeners } from "node:events";

/**
 * Has `jobs` workers take items as they become free, so that items are made only as they are needed.
 * The first failure stops the other workers, and is thrown once all have stopped.
 */
export async function inParallel<T>(
  items: AsyncIterableIterator<T> | IterableIterator<T>,
  { jobs, signal: outer }: { jobs: number; signal?: AbortSignal },
  work: (item: T, signal: AbortSignal) => Promise<void>,
): Promise<void> {
  const failure = new AbortController();
  const signal = outer ? AbortSignal.any([outer, failure.signal]) : failure.signal;
  const worker = async (): Promise<void> => {
    for await (const item of items) {
      signal.throwIfAborted();
      await work(item, signal);
    }
  };
  setMaxListeners(0, signal);
  await Promise.all(Array.from({ length: jobs }, () => worker().catch((error: unknown) => failure.abort(error))));
  signal.throwIfAborted();
}
