export const ORDERS = 4;

/** Texts as the ids of their tokens. */
export type Texts = readonly (readonly number[])[];

const FIRST_SLOTS = 1024;

/** Numbers n-grams exactly, as the pair of a shorter n-gram and one more token. The empty n-gram is 0. */
export class NgramTable {
  /** Every id is below this. */
  size = 1;
  /** Open addressing. A slot is three numbers, which share a cache line: prefix, token and id. */
  private slots = new Int32Array(3 * FIRST_SLOTS);
  private mask = FIRST_SLOTS - 1;

  /** Adds a text's n-grams and returns their ids. `ORDERS * start + n - 1` is an n-gram's place; 0 fills the rest. */
  addText(tokens: readonly number[]): number[] {
    return this.walk(tokens, true);
  }

  /** The same ids, with 0 for an n-gram that was never added. */
  findText(tokens: readonly number[]): number[] {
    return this.walk(tokens, false);
  }

  clear(): void {
    this.slots = this.mask < FIRST_SLOTS ? this.slots.fill(0) : new Int32Array(3 * FIRST_SLOTS);
    this.mask = FIRST_SLOTS - 1;
    this.size = 1;
  }

  private walk(tokens: readonly number[], add: boolean): number[] {
    const ids = Array<number>(ORDERS * tokens.length).fill(0);
    // One order at a time: the lookups of an order do not wait for each other, so their cache misses overlap.
    for (let order = 0; order < ORDERS; order++) {
      for (let start = 0; start + order < tokens.length; start++) {
        const place = ORDERS * start + order;
        const prefix = order === 0 ? 0 : ids[place - 1]!;
        if (order > 0 && prefix === 0) continue;
        const token = tokens[start + order]!;
        const at = this.find(prefix, token);
        const id = this.slots[at + 2]!;
        ids[place] = id === 0 && add ? this.add(at, prefix, token) : id;
      }
    }
    return ids;
  }

  private find(prefix: number, token: number): number {
    const { slots, mask } = this;
    const hash = Math.imul(Math.imul(prefix, 0x9e3779b1) ^ token, 0x85ebca6b);
    for (let slot = (hash ^ (hash >>> 15)) & mask; ; slot = (slot + 1) & mask) {
      const at = 3 * slot;
      if (slots[at + 2] === 0 || (slots[at] === prefix && slots[at + 1] === token)) return at;
    }
  }

  private add(at: number, prefix: number, token: number): number {
    this.put(at, prefix, token, this.size);
    if (this.size > 0.7 * this.mask) this.grow();
    return this.size++;
  }

  private put(at: number, prefix: number, token: number, id: number): void {
    this.slots[at] = prefix;
    this.slots[at + 1] = token;
    this.slots[at + 2] = id;
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Int32Array(2 * old.length);
    this.mask = 2 * this.mask + 1;
    for (let at = 0; at < old.length; at += 3) {
      if (old[at + 2] !== 0) this.put(this.find(old[at]!, old[at + 1]!), old[at]!, old[at + 1]!, old[at + 2]!);
    }
  }
}

/** One text's n-grams, under ids that it shares with the other texts of its item. */
export interface NgramCounts {
  tokens: readonly number[];
  /** As {@link NgramTable.addText} lays them out. */
  ids: number[];
  /** Where in `ids` each distinct n-gram first occurs. Modulo `ORDERS`, that is also its order less one. */
  firsts: number[];
  /** By id. Ids that later texts brought are past its end. */
  counts: number[];
}

const scratch = new NgramTable();

/** Counts the n-grams of an item's prediction and references. */
export function countNgrams(
  prediction: readonly number[],
  references: Texts,
): { prediction: NgramCounts; references: NgramCounts[] } {
  const count = (tokens: readonly number[]): NgramCounts => {
    const ids = scratch.addText(tokens);
    const counts = Array<number>(scratch.size).fill(0);
    const firsts: number[] = [];
    for (let place = 0; place < ids.length; place++) {
      const id = ids[place]!;
      if (id !== 0 && counts[id]!++ === 0) firsts.push(place);
    }
    return { tokens, ids, firsts, counts };
  };
  // The prediction goes first, so that every reference has a count for each of its n-grams.
  const all = { prediction: count(prediction), references: references.map(count) };
  scratch.clear();
  return all;
}
