import { badData, distinct, formatClock, invalidArgument, some } from "@surgkit/base/internal";
import { findLabelled, type LabelledOperation, type LabelSet, type Split } from "@surgkit/datasets";
import type { Track } from "@surgkit/features";
import {
  trainTimelineModel,
  type EncoderRecord,
  type LabelledTrack,
  type TrainedTimelineModel,
} from "@surgkit/timeline";
import type { TaskClasses } from "@surgkit/timeline/format";
import { findSources, trackOf, type TrackOptions, type TrackSource } from "./tracks.js";

export interface LearnOptions extends Omit<TrackOptions, "engine" | "encoder"> {
  /** What to learn. The default is every task of the labels. */
  tasks?: readonly string[];
  /** Its `train` and `val` sides are cross-validated together, and its `test` side is scored once. */
  split?: Split;
  /** In place of a split: the operations to score, and not to train on. */
  test?: readonly string[];
  /** Decides each second by earlier ones alone, as during an operation. */
  causal?: boolean;
  /** Seconds between steps. The default is 1. */
  every?: number;
  seed?: number;
  /** A key file besides the user's own, under which the model records what it has seen. */
  key?: string;
}

/** What a training will use. Making it opens no video and needs no weights. */
export interface LearningPlan {
  tasks: Record<string, TaskClasses>;
  operations: (LabelledOperation & { source: TrackSource; isTest: boolean })[];
  warnings: string[];
}

function chooseTasks({ tasks }: LabelSet, wanted: readonly string[] = Object.keys(tasks)): Record<string, TaskClasses> {
  const chosen = wanted.map((name): [string, TaskClasses] => {
    const task = Object.keys(tasks).find((own) =>
      [own, `${own}s`].some((form) => form.toLowerCase() === name.toLowerCase()),
    );
    if (task !== undefined) return [task, tasks[task]!];
    throw invalidArgument(`The labels have no task named ${name}. Choose from ${some(Object.keys(tasks))}.`);
  });
  return Object.fromEntries(chosen);
}

/** Undefined for an operation that a split leaves out. */
function sidesOf(
  labels: LabelSet,
  { split, test = [] }: LearnOptions,
): (own: LabelledOperation) => boolean | undefined {
  if (split && test.length > 0) throw invalidArgument("Give --split or --test, not both.");
  if (split) {
    return ({ operation, name }) => {
      const part = split.partOf(operation) ?? split.partOf(name);
      return part && part === "test";
    };
  }
  const held = test.map((name) => {
    const found = findLabelled(labels, name);
    if (found) return found.operation;
    throw invalidArgument(
      `No labelled operation is named ${name}. There are ${some(labels.operations.map((own) => own.name))}.`,
    );
  });
  return ({ operation }) => held.includes(operation);
}

/** Those that were given come before the labels' own. */
async function sourcesOf(labels: LabelSet, options: LearnOptions): Promise<Map<LabelledOperation, TrackSource>> {
  const sources = new Map<LabelledOperation, TrackSource>();
  for (const source of await findSources(options)) {
    const own = findLabelled(labels, source.path);
    const other = own && sources.get(own);
    if (other)
      throw invalidArgument(`${other.path} and ${source.path} could both be ${own.name}. Rename one, or leave it out.`);
    if (own) sources.set(own, { ...source, fps: own.footage?.kind === "frames" ? own.footage.fps : undefined });
  }
  if (options.features !== undefined) return sources;
  for (const own of labels.operations) {
    const { name, footage } = own;
    const isElsewhere = sources.has(own) && !footage?.path.endsWith(".json");
    // A dataset's manifest may join or mask the file that has its name.
    if (!footage || footage.kind === "image" || isElsewhere) continue;
    sources.set(own, {
      name,
      path: footage.path,
      ...(footage.kind === "frames" && { fps: footage.fps, prefix: footage.prefix }),
    });
  }
  return sources;
}

export async function planLearning(labels: LabelSet, options: LearnOptions = {}): Promise<LearningPlan> {
  const [tasks, isTest] = [chooseTasks(labels, options.tasks), sidesOf(labels, options)];
  const sources = await sourcesOf(labels, options);
  const labelled = labels.operations.filter((own) =>
    Object.keys(own.labels).some((task) => Object.hasOwn(tasks, task)),
  );
  const [listed, unlisted] = [
    labelled.filter((own) => isTest(own) !== undefined),
    labelled.filter((own) => isTest(own) === undefined),
  ];
  const names = (operations: readonly LabelledOperation[]): string => some(operations.map(({ name }) => name));
  if (listed.length === 0)
    throw invalidArgument(
      `The split lists none of the labelled operations (${names(labelled)}). Make it from these labels.`,
    );
  const missing = listed.filter((own) => !sources.has(own));
  const lack = options.features === undefined ? "No recording was found for" : `${options.features} has no features of`;
  const remedy =
    options.features === undefined
      ? "Give the folder that holds the recordings, or --features."
      : "Name each file as the labels name its operation.";
  const needed = missing.length === listed.length ? missing : missing.filter((own) => options.test && isTest(own));
  if (needed.length > 0) throw invalidArgument(`${lack} ${names(needed)}. ${remedy}`);
  const operations = listed.flatMap((own) =>
    sources.has(own) ? { ...own, source: sources.get(own)!, isTest: isTest(own)! } : [],
  );
  if (operations.every((own) => own.isTest))
    throw invalidArgument("Every labelled operation is held out for testing. Leave at least two to train on.");
  const warnings = [
    missing.length > 0 &&
      `${lack} ${missing.length} of the ${listed.length} labelled operations, which are left out: ${names(missing)}.`,
    unlisted.length > 0 && `The split does not list these operations, which are left out: ${names(unlisted)}.`,
  ];
  return { tasks, operations, warnings: warnings.filter((warning) => warning !== false) };
}

const labelledUntil = ({ labels }: Pick<LabelledTrack, "labels">): number =>
  Object.values(labels)
    .flat()
    .reduce(
      (latest, { span, labels: held }) => (held.length > 0 && span.to < Infinity ? Math.max(latest, span.to) : latest),
      0,
    );

/** Features that have a row for each frame, or for every few seconds, would be learnt against the wrong labels. */
function checkRowsAreSeconds(tracks: readonly LabelledTrack[], folder: string): void {
  const ratios = tracks.map((own) => own.track.ends.at(-1)! / labelledUntil(own)).filter(Number.isFinite);
  const [least, most] = [Math.min(...ratios), Math.max(...ratios)];
  const lengths = distinct(tracks.map(({ track }) => track.times.length));
  // Labels that stop early do not stop at the same share of operations of different lengths.
  if (!(most < 0.6 || (least > 4.5 && most < 1.02 * least && (lengths.length > 1 || least > 23)))) return;
  const ratio = Number(((least + most) / 2).toPrecision(2));
  const problem = `Its files have about ${ratio} rows for each second of their labels, and should have one.`;
  throw badData(
    { file: folder },
    problem,
    `Give the seconds between rows with --every, such as ${Number((1 / ratio).toPrecision(2))}, or 1 if the labels cover only part.`,
  );
}

/** Indexes what the store lacks, and trains. `encoderRecord` says how the model's user can load the same encoder. */
export async function learnTimelines(
  plan: LearningPlan,
  options: LearnOptions & TrackOptions & { encoderRecord?: Omit<EncoderRecord, "id"> },
): Promise<TrainedTimelineModel & { notices: string[] }> {
  const [all, notices]: [(LearningPlan["operations"][number] & { track: Track })[], string[]] = [[], []];
  for (const [i, own] of plan.operations.entries()) {
    const made = await trackOf(own.source, `${i + 1} of ${plan.operations.length}`, options);
    all.push({ ...own, track: made.track });
    notices.push(...made.notices);
  }
  if (options.features !== undefined && options.every === undefined) checkRowsAreSeconds(all, options.features);
  const overrunning = all.filter((own) => labelledUntil(own) > 1.1 * own.track.ends.at(-1)! + 5);
  const overruns = overrunning.map(
    (own) => `${own.name} (${formatClock(labelledUntil(own))}, against ${formatClock(own.track.ends.at(-1)!)})`,
  );
  const [train, test] = [all.filter(({ isTest }) => !isTest), all.filter(({ isTest }) => isTest)];
  const trained = await trainTimelineModel(train, {
    ...options,
    tasks: plan.tasks,
    test,
    encoder: options.encoderRecord,
  });
  const warnings =
    overruns.length > 0
      ? [`Labels run past the end of the footage in ${some(overruns)}. Check that they are its own.`]
      : [];
  return { ...trained, warnings: [...warnings, ...trained.warnings], notices: distinct(notices) };
}
