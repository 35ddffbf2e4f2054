// How far annotators agree. Time is continuous, so a moment counts by its length where a table of ratings counts rows.
import { countEach, getOrInsert, increment } from "@surgkit/base/internal";
import type { Agreement } from "../records/record.js";

/** One annotator's classes at some moment. None at all is a choice too. */
export interface Vote {
  annotator: string;
  labels: readonly string[];
}

/** Undefined where everybody made one choice throughout, so that chance alone explains it. */
const kappaOf = (observed: number, chance: number): number | undefined =>
  chance < 1 - 1e-12 ? (observed - chance) / (1 - chance) : undefined;

class Totals {
  seconds = 0;
  agreed = 0;
  readonly operations = new Set<string>();
  /** For how long each of two sides made each choice. */
  readonly choices = [new Map<string, number>(), new Map<string, number>()] as const;

  add(operation: string, seconds: number, share: number): void {
    this.operations.add(operation);
    this.seconds += seconds;
    this.agreed += share * seconds;
  }

  summarise([first, second] = this.choices): Omit<Agreement, "annotators" | "pairs"> {
    const { seconds } = this;
    const chance = [...first].reduce((sum, [choice, own]) => sum + own * (second.get(choice) ?? 0), 0) / seconds ** 2;
    const share = this.agreed / seconds;
    return { operations: this.operations.size, seconds, share, kappa: kappaOf(share, chance) };
  }
}

/** Gathers one task's votes, over any number of operations. */
export class AgreementCounter {
  readonly #all = new Totals();
  readonly #pairs = new Map<string, { annotators: [string, string]; totals: Totals }>();

  /** `votes` are in the same order of annotators on every call. */
  add(operation: string, seconds: number, votes: readonly Vote[]): void {
    if (votes.length < 2) return;
    const choices = votes.map(({ labels }) => JSON.stringify(labels.toSorted()));
    let agreeing = 0;
    for (const [choice, count] of countEach(choices)) {
      agreeing += count * (count - 1);
      increment(this.#all.choices[0], choice, (seconds * count) / votes.length);
    }
    this.#all.add(operation, seconds, agreeing / (votes.length * (votes.length - 1)));
    for (let i = 0; i < votes.length; i++) {
      for (let j = i + 1; j < votes.length; j++) {
        const annotators: [string, string] = [votes[i]!.annotator, votes[j]!.annotator];
        const { totals } = getOrInsert(this.#pairs, annotators.join("\0"), () => ({
          annotators,
          totals: new Totals(),
        }));
        totals.add(operation, seconds, Number(choices[i] === choices[j]));
        increment(totals.choices[0], choices[i]!, seconds);
        increment(totals.choices[1], choices[j]!, seconds);
      }
    }
  }

  /** Undefined if no two annotators labelled the same time. */
  get result(): Agreement | undefined {
    if (this.#all.seconds === 0) return undefined;
    const pairs = [...this.#pairs.values()].map(({ annotators, totals }) => ({ annotators, ...totals.summarise() }));
    // Fleiss takes chance from everybody's choices together, and Cohen from each annotator's own.
    const [pooled] = this.#all.choices;
    const annotators = [...new Set(pairs.flatMap((pair) => pair.annotators))];
    return { annotators, ...this.#all.summarise([pooled, pooled]), pairs };
  }
}
