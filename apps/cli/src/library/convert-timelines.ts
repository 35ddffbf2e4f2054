import { existsSync } from "node:fs";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { distinct, groupBy, idKey, invalidArgument, some } from "@surgkit/base/internal";
import { findLabelledFor, readLabels, type Dataset } from "@surgkit/datasets";
import { readPredictedTimelines, type PredictedTimelineOptions } from "@surgkit/eval";
import { confirmTimeline, fileNameOf, findTimelines, readTimelines, writeTimeline } from "@surgkit/timeline/format";
import type { LabelStudioOptions, Timeline, TimelineForm, WriteTimelineOptions } from "@surgkit/timeline/format";

export interface ConvertTimelinesOptions extends Omit<PredictedTimelineOptions, "labels">, LabelStudioOptions {
  to: TimelineForm;
  /** The folder that gets a file for each operation. */
  out: string;
  /** The truth, which a page draws beside the prediction. */
  labels?: readonly Dataset[];
  /** Writes over files that differ. What a person labelled or confirmed in one is never written over. */
  replace?: boolean;
}

export interface ConfirmTimelinesOptions extends Pick<PredictedTimelineOptions, "fps" | "signal" | "onWarning"> {
  /** The folder that gets `OPERATION.json`, and can then be given as labels. */
  out: string;
  /** Needed where the file has several. */
  operation?: string;
  /** The default is every task. */
  task?: string;
  /** The span that was checked. The default is all of it. */
  from?: number;
  to?: number;
}

/** One operation's timelines, and the file that now holds them. */
export interface WrittenTimelines {
  operation: string;
  path: string;
  timelines: Timeline[];
}

/** A person may have corrected the file without confirming anything yet. */
async function refuseChanged({ path, timelines }: WrittenTimelines, options: WriteTimelineOptions): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), "surgkit-"));
  try {
    await writeTimeline(join(folder, basename(path)), timelines, options);
    if ((await readFile(path)).equals(await readFile(join(folder, basename(path))))) return;
    throw invalidArgument(
      `${path} exists, and differs from what would be written. Choose another folder, or give --replace.`,
    );
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Writes timelines, or any model's predictions over time, in another form: a file for each operation, with all its tasks. */
export async function convertTimelines(path: string, options: ConvertTimelinesOptions): Promise<WrittenTimelines[]> {
  const { to, out, task, fps, videoUrl, signal, onProgress, onWarning } = options;
  const labels = options.labels && (await readLabels(options.labels, { signal, onProgress }));
  for (const warning of labels?.warnings ?? []) onWarning?.(warning);
  // Beside the truth, a page shows the model's own copy, under the labels' names for its tasks and classes.
  const own = labels && to === "html" ? undefined : await findTimelines(path, options);
  const all =
    own?.filter((one) => one.task === (task ?? one.task)) ??
    (await readPredictedTimelines(path, { ...options, labels }));
  if (all.length === 0) throw invalidArgument(`${path} has no timeline of ${task!}. Check --task.`);
  const files = [...groupBy(all, ({ operation }) => operation)].map(([operation, timelines]) => ({
    operation,
    path: join(out, fileNameOf(operation, to)),
    timelines,
  }));
  for (const [first, second] of groupBy(files, (file) => file.path.toLowerCase()).values())
    if (second)
      throw invalidArgument(
        `${first!.operation} and ${second.operation} would both be written to ${second.path}. Convert them apart.`,
      );
  // The rate of another model's frames has nothing to do with Label Studio's.
  const writing = { fps: own && fps, videoUrl };
  if (to !== "html" && !options.replace)
    for (const file of files) if (existsSync(file.path)) await refuseChanged(file, writing);

  const unlabelled: string[] = [];
  for (const [done, { operation, path, timelines }] of files.entries()) {
    signal?.throwIfAborted();
    onProgress?.({ stage: "Writing timelines", done, total: files.length, unit: "files" });
    const truth = labels && (await findLabelledFor(labels, timelines[0]!))?.labels;
    if (labels && !timelines.some((one) => truth?.[one.task])) unlabelled.push(operation);
    await writeTimeline(path, timelines, { ...writing, labels: truth });
  }
  if (unlabelled.length > 0) onWarning?.(`The labels have nothing to set beside ${some(unlabelled)}.`);
  return files;
}

/** Records that a person has checked one operation's timeline, which makes what it predicts the truth. */
export async function confirmTimelines(path: string, options: ConfirmTimelinesOptions): Promise<WrittenTimelines> {
  const { out, task, from = 0, to = Infinity } = options;
  if (!(to > from)) throw invalidArgument(`The span from ${from} s to ${to} s does not end after it starts.`);
  const all = await readTimelines(path, options);
  const own = all.filter((one) => idKey(one.operation) === idKey(options.operation ?? one.operation));
  const names = (timelines: Timeline[]): string[] => distinct(timelines.map((one) => one.operation));
  if (names(own).length !== 1)
    throw invalidArgument(
      `${path} has the timelines of ${some(names(all))}. Name the one that was checked with --operation.`,
    );
  const { operation } = own[0]!;
  if (task !== undefined && !own.some((one) => one.task === task))
    throw invalidArgument(`${operation} has no timeline of ${task}. It has ${some(own.map((one) => one.task))}.`);

  const file = join(out, fileNameOf(operation, "json"));
  const timelines = own.map((one) => (one.task === (task ?? one.task) ? confirmTimeline(one, { from, to }) : one));
  const hasSteps = (some: readonly Timeline[] = []): boolean => some.some(({ steps }) => steps.length > 0);
  if (!hasSteps(timelines) && existsSync(file) && hasSteps(await findTimelines(file)))
    throw invalidArgument(
      `${file} holds the model's probabilities, which would be lost. Give --out a folder of its own.`,
    );
  await writeTimeline(file, timelines);
  return { operation, path: file, timelines };
}
