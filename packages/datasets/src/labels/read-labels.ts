import { existsSync } from "node:fs";
import { basename } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { append, badData, countEach, distinct, getOrInsert, idKey, some } from "@surgkit/base/internal";
import type { TrueSpan } from "@surgkit/timeline/format";
import { withoutExtension } from "../hospital/archive.js";
import { describeUnnamed } from "../hospital/people.js";
import { noLabels } from "../hospital/table/columns.js";
import { valueKey } from "../hospital/values.js";
import { withoutSite } from "../loaders/operations.js";
import { footageKey, isHidden, openFootage, recordsBySource } from "../records/footage.js";
import type { Aside, DataRecord, Dataset, Footage, Subject } from "../records/record.js";
import type { Account } from "../spans/account.js";
import { Contradictions } from "../spans/contradictions.js";
import { accountsOf, statedMultiLabel } from "./accounts.js";
import type { LabelledOperation, LabelSet } from "./label-set.js";
import { mergeSources } from "./merge.js";
import { findCases, type Identity } from "./same-operation.js";

/** What one dataset says of one recording. */
interface Reading extends Identity {
  dataset: Dataset;
  accounts: Map<string, Account>;
}

const nameOf = ({ path, prefix }: Footage): string =>
  prefix?.replace(/[\s_.-]+$/, "") || withoutExtension(basename(path));

export function identify({ operation, footage, patient, surgeon }: Subject): Identity {
  const people = { ...(patient && { patient }), ...(surgeon && { surgeon }) };
  return { operation, name: nameOf(footage), ...people, ...(existsSync(footage.path) && { footage }) };
}

async function readingOf(dataset: Dataset, records: readonly DataRecord[], { signal }: TaskOptions): Promise<Reading> {
  const { operation, footage: place } = records[0]!;
  const footage = existsSync(place.path) ? place : undefined;
  const accounts = await accountsOf(records, async () => {
    try {
      return footage && (await openFootage(footage, { signal }));
    } catch (error) {
      if (isHidden(error)) return undefined;
      throw error;
    }
  });
  const first = (role: "patient" | "surgeon"): string | undefined => records.find((own) => own[role])?.[role];
  const people = { patient: first("patient"), surgeon: first("surgeon") };
  return { dataset, operation, name: nameOf(place), ...people, footage, accounts };
}

/** The readings of each recording. Two sources mean the same one if they name its file, or its operation. */
function byRecording(sources: readonly Reading[][]): Reading[][] {
  const divided = new Set<string>();
  for (const readings of sources) {
    const counts = countEach(readings.map(({ operation }) => idKey(operation)));
    for (const [key, count] of counts) if (count > 1) divided.add(key);
  }
  const known = new Map<string, Reading[]>();
  const groups: Reading[][] = [];
  for (const reading of sources.flat()) {
    const { operation, name, footage, dataset } = reading;
    const id = divided.has(idKey(operation)) ? `${idKey(operation)} ${idKey(name)}` : idKey(operation);
    const keys = footage ? [footageKey(footage), id] : [id];
    const group = keys.map((key) => known.get(key)).find((own) => own?.every((other) => other.dataset !== dataset));
    const own = group ?? [];
    if (own.push(reading) === 1) groups.push(own);
    for (const key of keys) known.set(key, own);
  }
  return groups;
}

const isSamePerson = (a: string, b: string): boolean => idKey(withoutSite(a)) === idKey(withoutSite(b));

function identityOf(readings: readonly Reading[]): Identity {
  const { operation, name, footage } = readings.find((own) => own.footage) ?? readings[0]!;
  const named = readings.filter((own) => own.patient);
  const other = named.find((own) => !isSamePerson(own.patient!, named[0]!.patient!));
  if (other) {
    const problem = `The patient of ${name} is not the one in ${named[0]!.dataset.path}.`;
    throw badData({ file: other.dataset.path }, problem, "Correct one of them.");
  }
  const [patient, surgeon] = [named[0]?.patient, readings.find((own) => own.surgeon)?.surgeon];
  return { operation, name, ...(patient && { patient }), ...(surgeon && { surgeon }), ...(footage && { footage }) };
}

/** One task across all sources, which may spell its classes differently. */
class Task {
  readonly multiLabel: boolean;
  /** Each class with its place in the order. */
  readonly #ranks = new Map<string, number>();
  readonly #spellings = new Map<Dataset, Map<string, string>>();
  readonly #within = new Map<Dataset, Contradictions>();
  readonly #between = new Contradictions();

  constructor(
    readonly name: string,
    readings: readonly Reading[],
  ) {
    const datasets = distinct(readings.map(({ dataset }) => dataset));
    const stated = datasets.flatMap((dataset) => statedMultiLabel(dataset, name) ?? []);
    this.multiLabel =
      stated.length > 0 ? stated.includes(true) : readings.some(({ accounts }) => accounts.get(name)!.needsSeveral);
    const byKey = new Map<string, string>();
    for (const dataset of datasets) {
      const own = new Map((dataset.classes[name] ?? []).map((label) => [label, byKey.get(valueKey(label)) ?? label]));
      for (const label of own.values()) {
        getOrInsert(byKey, valueKey(label), () => label);
        getOrInsert(this.#ranks, label, () => this.#ranks.size);
      }
      this.#spellings.set(dataset, own);
    }
  }

  get classes(): string[] {
    return [...this.#ranks.keys()];
  }

  get warnings(): string[] {
    const sources = some([...this.#spellings.keys()].map(({ path }) => path));
    return [
      ...[...this.#within].flatMap(([{ path }, found]) =>
        found.describe(`${path} gives several classes of ${this.name} at once, where only one can hold`),
      ),
      ...this.#between.describe(`The sources of ${this.name} (${sources}) contradict each other`),
    ];
  }

  spansIn(operation: string, readings: readonly Reading[]): TrueSpan[] {
    const sources = readings.flatMap(({ dataset, accounts }) => {
      const account = accounts.get(this.name);
      if (!account) return [];
      const { spans, contradictions } = account.resolve(this.multiLabel);
      getOrInsert(this.#within, dataset, () => new Contradictions()).add(operation, contradictions);
      const spellings = this.#spellings.get(dataset)!;
      const respelt = spans.map(({ span, labels }) => ({
        span,
        labels: labels.map((own) => spellings.get(own) ?? own),
      }));
      return { spans: respelt, classes: new Set(spellings.values()) };
    });
    const { spans, contradictions } = mergeSources(sources, this.multiLabel);
    this.#between.add(operation, contradictions);
    const byRank = (a: string, b: string): number => this.#ranks.get(a)! - this.#ranks.get(b)!;
    return spans.map(({ span, labels }) => ({ span, labels: labels.toSorted(byRank) }));
  }
}

/** So that a split keeps a patient's operations together, whichever table names the patient. */
async function addPatients(labels: LabelSet, file: string, cases: readonly Subject[]): Promise<void> {
  const named = cases.filter(({ patient }) => patient).map(identify);
  for (const [i, same] of (await findCases(labels, named)).entries())
    for (const own of same)
      if (!isSamePerson((own.patient ??= named[i]!.patient!), named[i]!.patient!))
        throw badData(
          { file },
          `The patient of ${own.name} is not the one in the other tables.`,
          "Correct one of them.",
        );
}

/** `empty` are the sources without labels, such as a table of cases. */
export async function gatherLabels(
  datasets: readonly Dataset[],
  options: TaskOptions & { splitting?: boolean },
  asides?: ReadonlyMap<Dataset, Aside>,
): Promise<{ labels: LabelSet; empty: Dataset[] }> {
  const { signal, onProgress, splitting = false } = options;
  const sources: Reading[][] = [];
  const warnings: string[] = [];
  const [lists, tables] = [new Map<Dataset, Subject[]>(), new Set<Dataset>()];
  for (const dataset of datasets) {
    const [readings, untimed, cases]: [Reading[], string[], Subject[]] = [[], [], []];
    const onCase = (subject: Subject): void => void cases.push(subject);
    let isEmpty = true;
    const task = { signal, onProgress, pixels: false, splitting, onCase, aside: asides?.get(dataset) };
    for await (const records of recordsBySource(dataset, task)) {
      isEmpty = false;
      const reading = await readingOf(dataset, records, options);
      if (reading.accounts.size > 0) readings.push(reading);
      else if (records.some(({ frame }) => frame !== undefined)) untimed.push(reading.name);
    }
    sources.push(readings);
    if (cases.length > 0) tables.add(dataset);
    if (isEmpty) lists.set(dataset, cases);
    warnings.push(...dataset.warnings);
    if (untimed.length > 0) {
      const problem = `The frames of ${some(untimed)} in ${dataset.path} have no times without their recordings`;
      warnings.push(`${problem}, which are missing or excluded, so their labels are left out.`);
    }
  }

  const byTask = new Map<string, Reading[]>();
  for (const reading of sources.flat()) for (const task of reading.accounts.keys()) append(byTask, task, reading);
  const tasks = [...byTask].map(([name, readings]) => new Task(name, readings));
  const groups = byRecording(sources).map((readings) => ({ readings, identity: identityOf(readings) }));
  const sameNamed = countEach(groups.map(({ identity }) => identity.name));
  const operations = groups.map(({ readings, identity }): LabelledOperation => {
    const name = sameNamed.get(identity.name)! > 1 ? withoutSite(identity.operation) : identity.name;
    const labels = tasks.map((task) => [task.name, task.spansIn(name, readings)] as const);
    return { ...identity, name, labels: Object.fromEntries(labels.filter(([, spans]) => spans.length > 0)) };
  });
  const labels = {
    tasks: Object.fromEntries(tasks.map(({ name, classes, multiLabel }) => [name, { classes, multiLabel }])),
    operations,
    warnings: distinct([...warnings, ...tasks.flatMap((task) => task.warnings)]),
  };
  for (const [{ path }, cases] of lists) await addPatients(labels, path, cases);
  const tabled = operations.filter((_, i) => groups[i]!.readings.some(({ dataset }) => tables.has(dataset)));
  const idsOf = (own: readonly Identity[]): string[] => distinct(own.map(({ operation }) => withoutSite(operation)));
  const unnamed = idsOf(tabled.filter(({ patient }) => !patient));
  if (splitting && unnamed.length > 0) labels.warnings.push(describeUnnamed(unnamed, idsOf(tabled).length));
  return { labels, empty: [...lists.keys()] };
}

/**
 * Reads what people have labelled, as spans of time by operation and task, and never a prediction. It needs no
 * recording, unless a source's frames have no other clock. A frame's label holds until the next, for a second at most.
 * In spans of a task where several classes may hold, an operation that has any counts as watched throughout, unless its
 * source says otherwise. Time for which the sources contradict each other is left unlabelled, with a warning.
 * A table of cases, beside the labels, gives their patients.
 * With `splitting`, it also warns of a table's operations that name no patient.
 */
export async function readLabels(
  datasets: readonly Dataset[],
  options: TaskOptions & { splitting?: boolean } = {},
): Promise<LabelSet> {
  const { labels, empty } = await gatherLabels(datasets, options);
  if (empty[0] && datasets.every((dataset) => empty.includes(dataset))) throw noLabels(empty[0].path);
  return labels;
}
