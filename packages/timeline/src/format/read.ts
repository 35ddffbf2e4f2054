import { stat } from "node:fs/promises";
import { join, parse } from "node:path";
import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { badData, byCodeUnit, fileError, groupBy, inParallel, namesIn, some } from "@surgkit/base/internal";
import { withdrawalsOf } from "@surgkit/video/internal";
import { chooseCopy, hasPersonsWork } from "./copies.js";
import { READABLE, readCopies, type Copy } from "./forms/read-file.js";
import { labelsOf } from "./labels.js";
import { isPredicted } from "./segments.js";
import { spansOf } from "./spans.js";
import type { Timeline } from "./timeline.js";

export interface ReadTimelinesOptions extends TaskOptions {
  /** The `frameRate` of Label Studio's labelling config, for tasks that do not give it. */
  fps?: number;
  /** Takes the model's own copy of a timeline, where there is also one that a person has worked on. */
  predictions?: boolean;
  /** False lets steps that hold only scores be left out, which is several times quicker. `covered` then gives their time. */
  scores?: boolean;
  /** Told of the files in a folder that might have been timelines, and are not. */
  onWarning?: (text: string) => void;
  /** Told of each prediction whose footage has been excluded or masked since. That is then left out, where it would be refused. */
  onWithdrawn?: (text: string) => void;
}

export const MANIFEST = /\.surgkit\.json$/i;

export async function isFolder(path: string): Promise<boolean> {
  const found = await stat(path).catch((error: unknown) => {
    throw fileError(error, "read", path);
  });
  return found.isDirectory();
}

/** In order, without hidden files, a spreadsheet's lock files, and recordings' manifests. */
export async function filesIn(folder: string): Promise<string[]> {
  const names = (await namesIn(folder)).filter((name) => !/^(\.|~\$)/.test(name) && !MANIFEST.test(name));
  return names.sort(byCodeUnit).map((name) => join(folder, name));
}

async function copiesInFolder(
  folder: string,
  { fps, scores, signal, onProgress, onWarning }: ReadTimelinesOptions,
): Promise<Copy[]> {
  const all = await filesIn(folder);
  const files = all.filter((file) => READABLE.test(file));
  const found: (Copy[] | undefined)[] = files.map(() => undefined);
  let done = 0;
  // Without scores, waiting for the disk is much of the time.
  await inParallel(files.entries(), { jobs: scores === false ? 6 : 1, signal }, async ([i, file]) => {
    onProgress?.({ stage: "Reading timelines", done: done++, total: files.length, unit: "files" });
    found[i] = await readCopies(file, { fps, scores });
  });
  const copies = found.filter((own) => own !== undefined);
  const others = [...all.filter((file) => /\.(xlsx?|ods)$/i.test(file)), ...files.filter((_, i) => !found[i])];
  if (copies.length > 0 && others.length > 0)
    onWarning?.(`These files are not timelines, and are not read: ${some(others)}.`);
  const named = new Set(copies.flat().flatMap(({ place, nameless }) => (nameless ? [] : parse(place).name)));
  return copies
    .flat()
    .filter(({ timeline, place, nameless }) => !nameless || hasPersonsWork(timeline) || !named.has(parse(place).name));
}

/** What a person said outlasts an exclusion. What a model made of that footage does not. */
async function withoutWithdrawn(
  copies: readonly Copy[],
  { predictions, onWithdrawn }: ReadTimelinesOptions,
): Promise<Timeline[]> {
  const withdrawals = await withdrawalsOf(copies.map(({ timeline }) => timeline.footage ?? { origins: [] }));
  return copies.map(({ timeline, place }, i) => {
    if (!withdrawals[i]) return timeline;
    const problem = `${place} was made from footage that has since been ${withdrawals[i]}`;
    const remedy = "Predict or classify its recording again.";
    if (!onWithdrawn && (predictions || !hasPersonsWork(timeline)))
      throw new SurgkitError("EXCLUDED_FOOTAGE", `${problem}. ${remedy}`);
    if (!hasPersonsWork(timeline) || timeline.segments.some(isPredicted))
      onWithdrawn?.(`${problem}, so what it predicts is left out. ${remedy}`);
    const watched = timeline.multiLabel ? spansOf(labelsOf(timeline)) : undefined;
    return {
      ...timeline,
      watched,
      steps: [],
      ...(onWithdrawn && { covered: [] }),
      segments: timeline.segments.filter((segment) => !isPredicted(segment)),
    };
  });
}

/** As `readTimelines`, but undefined for a file or folder that holds none. */
export async function findTimelines(path: string, options: ReadTimelinesOptions = {}): Promise<Timeline[] | undefined> {
  const copies = (await isFolder(path)) ? await copiesInFolder(path, options) : await readCopies(path, options);
  if (!copies?.length) return undefined;
  const groups = groupBy(copies, ({ timeline }) => `${timeline.operation}\0${timeline.task}`);
  const chosen = [...groups.values()].map((own) => chooseCopy(own, options.predictions ?? false));
  return withoutWithdrawn(chosen, options);
}

/**
 * Reads a file of timelines, as JSON, CSV, WebVTT or Label Studio's tasks, or a folder of such files. Each operation and
 * task comes once: a person's copy is taken over a model's, and copies that disagree are refused. So is a prediction
 * whose footage has been excluded or masked since.
 */
export async function readTimelines(path: string, options: ReadTimelinesOptions = {}): Promise<Timeline[]> {
  const timelines = await findTimelines(path, options);
  if (timelines) return timelines;
  const forms =
    "Surgkit's JSON or WebVTT, Label Studio's JSON, or a CSV with the columns operation, task, from, to, label and source";
  throw badData({ file: path }, "It holds no timeline.", `Give ${forms}.`);
}
