// What the files of every annotation tool come to, and the loader that finds their recordings.
import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import {
  append,
  badData,
  distinct,
  formatElapsed,
  getOrInsert,
  idKey,
  some,
  type Origin,
} from "@surgkit/base/internal";
import type { Timeline } from "@surgkit/timeline/format";
import { shifted } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import { roundToMicroseconds } from "@surgkit/video/internal";
import { DEFAULT_SITE, OWN_DATA, pathWithin, walk } from "../hospital/archive.js";
import { asPath, RecordingIndex, type IndexedRecording, type RecordingMatch } from "../hospital/recording-index.js";
import { RecordingClock } from "../hospital/table/recording-clock.js";
import { SLACK } from "../hospital/table/spans.js";
import { valueKey } from "../hospital/values.js";
import { byConsensus, type AnnotatedRecord } from "../loaders/consensus.js";
import { isFolder } from "../loaders/layout.js";
import type { LoadedRecord, Loader, LoaderContext } from "../loaders/loader.js";
import { multiLabelByName, POINT_SECONDS, taskNamed } from "../spans/tasks.js";
import { nameKey, quoted, tidy } from "../tables/cells.js";

/** Some classes over a span, in seconds from the start of a file. A point has no length. */
export interface Mark extends Span, Pick<LoadedRecord, "predicted"> {
  task: string;
  labels: readonly string[];
  /** As a record has it. */
  watched?: boolean;
  origin: Origin;
}

/** What one annotator marked in one file of video. */
export interface Annotation extends Pick<LoadedRecord, "patient" | "surgeon"> {
  file: string;
  /** The paths or addresses by which it knows its video, best first. With none, its own name says. */
  media: readonly string[];
  /** What it calls its recording, where that is no path. */
  name?: string;
  /** The default is the file's name. */
  annotator?: string;
  /** Where that is not named after the recording. */
  operation?: string;
  /** The operation with its site, such as `cholec/70`, where it has one already. */
  id?: string;
  marks: Mark[];
  /** For a reader that takes predictions aside. They then have no marks. */
  timeline?: Timeline;
  /** What it says of its tasks. */
  tasks?: { task: string; classes: readonly string[]; multiLabel?: boolean }[];
}

type Naming = Pick<Annotation, "file" | "media" | "name">;

/** The file that each annotation is of, which may be absent. It is for a tool whose times depend on that. */
export type FindVideo = (annotations: readonly Naming[]) => string[];

export interface AnnotationTool {
  name: string;
  /** Which files of a folder it reads. Without this, it is given the folder. */
  files?: {
    ending: RegExp;
    /** For the message that a folder has none, such as `.anvil file`. */
    kind: string;
    /** Tells its own files from others, where the ending does not. */
    recognises?(file: string): Promise<boolean>;
  };
  read(file: string, context: LoaderContext, findVideo: FindVideo): Promise<Annotation[]>;
}

/** A week, in seconds. A later time is a date, or is in another unit. */
const LATEST = 7 * 86_400;

async function filesOf(
  { files: tool }: AnnotationTool,
  path: string,
  signal: AbortSignal | undefined,
): Promise<string[]> {
  if (!tool || !(await isFolder(path))) return [path];
  const files: string[] = [];
  for (const entry of await walk(path, signal))
    if (!entry.isFolder && tool.ending.test(entry.name) && ((await tool.recognises?.(entry.path)) ?? true))
      files.push(entry.path);
  if (files.length > 0) return files;
  throw badData({ file: path }, `It holds no ${tool.kind}.`, "Check the path and the dataset's name.");
}

/** A path that was written on another machine says only what the file is called, unless its folders are here too. */
function nameFor({ file, media }: Naming, recordings: RecordingIndex): string {
  const paths = media.map((text) => resolve(dirname(file), asPath(text)));
  return paths.find((path) => existsSync(path)) ?? paths.find((path) => recordings.has(path)) ?? basename(paths[0]!);
}

function matchRecordings(annotations: readonly Naming[], recordings: RecordingIndex): RecordingMatch[] {
  const mentions = annotations.map((own) => {
    const text = own.name ?? (own.media.length > 0 ? nameFor(own, recordings) : undefined);
    const error = (problem: string, remedy: string): Error =>
      badData({ file: own.file }, `Its video ${quoted(text!)} ${problem}.`, remedy);
    return text === undefined ? undefined : { text, error };
  });
  recordings.learn(mentions.filter((mention) => mention !== undefined));
  return annotations.map(({ file }, i) =>
    mentions[i] ? recordings.find(mentions[i].text) : { recording: recordings.namedAfter(file) },
  );
}

/** Gives tasks and classes one spelling each, and a point its second. */
class Vocabulary {
  readonly #tasks = new Map<string, { name: string; classes: Map<string, string>; lasts: boolean }>();
  readonly #stated = new Map<string, boolean>();

  constructor(private readonly context: LoaderContext) {}

  /** Whether several classes may hold, where a file says so. Points are events, whatever their task is called. */
  get multiLabel(): Map<string, boolean> {
    const points = [...this.#tasks.values()].filter(({ lasts }) => !lasts);
    return new Map([...points.map(({ name }) => [name, true] as const), ...this.#stated]);
  }

  declare({ tasks = [], file }: Annotation): void {
    for (const { task, classes, multiLabel } of tasks) {
      const own = this.#spell(task, classes, { file }, true);
      this.context.declare(own.task, own.labels);
      if (multiLabel !== undefined) this.#stated.set(own.task, multiLabel || (this.#stated.get(own.task) ?? false));
    }
  }

  read({ task, labels, from, to, origin }: Mark): { task: string; labels: string[]; span: Span } {
    if (to > from) return { ...this.#spell(task, labels, origin, true), span: { from, to } };
    const isState = task === "label" || multiLabelByName(task) === false;
    return {
      ...this.#spell(isState ? "event" : task, labels, origin, false),
      span: { from, to: from + POINT_SECONDS },
    };
  }

  #spell(task: string, labels: readonly string[], origin: Origin, lasts: boolean): { task: string; labels: string[] } {
    const name = taskNamed(tidy(task).trim());
    if (name in Object.prototype) throw badData(origin, `${quoted(name)} cannot name a task.`, "Rename it.");
    const own = getOrInsert(this.#tasks, nameKey(name), () => ({ name, classes: new Map<string, string>(), lasts }));
    own.lasts ||= lasts;
    const spelt = labels.map((text) => {
      const label = tidy(text).trim();
      const first = getOrInsert(own.classes, valueKey(label), () => label);
      if (first !== label) this.context.warn(`${quoted(label)} in ${own.name} is read as ${quoted(first)}.`);
      return first;
    });
    return { task: own.name, labels: distinct(spelt) };
  }
}

const unmeasured = (origin: Origin, name: string): Error =>
  badData(origin, `It counts from ${name}, and a file before that cannot be measured.`, "Put that file back.");

/** Moves a span from the clock of one file to that of its recording. Undefined if only its margin was outside that. */
function place({ from, to }: Span, origin: Origin, clock: RecordingClock, fileIndex?: number): Span | undefined {
  const { recording } = clock;
  const { offset, duration } =
    fileIndex === undefined ? { offset: 0, duration: clock.duration } : clock.files[fileIndex]!;
  const name = basename(fileIndex === undefined ? recording.name : recording.files[fileIndex]!.path);
  if (Number.isNaN(offset)) throw unmeasured(origin, name);
  if (from < -SLACK.elapsed || to > LATEST)
    throw badData(
      origin,
      `${from} to ${to} s is not a time within a recording.`,
      "Check the time offset and the unit.",
    );
  if (to > duration + SLACK.elapsed) {
    const problem = `A span ends at ${formatElapsed(to)}, after ${name}, which lasts ${formatElapsed(duration)}.`;
    throw badData(origin, problem, "Check that this is the video that was labelled.");
  }
  const [start, end] = [from, to].map((time) => roundToMicroseconds(offset + Math.max(0, time))) as [number, number];
  return end > start ? { from: start, to: end } : undefined;
}

/** Recorders give every case's file one name, so two such annotations may not be of one recording. */
function warnOfNamesakes({ name }: IndexedRecording, own: readonly Annotation[], context: LoaderContext): void {
  const folders = distinct(
    own.flatMap(({ media }) => /([^/]+)\/[^/]+$/.exec(asPath(media.at(-1) ?? "").slice(-512))?.[1] ?? []),
  );
  if (folders.length < 2) return;
  context.warn(`The videos named ${basename(name)} in the folders ${some(folders)} are taken for one recording.`);
}

/** A file that was copied keeps its annotator's name, and so may an older version that was left beside it. */
function warnOfRepeats(own: readonly Annotation[], context: LoaderContext): void {
  const files = new Map<string, string>();
  for (const { file, annotator, marks } of own.filter((annotation) => annotation.annotator)) {
    for (const task of new Set(marks.map((mark) => mark.task))) {
      const first = getOrInsert(files, `${idKey(annotator!)}\0${task}`, () => file);
      if (first !== file)
        context.warn(
          `${first} and ${file} are both by ${quoted(annotator!)}, and are read together as one person's labels.`,
        );
    }
  }
}

async function* readAnnotations(
  tool: AnnotationTool,
  path: string,
  context: LoaderContext,
): AsyncGenerator<LoadedRecord, void> {
  const root = (await isFolder(path)) ? path : dirname(path);
  const recordings = await RecordingIndex.open(root, { signal: context.signal, among: context.importing });
  const findVideo: FindVideo = (annotations) =>
    matchRecordings(annotations, recordings).map(({ recording, fileIndex = 0 }) => recording.files[fileIndex]!.path);
  const all: Annotation[] = [];
  for (const file of await filesOf(tool, path, context.signal)) {
    context.signal?.throwIfAborted();
    const found = (await tool.read(file, context, findVideo)).filter(
      ({ marks, timeline }) => marks.length > 0 || timeline,
    );
    if (found.length === 0 && file !== path) context.warn(`${file} holds no labels.`);
    for (const annotation of found) all.push(annotation);
  }
  const byRecording = new Map<IndexedRecording, (Annotation & { fileIndex?: number })[]>();
  for (const [i, { recording, fileIndex }] of matchRecordings(all, recordings).entries())
    append(byRecording, recording, { ...all[i]!, fileIndex });

  const vocabulary = new Vocabulary(context);
  const records: AnnotatedRecord[][] = [];
  for (const [found, annotations] of byRecording) {
    let clock = await RecordingClock.of(found, undefined, context);
    const end = clock.duration + SLACK.elapsed;
    const absent = annotations.some(({ marks }) => marks.some(({ to }) => to > end)) && recordings.giveUp(found);
    if (absent) clock = await RecordingClock.of(absent, undefined, context);
    const { recording } = clock;
    warnOfNamesakes(recording, annotations, context);
    warnOfRepeats(annotations, context);
    const [{ footage, imported }, name] = [recording, recordings.operationOf(recording)];
    const stated = imported ? undefined : annotations[0]!.operation;
    const operation =
      annotations[0]!.id ?? `${DEFAULT_SITE}/${stated ?? (name.startsWith("/") ? basename(name) : name)}`;
    const [patient, surgeon] = (["patient", "surgeon"] as const).map((role) => {
      const id = imported?.[role];
      return id ? `${DEFAULT_SITE}/${id}` : annotations.find((own) => own[role])?.[role];
    });
    const own = annotations.flatMap((annotation) => {
      const { file, annotator = pathWithin(root, file), fileIndex } = annotation;
      vocabulary.declare(annotation);
      if (annotation.timeline) {
        const offset = absent || fileIndex === undefined ? 0 : clock.files[fileIndex]!.offset;
        if (Number.isNaN(offset)) throw unmeasured({ file }, basename(recording.files[fileIndex!]!.path));
        const subject = { operation, patient, surgeon, footage };
        context.aside?.timeline(subject, shifted(annotation.timeline, offset), annotator);
      }
      return annotation.marks.flatMap((mark): AnnotatedRecord[] => {
        const { origin, watched, predicted } = mark;
        if (mark.to < mark.from)
          throw badData(origin, `A span runs back from ${mark.from} to ${mark.to} s.`, "Correct it.");
        const { task, labels, span: marked } = vocabulary.read(mark);
        const span = place(marked, origin, clock, absent ? undefined : fileIndex);
        const said = {
          labels: watched === false ? {} : { [task]: labels },
          ...(watched !== undefined && { watched: { [task]: watched } }),
          ...(predicted && { predicted }),
        };
        return span ? [{ operation, patient, surgeon, footage, span, ...said, annotator, origin }] : [];
      });
    });
    records.push(own.sort((a, b) => a.span!.from - b.span!.from));
  }
  const { multiLabel } = vocabulary;
  for (const [task, several] of multiLabel) context.declare(task, [], several);
  yield* byConsensus(records, context, multiLabel);
  for (const text of recordings.warnings("annotation")) context.warn(text);
}

/** The path is one of the tool's files, or a folder of them. Recordings are looked for there, and where the files say. */
export const annotationLoader = (tool: AnnotationTool): Loader => ({
  name: tool.name,
  licence: OWN_DATA,
  read: (path, context) => readAnnotations(tool, path, context),
});

/** The path in an address such as `file:///C:/My%20videos/a.mp4`. Nothing is ever fetched from one. */
export function pathOfAddress(address: string): string {
  if (!/^(file|https?|s3|gs|azure-blob):/i.test(address)) return address;
  const path = address.replace(/^[\w-]+:(\/\/[^/]*)?/, "");
  try {
    return decodeURIComponent(path);
  } catch {
    // ELAN leaves a percent sign as it is.
    return path;
  }
}
