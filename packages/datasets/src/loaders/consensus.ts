// Makes one set of labels from those of several annotators, so that every builder and trainer gets the same.
import { append, badData, byCodeUnit, countEach, getOrInsert, groupBy } from "@surgkit/base/internal";
import type { TrueSpan } from "@surgkit/timeline/format";
import { joined } from "@surgkit/timeline/format/internal";
import { Account } from "../spans/account.js";
import { AgreementCounter, type Vote } from "../spans/agreement.js";
import { Contradictions, type Contradiction } from "../spans/contradictions.js";
import { gapsIn, overlay } from "../spans/overlay.js";
import { multiLabelByName } from "../spans/tasks.js";
import type { LoadedRecord, LoaderContext } from "./loader.js";
import { withoutSite } from "./operations.js";
import { IdSpellings } from "./spellings.js";

export type AnnotatedRecord = LoadedRecord & { annotator?: string };

/** Every pair of them is compared. */
const MAX_ANNOTATORS = 32;

/** The classes that over half of the votes give, or undefined for a tie. */
function majorityOf(votes: readonly Vote[], multiLabel: boolean): string[] | undefined {
  const counts = countEach(votes.flatMap(({ labels }) => labels));
  const held = [...counts].flatMap(([label, count]) => (2 * count > votes.length ? label : []));
  if (multiLabel) return [...counts.values()].includes(votes.length / 2) ? undefined : held;
  const blanks = votes.filter(({ labels }) => labels.length === 0).length;
  return held.length > 0 || 2 * blanks > votes.length ? held : undefined;
}

/** Spans that are in order, as records. Where several classes may hold, they also say which time was not watched. */
export function recordsOfSpans(
  task: string,
  spans: readonly TrueSpan[],
  multiLabel: boolean,
): Pick<LoadedRecord, "span" | "labels" | "watched">[] {
  const ended = spans.filter(({ span }) => span.to < Infinity);
  const records = ended.map(({ span, labels }) => ({ span, labels: { [task]: [...labels] } }));
  if (!multiLabel) return records;
  if (ended.length === spans.length) return records.map((record) => ({ ...record, watched: { [task]: true } }));
  // A record cannot last for ever, and need not: what no record covers counts as watched.
  const { from } = spans.at(-1)!.span;
  const unseen = gapsIn(spans, 0).map((span) => ({ span, labels: {}, watched: { [task]: false } }));
  return [...(records.length > 0 ? records : [{ span: { from, to: from + 1 }, labels: { [task]: [] } }]), ...unseen];
}

/** One task's annotators, across all recordings. */
class Panel {
  readonly #agreement = new AgreementCounter();
  readonly #ties = new Contradictions();
  readonly #doubles = new Contradictions();

  constructor(
    private readonly task: string,
    readonly multiLabel: boolean,
  ) {}

  decide(operation: string, accounts: ReadonlyMap<string, Account>): TrueSpan[] {
    const ballots = [...accounts].flatMap(([annotator, account]) => {
      const { spans, contradictions } = account.resolve(this.multiLabel);
      this.#doubles.add(operation, contradictions);
      // A gap between an annotator's own spans is a choice. Before the first and after the last, they may not have looked.
      const blanks = this.multiLabel ? [] : gapsIn([...spans, ...contradictions]).map((span) => ({ span, labels: [] }));
      return [...spans, ...blanks].map((own) => ({ ...own, annotator }));
    });
    const [spans, ties]: [TrueSpan[], Contradiction[]] = [[], []];
    for (const { span, holding } of overlay(ballots)) {
      const votes = holding.toSorted((a, b) => byCodeUnit(a.annotator, b.annotator));
      if (span.to < Infinity) this.#agreement.add(operation, span.to - span.from, votes);
      const labels = majorityOf(votes, this.multiLabel);
      if (!labels) ties.push({ span, labels: [...new Set(votes.flatMap((vote) => vote.labels))] });
      else if (this.multiLabel || labels.length > 0) spans.push({ span, labels });
    }
    this.#ties.add(operation, ties);
    return joined(spans);
  }

  report(context: LoaderContext): void {
    const { task } = this;
    const agreement = this.#agreement.result;
    if (agreement) context.noteAgreement?.(task, agreement);
    const warnings = [
      `Where several annotators labelled ${task}, each moment takes what more than half of them say.`,
      ...this.#ties.describe(`The annotators of ${task} tie`),
      ...this.#doubles.describe(`One annotator gives several classes of ${task} at once, where only one can hold`),
    ];
    for (const text of warnings) context.warn(text);
  }
}

function accountsByTask(records: readonly AnnotatedRecord[], names: IdSpellings): Map<string, Map<string, Account>> {
  const byTask = new Map<string, AnnotatedRecord[]>();
  for (const record of records.filter(({ predicted }) => !predicted))
    for (const task of Object.keys({ ...record.labels, ...record.watched })) append(byTask, task, record);
  return new Map(
    [...byTask].map(([task, own]) => {
      const groups = [...groupBy(own, ({ annotator = "unnamed" }) => names.spell(annotator))];
      if (groups.length > MAX_ANNOTATORS) {
        const problem = `Over ${MAX_ANNOTATORS} annotators label the ${task} of ${own[0]!.operation}.`;
        throw badData(own.at(-1)!.origin, problem, "Check that each names its own recording.");
      }
      const accounts = groups.map(([annotator, said]) => [annotator, Account.of(said, task)] as const);
      return [task, new Map(accounts.filter((entry): entry is [string, Account] => entry[1] !== undefined))];
    }),
  );
}

const without = <Value>(byTask: Record<string, Value>, tasks: ReadonlySet<string>): Record<string, Value> =>
  Object.fromEntries(Object.entries(byTask).filter(([task]) => !tasks.has(task)));

/**
 * Each list holds one recording's spans. A task that several annotators labelled there is replaced by their majority.
 * `stated` says whether several classes may hold, for the tasks of which that is known.
 */
export function* byConsensus(
  recordings: readonly (readonly AnnotatedRecord[])[],
  context: LoaderContext,
  stated: ReadonlyMap<string, boolean> = new Map(),
): Generator<LoadedRecord, void> {
  if (context.importing) return yield* recordings.flat();
  const names = new IdSpellings();
  const accounts = recordings.map((records) => accountsByTask(records, names));
  const panels = new Map<string, Panel>();
  const panelFor = (task: string): Panel => {
    const all = accounts.flatMap((byTask) => [...(byTask.get(task)?.values() ?? [])]);
    const multiLabel = stated.get(task) ?? multiLabelByName(task) ?? all.some(({ needsSeveral }) => needsSeveral);
    context.declare(task, [], multiLabel);
    return new Panel(task, multiLabel);
  };
  for (const [i, records] of recordings.entries()) {
    const shared = new Set([...accounts[i]!].flatMap(([task, own]) => (own.size > 1 ? task : [])));
    for (const { annotator: _, ...record } of records) {
      const tasks = Object.keys({ ...record.labels, ...record.watched });
      if (record.predicted || !tasks.some((task) => shared.has(task))) yield record;
      else if (record.caption || tasks.some((task) => !shared.has(task)))
        yield { ...record, labels: without(record.labels, shared), watched: without(record.watched ?? {}, shared) };
    }
    for (const task of shared) {
      const { operation, patient, surgeon, footage, origin } = records[0]!;
      const panel = getOrInsert(panels, task, () => panelFor(task));
      const spans = panel.decide(withoutSite(operation), accounts[i]!.get(task)!);
      for (const own of recordsOfSpans(task, spans, panel.multiLabel))
        yield { operation, patient, surgeon, footage, ...own, origin: { file: origin.file } };
    }
  }
  for (const panel of panels.values()) panel.report(context);
}
