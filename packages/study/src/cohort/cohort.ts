// Compares operations by what their labels and timelines say.
import type { TaskOptions } from "@surgkit/base";
import { byNaturalOrder, getOrInsert, invalidArgument } from "@surgkit/base/internal";
import { intersect, isPredicted, secondsIn, without } from "@surgkit/timeline/format/internal";
import { roundToMicroseconds } from "@surgkit/video/internal";
import type { KnownOperations } from "../operations/known.js";
import { distributionsOf } from "./distributions.js";
import { findingsOf, noticesOf } from "./findings.js";
import { groupOperations } from "./groups.js";
import { modelsOf } from "./models.js";
import {
  instrumentSeries,
  phaseSeries,
  stoppingEarly,
  timed,
  type Observation,
  type Series,
  type TimedOperation,
  type TimedTask,
} from "./observations.js";
import { countSequences, phasesIn, usualOrder } from "./order.js";
import { findOutliers } from "./outliers.js";
import type { Cohort, CohortCoverage, CohortOperation } from "./types.js";
import { valueAt } from "./words.js";

export interface CohortOptions extends TaskOptions {
  /** What to group by: `surgeon`, `year`, or any other column that has one value for an operation. */
  by?: string;
}

/** A task in which one class holds at a time. */
interface Ordered {
  task: string;
  usual: string[];
  sequences: Map<TimedOperation, string[]>;
  unfinished: Set<TimedOperation>;
  series: Series[];
}

function ordered(operations: readonly TimedOperation[], task: string, classes: readonly string[]): Ordered {
  const having = operations.filter(({ tasks }) => tasks.has(task));
  const sequences = new Map(having.map((own) => [own, phasesIn(own.tasks.get(task)!)]));
  const usual = usualOrder([...sequences.values()], classes);
  const unfinished = stoppingEarly(operations, task, usual);
  return { task, usual, sequences, unfinished, series: phaseSeries(operations, task, usual, unfinished) };
}

/** Phases come first. A task is `untimed` if it labels whole recordings. */
function tasksOf({ tasks, operations }: KnownOperations): { names: string[]; untimed: string[] } {
  const segmentsOf = (task: string): { span: { to: number } }[][] =>
    operations.map((own) => valueAt(own.tasks, task)?.segments ?? []);
  const used = Object.keys(tasks).filter((task) => segmentsOf(task).some(({ length }) => length > 0));
  const untimed = used.filter((task) => segmentsOf(task).some((own) => own.some(({ span }) => span.to === Infinity)));
  const rankOf = (task: string): number => (tasks[task]!.multiLabel ? 2 : /phase/i.test(task) ? 0 : 1);
  const names = used.filter((task) => !untimed.includes(task)).sort((a, b) => rankOf(a) - rankOf(b));
  if (names.length > 0) return { names, untimed };
  throw invalidArgument(
    "There is no time to compare: the labels have none, or all of it is excluded or withdrawn. Give labels with a start and an end, or predict the timelines again.",
  );
}

/** By operation and task, the classes that may have gone on unseen. */
function partlySeenIn(series: readonly Series[]): Map<TimedTask, string[]> {
  const found = new Map<TimedTask, string[]>();
  for (const { task, label, observations } of series)
    for (const { operation, isWhole } of label === null ? [] : observations)
      if (!isWhole) getOrInsert(found, operation.tasks.get(task)!, () => []).push(label!);
  return found;
}

function coverageOf({ known }: TimedOperation, task: TimedTask): Omit<CohortCoverage, "partlySeen"> {
  const { predicted, covered, predictedSeconds, gaps } = task;
  return {
    source:
      predicted.length === 0 ? "labelled" : without(covered, predicted).length === 0 ? "predicted" : "partly predicted",
    predictedSeconds: Object.fromEntries(predictedSeconds),
    unlabelledSeconds: roundToMicroseconds(secondsIn(without(gaps, known.excluded))),
  };
}

/** What `study.cohort` gives, from what `study.operations` gave. So they can be grouped in several ways, and read once. */
export function compareOperations(known: KnownOperations, options: CohortOptions = {}): Cohort {
  const { names, untimed } = tasksOf(known);
  const all = known.operations.toSorted((a, b) => byNaturalOrder(a.name, b.name)).map((own) => timed(own, names));
  const grouping = options.by === undefined ? undefined : groupOperations(all, options.by, untimed);
  const [single, several] = [false, true].map((kind) => names.filter((task) => known.tasks[task]!.multiLabel === kind));
  const orders = single!.map((task) => ordered(all, task, known.tasks[task]!.classes));
  const [main] = orders;
  const series = [
    // The length of the operation is taken from the first alone.
    ...orders.flatMap((own) => own.series.slice(own === main ? 0 : 1)),
    ...several!.flatMap((task) =>
      instrumentSeries(all, task, known.tasks[task]!.classes, main?.unfinished ?? new Set()),
    ),
  ];
  const classes = names.map(
    (task) => [task, orders.find((own) => own.task === task)?.usual ?? known.tasks[task]!.classes] as const,
  );
  const unusual = main && findOutliers(main.series, main.usual, main.sequences);
  const [{ models, places }, partlySeen] = [modelsOf(all), partlySeenIn(series)];
  const lengths = new Map<TimedOperation, Observation>(
    main?.series[0]!.observations.map((own) => [own.operation, own]),
  );

  const operations = all.map((operation): CohortOperation => {
    const {
      known: { name, date },
      duration,
    } = operation;
    const [tasks, group, length] = [[...operation.tasks], grouping?.groups.get(operation), lengths.get(operation)];
    const excluded = intersect(operation.known.excluded, [{ from: 0, to: duration }]);
    const coverage = tasks.map(([task, own]): [string, CohortCoverage] => [
      task,
      {
        ...coverageOf(operation, own),
        ...(places.has(own) && { model: places.get(own) }),
        partlySeen: partlySeen.get(own) ?? [],
      },
    ]);
    return {
      name,
      ...(date && { date }),
      ...(group !== undefined && { group }),
      seconds: Object.fromEntries(tasks.map(([task, { seconds }]) => [task, Object.fromEntries(seconds)])),
      outliers: unusual?.outliers.get(operation) ?? [],
      predicted: tasks.some(([, own]) => own.predicted.length > 0),
      coverage: Object.fromEntries(coverage),
      length: length?.isWhole && length.seconds > 0 ? roundToMicroseconds(length.seconds) : null,
      duration,
      excludedSeconds: roundToMicroseconds(secondsIn(excluded)),
      excluded,
      phases: ((main && operation.tasks.get(main.task)?.segments) ?? []).map((own) => ({
        label: own.label,
        ...own.span,
        predicted: isPredicted(own),
      })),
    };
  });

  // A gap that could hold a phase which the operation lacks leaves its sequence in doubt.
  const doubted = new Set(
    main?.series.flatMap((own) =>
      own.observations.flatMap(({ operation, seconds, isWhole }) => (seconds === 0 && !isWhole ? operation : [])),
    ),
  );
  const sequences = countSequences(
    [...(main?.sequences ?? [])].flatMap(([own, labels]) => (doubted.has(own) ? [] : [labels])),
  );
  const results = {
    operations,
    classes: Object.fromEntries(classes),
    distributions: distributionsOf(series, grouping?.groups),
    ...(main && { order: { task: main.task, usual: main.usual, sequences } }),
    ...(grouping && { by: grouping.by }),
    models,
    warnings: known.warnings,
  };
  return { findings: findingsOf(results), notices: noticesOf(results, unusual?.passedOver ?? 0), ...results };
}
