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
