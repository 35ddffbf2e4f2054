// The one operation that a question or a summary is about.
import { existsSync, statSync } from "node:fs";
import type { TaskOptions } from "@surgkit/base";
import { badData, hasCode, some } from "@surgkit/base/internal";
import { findLabelled, type Finding } from "@surgkit/datasets";
import type { TaskClasses } from "@surgkit/timeline/format";
import { intersect } from "@surgkit/timeline/format/internal";
import { identifyRecording, openRecording, readExclusions, type OpenOptions, type Recording } from "@surgkit/video";
import { checkStart, NothingAllowed } from "@surgkit/video/internal";
import type { NamedRecording } from "../indexing/find-recordings.js";
import { unreadColumnsOf } from "../operations/details.js";
import { withoutTime } from "../operations/excluded.js";
import { endOf, findKnown, type KnownOperation, type KnownOperations } from "../operations/known.js";
import { clock } from "./words.js";

export interface Subject {
  /** With no task where nothing is known of it. */
  operation: KnownOperation;
  /** The classes of the study's tasks. */
  tasks: Record<string, TaskClasses>;
  findings: Finding[];
  /** The columns of tables that are not read as labels. */
  unread: string[];
  /** All of it that may be shown, where it is at hand. */
  recording?: Recording;
  /** How that was opened. */
  opening: Pick<OpenOptions, "fps" | "prefix">;
  notices: string[];
}

/** A study's labels, timelines and codebooks, before any exclusion is applied. */
export type Knowledge = KnownOperations & { findings: Finding[] };

export interface SubjectSources {
  known: Knowledge;
  recordings(task: TaskOptions): Promise<NamedRecording[]>;
}

export type SubjectOptions = TaskOptions & Pick<OpenOptions, "from" | "exclude" | "fps" | "prefix">;

/** Labels are rounded to the second, and a container's length may be a frame or two off. */
const OVERRUN = 2;

function findRecording(recordings: readonly NamedRecording[], name: string): string | undefined {
  const operations = recordings.map((own) => ({
    operation: own.name,
    name: own.name,
    footage: { path: own.path, kind: "video" as const },
    labels: {},
  }));
  return findLabelled({ tasks: {}, operations, warnings: [] }, name)?.footage?.path;
}

/** Undefined where all of it is excluded. */
async function openIfAllowed(path: string, options: OpenOptions): Promise<Recording | undefined> {
  try {
    return await openRecording(path, options);
  } catch (error) {
    if (error instanceof NothingAllowed || hasCode(error, "EXCLUDED_FOOTAGE")) return undefined;
    throw error;
  }
}

const sharesFootage = (recording: Recording, ids: readonly string[]): boolean =>
  ids.some((id) => recording.sourceIds.includes(id));

/** A name alone does not make labels this recording's. */
async function checked(found: KnownOperation, recording: Recording, notices: string[]): Promise<KnownOperation> {
  const { footage, name } = found;
  if (footage && footage.path !== recording.path) {
    const { id } = await identifyRecording(footage.path, { prefix: footage.prefix });
    if (id !== recording.id) {
      notices.push(`The labels of ${name} are of ${footage.path}, which is other footage, so they are not used.`);
      return { ...found, tasks: {}, labels: {} };
    }
  }
  const tasks = Object.entries(found.tasks).filter(([task, { footage: madeFrom, predicted }]) => {
    const ids = madeFrom?.origins.map(({ id }) => id) ?? [];
    if (predicted.length === 0 || ids.length === 0 || sharesFootage(recording, ids)) return true;
    notices.push(`The ${task} timeline of ${name} was predicted from other footage, so it is not used.`);
    return false;
  });
  return { ...found, tasks: Object.fromEntries(tasks) };
}

/** Finds an operation by its name or its recording's path, and applies the exclusions that hold now. */
export async function findSubject(
  sources: SubjectSources,
  nameOrPath: string,
  options: SubjectOptions = {},
): Promise<Subject> {
  const task = { signal: options.signal, onProgress: options.onProgress };
  const { known } = sources;
  let found = findKnown(known, nameOrPath);
  const isPath =
    existsSync(nameOrPath) && (!found?.footage || /[\\/]/.test(nameOrPath) || statSync(nameOrPath).isFile());
  let path = isPath ? nameOrPath : found?.footage?.path;
  path ??= findRecording(await sources.recordings(task), nameOrPath);
  found ??= path === undefined ? undefined : findKnown(known, path);
  if (!found && path === undefined && known.operations.length > 0) {
    const names = some(known.operations.map(({ name }) => name));
    throw badData({ file: nameOrPath }, "It is no recording, and no operation of the labels.", `They have ${names}.`);
  }

  const notices: string[] = [];
  const own = found?.footage?.kind === "frames" ? found.footage : undefined;
  const opening = { fps: options.fps ?? own?.fps, prefix: options.prefix ?? own?.prefix };
  const blank = { operation: nameOrPath, name: nameOrPath, labels: {}, tasks: {}, excluded: [], details: {} };
  let operation: KnownOperation = { ...(found ?? blank) };
  // Without labels, whatever keeps the recording from opening is the error to give.
  const open = found ? openIfAllowed : openRecording;
  let recording = found && path === undefined ? undefined : await open(path ?? nameOrPath, { ...opening, ...task });
  if (recording) {
    notices.push(...recording.notices);
    if (found) operation = await checked(operation, recording, notices);
    else if (known.operations.length > 0) notices.push(`The labels and timelines say nothing of ${nameOrPath}.`);
    operation = withoutTime(operation, (await readExclusions(recording)).hidden);
    const end = endOf(operation) ?? 0;
    if (end <= recording.duration + OVERRUN) {
      checkStart(recording, options.from ?? 0);
      operation.duration = recording.duration;
    } else {
      const lengths = `run to ${clock(end)}, but ${recording.path} ends at ${clock(recording.duration)}`;
      notices.push(`The labels of ${operation.name} ${lengths}. They are not on its clock, so it is not looked at.`);
      recording = undefined;
    }
  } else if (path !== undefined) operation = withoutTime(operation, [{ from: 0, to: Infinity }]);
  operation = withoutTime(operation, intersect(options.exclude ?? [], [{ from: 0, to: endOf(operation) ?? Infinity }]));
  const unread = unreadColumnsOf(operation, known.warnings);
  return { operation, tasks: known.tasks, findings: known.findings, unread, recording, opening, notices };
}
