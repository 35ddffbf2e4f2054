/** Runs jobs one at a time, in the order that they came. */
export class Queue {
  #last: Promise<unknown> = Promise.resolve();

  /** A job that is aborted while it waits is rejected at once, and never starts. */
  async run<T>(signal: AbortSignal | undefined, job: () => Promise<T>): Promise<T> {
    signal?.throwIfAborted();
    const earlier = this.#last;
    const result = untilAborted(earlier, signal).then(() => {
      signal?.throwIfAborted();
      return job();
    });
    // Emptied, so that the chain keeps no result alive.
    this.#last = Promise.allSettled([earlier, result]).then(() => undefined);
    return result;
  }
}

function untilAborted(waited: Promise<unknown>, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    signal?.addEventListener("abort", wake);
    void waited.then(wake);
  });
}
