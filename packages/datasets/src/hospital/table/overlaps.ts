import { badData, distinct } from "@surgkit/base/internal";
import type { LoadedRecord, LoaderContext } from "../../loaders/loader.js";
import { Tally } from "../../loaders/tally.js";
import type { Finding } from "../../records/codebook.js";
import { quoted } from "../../tables/cells.js";

const startOf = ({ span }: LoadedRecord): number => span?.from ?? 0;
const endOf = ({ span }: LoadedRecord): number => span?.to ?? Number.MAX_VALUE;

/** Finds the rows of a recording that repeat or contradict each other. */
export class Overlaps {
  readonly #repeats = new Tally();
  readonly #conflicts = new Tally();
  /** The tasks that have one value at a time. */
  readonly #exclusive: string[];

  constructor(findings: readonly Finding[]) {
    const single = findings.filter(({ multiple }) => !multiple).map(({ name }) => name);
    this.#exclusive = distinct(["phase", "step", ...single]);
  }

  /** In order of time, and without exact repeats. */
  *withoutRepeats(records: readonly LoadedRecord[]): Generator<LoadedRecord, void> {
    const furthest = new Map<string, LoadedRecord>();
    const contentOf = ({ operation, labels, caption, watched, predicted }: LoadedRecord): string =>
      JSON.stringify([operation, labels, caption, watched, predicted]);
    const contents = new Set<string>();
    let previous: LoadedRecord | undefined;
    for (const record of records.toSorted((a, b) => startOf(a) - startOf(b) || endOf(a) - endOf(b))) {
      if (previous && startOf(previous) === startOf(record) && endOf(previous) === endOf(record)) {
        if (contents.add(contentOf(previous)).has(contentOf(record))) {
          this.#repeats.add(`line ${record.origin.line!}`);
          continue;
        }
      } else if (contents.size > 0) contents.clear();
      for (const task of this.#exclusive)
        if (record.labels[task] && !record.predicted) this.#compare(task, record, furthest);
      previous = record;
      yield record;
    }
  }

  report(context: LoaderContext): void {
    const [repeats, conflicts] = [this.#repeats, this.#conflicts];
    if (repeats.count > 0)
      context.warn(`${repeats.count} of the rows repeat another and are counted once, as ${repeats.first} does.`);
    if (conflicts.count > 0)
      context.warn(`${conflicts.count} of the spans overlap one with another value, as ${conflicts.first} do.`);
  }

  #compare(task: string, record: LoadedRecord, furthest: Map<string, LoadedRecord>): void {
    const other = furthest.get(task);
    if (!other || endOf(record) >= endOf(other)) furthest.set(task, record);
    if (!other || endOf(other) <= startOf(record) || other.labels[task]!.join() === record.labels[task]!.join()) return;
    if (startOf(other) !== startOf(record) || endOf(other) !== endOf(record)) {
      this.#conflicts.add(`lines ${other.origin.line!} and ${record.origin.line!}, for ${quoted(task)},`);
      return;
    }
    const remedy = record.span
      ? "Keep one row, with the value that the raters agree on."
      : 'Keep one row, or give each its times, in columns or through "phasesFrom" in a mapping.';
    throw badData(
      record.origin,
      `Line ${other.origin.line!} gives the same footage another value of ${quoted(task)}.`,
      remedy,
    );
  }
}
