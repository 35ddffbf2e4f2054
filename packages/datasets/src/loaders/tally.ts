/** Counts one kind of flaw, so that thousands of them make one warning. */
export class Tally {
  #count = 0;
  #first = "";

  add(example: string, count = 1): void {
    if (this.#count === 0) this.#first = example;
    this.#count += count;
  }

  /** `describe` is given the count and the first example, unless there were none. */
  report(listener: { warn(text: string): void }, describe: (count: number, first: string) => string): void {
    if (this.#count > 0) listener.warn(describe(this.#count, this.#first));
  }
}
