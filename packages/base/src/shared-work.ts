interface Job<T> {
  result: Promise<T>;
  controller: AbortController;
  waiting: number;
}

/** Lets equal requests share one job, which is stopped only when all who wait for it have given up. */
export class SharedWork<T> {
  readonly #jobs = new Map<string, Job<T>>();

  async join(key: string, signal: AbortSignal | undefined, start: (signal: AbortSignal) => Promise<T>): Promise<T> {
    signal?.throwIfAborted();
    let job = this.#jobs.get(key);
    if (!job) {
      const controller = new AbortController();
      job = { result: start(controller.signal), controller, waiting: 0 };
      this.#jobs.set(key, job);
    }
    job.waiting++;
    // A signal of our own, because thousands of listeners on the caller's would be slow and draw a warning.
    const own = AbortSignal.any(signal ? [signal] : []);
    let giveUp = (): void => undefined;
    const aborted = new Promise<never>((_, reject) => (giveUp = () => reject(own.reason as Error)));
    own.addEventListener("abort", giveUp);
    try {
      return await Promise.race([job.result, aborted]);
    } finally {
      own.removeEventListener("abort", giveUp);
      if (--job.waiting === 0) {
        this.#jobs.delete(key);
        if (own.aborted) job.controller.abort();
      }
    }
  }
}
