export const ORDERS = 4;

/** Gives each distinct string a small whole number. */
export class Vocabulary {
  readonly words: string[] = [];
  private readonly ids = new Map<string, number>();

  id(word: string): number {
    let id = this.ids.get(word);
    if (id === undefined) this.ids.set(word, (id = this.words.push(word) - 1));
    return id;
  }
}

/** Returns `array`, or a longer copy of it if it has fewer than `length` places. */
export function withRoom(array: Int32Array, length: number): Int32Array {
  if (length <= array.length) return array;
  const longer = new Int32Array(Math.max(length, 2 * array.length));
  longer.set(array);
  return longer;
}

/** Numbers n-grams exactly, as the pair of a shorter n-gram and one more token. The empty n-gram is 0. */
export class NgramTable {
  /** Every id is below this. */
  size = 1;
  /** Open addressing. A slot is three numbers, which share a cache line: prefix, token and id. */
  private slots = new Int32Array(3 * 1024);

  private find(prefix: number, token: number): number {
    const { slots } = this;
    const mask = slots.length / 3 - 1;
    const hash = Math.imul(Math.imul(prefix, 0x9e3779b1) ^ token, 0x85ebca6b);
    for (let slot = (hash ^ (hash >>> 15)) & mask; ; slot = (slot + 1) & mask) {
      const at = 3 * slot;
      if (slots[at + 2] === 0 || (slots[at] === prefix && slots[at + 1] === token)) return at;
    }
  }

  /** The n-gram's id, or 0 if it was never added. */
  get(prefix: number, token: number): number {
    return this.slots[this.find(prefix, token) + 2]!;
  }

  add(prefix: number, token: number): number {
    const at = this.find(prefix, token);
    const known = this.slots[at + 2]!;
    if (known !== 0) return known;
    this.put(at, prefix, token, this.size);
    if (4 * this.size > this.slots.length) this.grow();
    return this.size++;
  }

  /** Adds a text's n-grams and returns their ids: those of order n + 1 start at `n * tokens.length`. */
  addText(tokens: ArrayLike<number>): number[] {
    const { length } = tokens;
    const ids = Array<number>(ORDERS * length).fill(0);
    for (let start = 0; start < length; start++) {
      for (let order = 0, id = 0; order < ORDERS && start + order < length; order++)
        ids[order * length + start] = id = this.add(id, tokens[start + order]!);
    }
    return ids;
  }

  clear(): void {
    if (this.slots.length > 3 * 1024) this.slots = new Int32Array(3 * 1024);
    else this.slots.fill(0);
    this.size = 1;
  }

  private put(at: number, prefix: number, token: number, id: number): void {
    this.slots[at] = prefix;
    this.slots[at + 1] = token;
    this.slots[at + 2] = id;
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Int32Array(2 * old.length);
    for (let at = 0; at < old.length; at += 3) {
      if (old[at + 2] !== 0) this.put(this.find(old[at]!, old[at + 1]!), old[at]!, old[at + 1]!, old[at + 2]!);
    }
  }
}
