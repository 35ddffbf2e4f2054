import { resolve } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { append, distinct, groupBy, invalidArgument, some } from "@surgkit/base/internal";
import type { Segment } from "@surgkit/timeline/format";
import { isPredicted, secondsIn, spansOf, unite, within } from "@surgkit/timeline/format/internal";
import { openRecording, type Span } from "@surgkit/video";
import { isReel } from "@surgkit/video/internal";
import type { Archive } from "../archive.js";
import type { NamedRecording } from "../indexing/find-recordings.js";
import { findKnown, type KnownOperation, type KnownOperations, type KnownTask } from "../operations/known.js";
import type { Found, Moment, Setbacks } from "./moment.js";
import { shownSpansOf } from "./shown.js";

interface Class {
  task: string;
  label: string;
}

const spellingOf = (name: string): string =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s\p{Pc}\p{Pd}.,;:/]/gu, "");

function classesNamed(name: string, { tasks }: KnownOperations): Class[] {
  const matches = Object.entries(tasks).flatMap(([task, { classes }]) => {
    const own = classes.includes(name) ? [name] : classes.filter((label) => spellingOf(label) === spellingOf(name));
    return own.map((label) => ({ task, label }));
  });
  if (matches.length > 0) return matches;
  const lists = Object.entries(tasks).map(([task, { classes }]) => `\n  ${task}: ${some(classes, 20)}`);
  throw invalidArgument(
    `The labels have no class named ${JSON.stringify(name)}. Choose one of these:${lists.join("")}`,
  );
}

const taskOf = ({ tasks }: KnownOperation, task: string): KnownTask | undefined =>
  Object.hasOwn(tasks, task) ? tasks[task] : undefined;

function validationOf({ validation }: KnownTask, label: string): Pick<Moment, "validation"> {
  if (!validation) return {};
  const { classes, ...overall } = validation;
  const { precision = null, recall = null } = Object.hasOwn(classes, label) ? classes[label]! : {};
  return { validation: { ...overall, precision, recall } };
}

/** Segments that meet are one moment, unless a person gave one and a model the other. */
function momentsIn(
  known: KnownTask,
  { task, label }: Class,
  shown: readonly Span[],
): Omit<Moment, "recording" | "name">[] {
  const segments = known.segments.filter((own) => own.label === label);
  const confidenceIn = (own: readonly Segment[]): number =>
    own.reduce((total, { span, confidence }) => total + confidence * (span.to - span.from), 0) /
    secondsIn(spansOf(own));
  return [...groupBy(within(segments, shown), isPredicted)].flatMap(([predicted, own]) => {
    let next = 0;
    return unite(spansOf(own)).map((span) => {
      const first = next;
      while (next < own.length && own[next]!.span.from < span.to) next++;
      const score = predicted ? Number(confidenceIn(own.slice(first, next)).toFixed(6)) : 1;
      return { ...span, time: span.from, score, task, label, predicted, ...(predicted && validationOf(known, label)) };
    });
  });
}

/** Labels are on one recording's clock, so a guess between two that have its name would give wrong moments. */
function recordingOf(operation: KnownOperation, candidates: readonly NamedRecording[]): NamedRecording {
  const { footage, name } = operation;
  const own = candidates.find(({ path }) => resolve(path) === footage?.path);
  if (own) return own;
  // A dataset's manifest may join or mask the file that has its name.
  if (footage?.path.endsWith(".json")) return { name, path: footage.path };
  if (candidates.length === 1) return candidates[0]!;
  throw invalidArgument(`${some(candidates.map(({ path }) => path))} could each be ${name}. Rename all but one.`);
}

/** Every moment of a class: people's labels first, in order of recording and time, and then predictions by their confidence. */
export async function findByLabel(
  archive: Archive,
  name: string,
  task: TaskOptions,
  setbacks: Setbacks,
): Promise<Found[]> {
  const recordings = await archive.recordings(task);
  const known = await archive.operations(task);
  if (!known) throw invalidArgument("A search by label needs labels. Give them, as in --labels table=phases.csv.");
  for (const warning of known.warnings) setbacks.notices.add(warning);
  const classes = classesNamed(name, known);
  const holds = (operation: KnownOperation): boolean =>
    classes.some(({ task, label }) => taskOf(operation, task)?.segments.some((own) => own.label === label));

  const [candidates, unlabelled] = [new Map<KnownOperation, NamedRecording[]>(), [] as string[]];
  for (const own of recordings) {
    const operation = findKnown(known, own.path);
    if (await isReel(own.path)) continue;
    if (operation && classes.some(({ task }) => taskOf(operation, task))) append(candidates, operation, own);
    else unlabelled.push(own.name);
  }
  const tasks = some(distinct(classes.map(({ task }) => task)));
  if (unlabelled.length > 0)
    setbacks.notices.add(`These recordings have no labels of ${tasks}, and were not searched: ${some(unlabelled)}.`);
  const absent = known.operations.filter((own) => holds(own) && !candidates.has(own)).map((own) => own.name);
  if (absent.length > 0)
    setbacks.notices.add(`These operations have that label too, but are not among the recordings: ${some(absent)}.`);

  const [wanted, found] = [[...candidates].filter(([operation]) => holds(operation)), [] as Found[]];
  for (const [done, [operation, own]] of wanted.entries()) {
    task.onProgress?.({ stage: "Opening recordings", done, total: wanted.length, unit: "operations" });
    await setbacks.of(own[0]!, task, async () => {
      const { name, path } = recordingOf(operation, own);
      const fps = archive.fps ?? (operation.footage?.kind === "frames" ? operation.footage.fps : undefined);
      const recording = await openRecording(path, { signal: task.signal, fps });
      for (const notice of recording.notices) setbacks.notices.add(notice);
      const [shown, moments] = [shownSpansOf(recording), [] as Moment[]];
      for (const one of classes) {
        const said = taskOf(operation, one.task);
        for (const moment of said ? momentsIn(said, one, shown) : [])
          moments.push({ recording: path, name, ...moment });
        if (said?.segments.some(({ label, span }) => label === one.label && span.from >= recording.duration))
          setbacks.notices.add(`Some labels of ${name} start after its recording ends. Check that they are its own.`);
      }
      for (const moment of moments.sort((a, b) => a.from - b.from)) found.push({ moment, fps });
    });
  }
  return found.sort(({ moment: a }, { moment: b }) => b.score - a.score || Number(a.predicted) - Number(b.predicted));
}
