interface SharedJob<T> {
  result: Promise<T>;
  stop: AbortController;
  clients: number;
}

/** Work that is done once for all who want it at the same time, and cancelled when the last of them leaves. */
export class SharedWork<T> {
  readonly #running = new Map<string, SharedJob<T>>();

  async join(key: string, signal: AbortSignal, start: (signal: AbortSignal) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const stop = new AbortController();
    const own = this.#running.get(key) ?? { result: start(stop.signal), stop, clients: 0 };
    this.#running.set(key, own);
    own.clients++;
    try {
      return await new Promise<T>((resolve, reject) => {
        signal.addEventListener("abort", () => reject(signal.reason as Error));
        own.result.then(resolve, reject);
      });
    } finally {
      if (--own.clients === 0) {
        this.#running.delete(key);
        if (signal.aborted) own.stop.abort();
      }
    }
  }
}

/** Merges calls into one run that begins after all of them. Those that come during a run share the next one. */
export class Coalescer<T> {
  readonly #latest = new Map<string, { result: Promise<T>; begun: boolean }>();

  next(key: string, run: () => Promise<T>): Promise<T> {
    const last = this.#latest.get(key);
    if (last && !last.begun) return last.result;
    const result = Promise.allSettled([last?.result])
      .then(() => {
        own.begun = true;
        return run();
      })
      .finally(() => this.#latest.get(key) === own && this.#latest.delete(key));
    const own: { result: Promise<T>; begun: boolean } = { result, begun: false };
    this.#latest.set(key, own);
    return result;
  }
}
