import { NgramTable, ORDERS, type NgramCounts, type Texts } from "./ngrams.js";

const SIGMA = 6;

/** The COCO scorer's CIDEr, which is CIDEr-D. Add every item's references before scoring any. */
export class Cider {
  private readonly table = new NgramTable();
  /** By n-gram, how many items' references have it. */
  private frequencies = new Int32Array(0);
  private items = 0;

  addReferences(references: Texts): void {
    const texts = references.map((tokens) => this.table.addText(tokens));
    if (this.frequencies.length < this.table.size) {
      const longer = new Int32Array(2 * this.table.size);
      longer.set(this.frequencies);
      this.frequencies = longer;
    }
    const { frequencies } = this;
    // A negative sign marks an n-gram that this item has already counted.
    for (const ids of texts) for (const id of ids) if (frequencies[id]! >= 0) frequencies[id] = -frequencies[id]! - 1;
    for (const ids of texts) for (const id of ids) frequencies[id] = Math.abs(frequencies[id]!);
    // An n-gram that no reference has weighs as much as the rarest.
    frequencies[0] = 1;
    this.items++;
  }

  /** Times 100. */
  score(prediction: NgramCounts, references: readonly NgramCounts[]): number {
    const own = this.weigh(prediction);
    const bigrams = ({ tokens }: NgramCounts): number => Math.max(0, tokens.length - 1);
    let total = 0;
    for (const reference of references) {
      const { norms } = this.weigh(reference);
      let cosines = 0;
      prediction.firsts.forEach((place, i) => {
        const id = prediction.ids[place]!;
        const count = reference.counts[id]!;
        const product = Math.min(prediction.counts[id]!, count) * count * own.weights[i]! ** 2;
        if (product > 0) cosines += product / Math.sqrt(own.norms[place % ORDERS]! * norms[place % ORDERS]!);
      });
      total += cosines * Math.exp(-((bigrams(prediction) - bigrams(reference)) ** 2) / (2 * SIGMA ** 2));
    }
    return (1000 * total) / ORDERS / references.length;
  }

  /** The inverse document frequency of each of `firsts`, and the squared norm of each order's vector. */
  private weigh({ tokens, ids, firsts, counts }: NgramCounts): { weights: number[]; norms: number[] } {
    const known = this.table.findText(tokens);
    const norms = Array<number>(ORDERS).fill(0);
    const weights = firsts.map((place) => {
      const weight = Math.log(this.items / this.frequencies[known[place]!]!);
      norms[place % ORDERS]! += (counts[ids[place]!]! * weight) ** 2;
      return weight;
    });
    return { weights, norms };
  }
}
