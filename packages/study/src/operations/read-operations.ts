// Merges people's labels, models' timelines and tables of operations, by operation.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { append, distinct, getOrInsert, groupBy, some } from "@surgkit/base/internal";
import { findLabelled, taskKey, type Dataset, type LabelledOperation, type LabelSet } from "@surgkit/datasets";
import {
  DEFAULT_SITE,
  findCases,
  findSame,
  readSources,
  taskNamed,
  valueKey,
  type Identity,
  type Prediction,
} from "@surgkit/datasets/internal";
import { readPredictedTimelines } from "@surgkit/eval";
import { segmentsOf, type ReadTimelinesOptions, type Segment, type TaskClasses } from "@surgkit/timeline/format";
import type { Timeline, TrueSpan } from "@surgkit/timeline/format";
import {
  byStart,
  coverageOf,
  isPredicted,
  spansOf,
  unite,
  within,
  without,
  withoutSteps,
} from "@surgkit/timeline/format/internal";
import type { NamedRecording } from "../indexing/find-recordings.js";
import { addDetails } from "./details.js";
import { applyExclusions } from "./excluded.js";
import { findKnown, type KnownOperation, type KnownOperations, type KnownTask } from "./known.js";

export interface MergeOptions extends TaskOptions {
  /** Files or folders of any model's predictions. */
  predictions?: readonly string[];
}

export interface FootageOptions extends TaskOptions {
  /** Where to look for the recordings that are not beside their labels. */
  recordings?: readonly NamedRecording[];
  /** Frames a second of a folder's numbering. */
  fps?: number;
}

/** An id without its site. */
const shortId = ({ operation }: Identity): string => operation.slice(operation.indexOf("/") + 1);

function labelledTask(spans: readonly TrueSpan[]): KnownTask {
  const steps = spans.map((own) => ({ span: own.span, scores: {} }));
  const segments = segmentsOf(steps, (_, i) => spans[i]!.labels, "labelled");
  // The mean over a span without an end is not a number.
  for (const segment of segments) segment.confidence = 1;
  return { segments, covered: unite(spansOf(spans)), predicted: [] };
}

function knownOf(own: LabelledOperation): KnownOperation {
  const tasks = Object.fromEntries(Object.entries(own.labels).map(([name, spans]) => [name, labelledTask(spans)]));
  return { ...own, tasks, excluded: [], details: {} };
}

/** Takes from another source what the operation lacks. */
function complete(operation: KnownOperation, other: Identity, fields: readonly (keyof Identity)[]): void {
  for (const field of fields)
    if (other[field] && !operation[field]) Object.assign(operation, { [field]: other[field] });
}

/** Gives a task and its classes the spellings that they already have, and adds those that are new. */
function declare(
  tasks: Map<string, TaskClasses>,
  timeline: Timeline,
): { task: string; spell: (label: string) => string } {
  const named = taskNamed(timeline.task);
  const task = tasks.has(timeline.task)
    ? timeline.task
    : ([...tasks.keys()].find((own) => taskKey(own) === taskKey(named)) ?? named);
  const { classes } = getOrInsert(tasks, task, () => ({ classes: [], multiLabel: timeline.multiLabel }));
  const spellings = new Map<string, string>();
  for (const label of timeline.classes.filter((own) => !classes.includes(own))) {
    const same = classes.find((own) => valueKey(own) === valueKey(label));
    if (same === undefined) classes.push(label);
    else spellings.set(label, same);
  }
  return { task, spell: (label) => spellings.get(label) ?? label };
}

/** `known` with a model's words for the time of which nobody has spoken. */
function withPrediction(known: KnownTask | undefined, timeline: Timeline, spell: (label: string) => string): KnownTask {
  const { segments: before = [], covered: spoken = [] } = known ?? {};
  const { multiLabel, unknown = [], model, validation, seen, footage, classes } = timeline;
  const segments = timeline.segments.map((own): Segment => ({ ...own, label: spell(own.label) }));
  const open = segments.filter(isPredicted);
  const lookedAt = multiLabel ? (coverageOf(timeline) ?? (open.length > 0 ? [{ from: 0, to: Infinity }] : [])) : [];
  const predicted = without([...lookedAt, ...spansOf(open)], [...spoken, ...unknown]);
  const confirmed = groupBy(
    segments.filter(({ source }) => source === "confirmed"),
    ({ label }) => label,
  );
  const said = before.map((own): Segment => {
    const same = confirmed.get(own.label)?.find(({ span }) => span.from < own.span.to && own.span.from < span.to);
    return same && own.source === "labelled" ? { ...own, source: "confirmed", confidence: same.confidence } : own;
  });
  const scores = Object.entries(validation?.classes ?? {}).map(([label, own]) => [spell(label), own] as const);
  return {
    ...known,
    // A person's segment under which another is still predicted is not among the labels, but holds all the same.
    segments: [...said, ...within(segments, predicted)].sort(byStart),
    covered: unite([...spoken, ...predicted]),
    predicted: unite([...(known?.predicted ?? []), ...predicted]),
    ...(predicted.length > 0 && {
      ...(model && { model }),
      ...(validation && { validation: { ...validation, classes: Object.fromEntries(scores) } }),
      ...(seen && { seen }),
      ...(footage && { footage }),
      offered: classes.map(spell),
    }),
  };
}

export async function addPredictions(known: KnownOperations, predictions: readonly Prediction[]): Promise<void> {
  const tasks = new Map(Object.entries(known.tasks));
  const passedOver = new Map<string, string[]>();
  for (const [path, own] of groupBy(predictions, (one) => one.path)) {
    // One source's operations are apart already, and adding to the list would have it indexed again each time.
    const added = new Map<string, KnownOperation>();
    for (const { of, timeline } of own) {
      const operation =
        (await findSame(known, of, timeline)) ??
        getOrInsert(added, `${of.operation}\0${of.name}`, () => knownOf({ ...of, labels: {} }));
      complete(operation, of, ["patient", "surgeon", "footage"]);
      const { task, spell } = declare(tasks, timeline);
      const before = Object.hasOwn(operation.tasks, task) ? operation.tasks[task] : undefined;
      if (before?.predicted.length && timeline.segments.some(isPredicted)) append(passedOver, path, operation.name);
      else {
        const merged = withPrediction(before, timeline, spell);
        if (merged.covered.length > 0) operation.tasks = { ...operation.tasks, [task]: merged };
      }
    }
    const named = groupBy([...known.operations, ...added.values()], ({ name }) => name);
    for (const one of added.values()) if (named.get(one.name)!.length > 1) one.name = shortId(one);
    known.operations = [...known.operations, ...added.values()];
  }
  known.tasks = Object.fromEntries(tasks);
  for (const [path, names] of passedOver)
    known.warnings.push(`An earlier source also predicts ${some(distinct(names))}, and is used in place of ${path}.`);
}

export async function readPredictions(
  path: string,
  labels: LabelSet,
  task: TaskOptions & Pick<ReadTimelinesOptions, "onWithdrawn">,
): Promise<Prediction[]> {
  const onWarning = (text: string): void => void labels.warnings.push(text);
  const options = { ...task, onWarning, ...(labels.operations.length > 0 && { labels }) };
  return (await readPredictedTimelines(path, options)).map((timeline) => {
    const { operation: name, segments } = timeline;
    const of = findLabelled(labels, name) ?? { operation: name.includes("/") ? name : `${DEFAULT_SITE}/${name}`, name };
    const predicted = segments.map((own): Segment => ({ ...own, source: "predicted" }));
    return { path, of, timeline: { ...withoutSteps(timeline), segments: predicted } };
  });
}

function addRecordings(known: KnownOperations, { recordings = [], fps }: FootageOptions): void {
  const found = groupBy(recordings, ({ path }) => findKnown(known, path));
  for (const [operation, own] of found) {
    if (!operation || operation.footage || own.length > 1) continue;
    const path = resolve(own[0]!.path);
    operation.footage = statSync(path).isDirectory() ? { path, kind: "frames", fps } : { path, kind: "video" };
  }
  // A new list is indexed again, now by these paths too.
  known.operations = [...known.operations];
}

/** What people said holds wherever they spoke, and predictions fill the rest. No exclusion is applied yet. */
export async function mergeOperations(
  datasets: readonly Dataset[],
  options: MergeOptions = {},
): Promise<KnownOperations> {
  const task = { signal: options.signal, onProgress: options.onProgress };
  const { predictions, details, codebook: _, ...labels } = await readSources(datasets, task);
  const known: KnownOperations = { ...labels, operations: labels.operations.map(knownOf) };
  await addPredictions(known, predictions);
  for (const path of options.predictions ?? []) await addPredictions(known, await readPredictions(path, known, task));

  const found = await findCases(
    known,
    details.map(({ of }) => of),
  );
  const described = details.flatMap((own, i) => found[i]!.map((operation) => ({ ...own, operation })));
  for (const { operation, of } of described) complete(operation, of, ["patient"]);
  addDetails(described, known.warnings);
  const unknown = details.filter((_, i) => found[i]!.length === 0);
  for (const [path, own] of groupBy(unknown, (one) => one.path))
    known.warnings.push(
      `${path} lists operations that have no labels or timeline: ${some(own.map(({ of }) => of.name))}.`,
    );
  for (const own of known.operations)
    if (own.surgeon) own.details = { surgeon: own.surgeon.slice(own.surgeon.indexOf("/") + 1), ...own.details };
  return known;
}

/** A copy of what `mergeOperations` gave, with the recordings that are at hand, and without a word of excluded time. */
export async function withFootage(merged: KnownOperations, options: FootageOptions = {}): Promise<KnownOperations> {
  const known = { ...merged, operations: merged.operations.map((own) => ({ ...own })), warnings: [...merged.warnings] };
  addRecordings(known, options);
  await applyExclusions(known.operations, known.warnings, options);
  return { ...known, warnings: distinct(known.warnings) };
}
