import { distinct, formatElapsed, formatSeconds, some } from "@surgkit/base/internal";
import type { TrueSpan } from "@surgkit/timeline/format";
import type { Contradiction } from "../spans/account.js";
import { extend, overlay } from "../spans/overlay.js";
import { quoted } from "../tables/cells.js";

/** One source's labels of one task in one operation. */
export interface SourceSpans {
  spans: readonly TrueSpan[];
  /** The classes that it could have given. It does not deny any other. */
  classes: ReadonlySet<string>;
}

/** What the sources say between them. Time in which one gives a class that another denies is left unlabelled. */
export function mergeSources(
  sources: readonly SourceSpans[],
  multiLabel: boolean,
): { spans: TrueSpan[]; contradictions: Contradiction[] } {
  const [spans, contradictions]: [TrueSpan[], Contradiction[]] = [[], []];
  const layers = sources.flatMap(({ spans, classes }) => spans.map((own) => ({ ...own, classes })));
  for (const { span, holding } of overlay(layers)) {
    const labels = distinct(holding.flatMap((own) => own.labels));
    const isDenied = (label: string): boolean =>
      holding.some((own) => (!multiLabel || own.classes.has(label)) && !own.labels.includes(label));
    const disputed = labels.filter(isDenied);
    if (disputed.length > 0) contradictions.push({ span, labels: disputed });
    else extend(spans, span, labels);
  }
  return { spans, contradictions };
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
    return [
      `${problem}, as in ${this.#first}. ${amount} left unlabelled, in ${some([...this.#operations])}. Correct the labels to use it.`,
    ];
  }
}
