interface Running<T> {
  result: Promise<T>;
  stop: AbortController;
  clients: number;
}

/** Work that is done once for all who want it at the same time, and cancelled when the last of them leaves. */
export class SharedWork<T> {
  readonly #running = new Map<string, Running<T>>();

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
