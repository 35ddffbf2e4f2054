/** Counts one kind of flaw, so that thousands of them make one warning. */
export class Tally {
  count = 0;
  /** The first example. */
  first = "";

  add(example: string, count = 1): void {
    if (this.count === 0) this.first = example;
    this.count += count;
  }
}
