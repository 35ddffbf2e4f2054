import { formatElapsed, formatSeconds, some } from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";
import { quoted } from "../tables/cells.js";

/** Time that is left unlabelled, with the classes that are in dispute there. */
export interface Contradiction {
  span: Span;
  labels: string[];
}

/** Sums up the time that is left unlabelled for one reason, so that many operations make one warning. */
export class Contradictions {
  readonly #operations = new Set<string>();
  #seconds = 0;
  #first = "";

  add(operation: string, found: readonly Contradiction[]): void {
    for (const { span, labels } of found) {
      this.#operations.add(operation);
      this.#seconds += span.to - span.from;
      const end = span.to === Infinity ? "its end" : formatElapsed(span.to);
      this.#first ||= `${operation} from ${formatElapsed(span.from)} to ${end} (${some(labels.map(quoted))})`;
    }
  }

  /** `problem` is a sentence without its stop. */
  describe(problem: string): string[] {
    if (this.#operations.size === 0) return [];
    const amount = this.#seconds === Infinity ? "That time is" : `${formatSeconds(this.#seconds)} in all are`;
    return [`${problem}, as in ${this.#first}. ${amount} left unlabelled, in ${some([...this.#operations])}.`];
  }
}
