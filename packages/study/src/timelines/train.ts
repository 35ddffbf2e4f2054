import { distinct, formatClock, invalidArgument, some } from "@surgkit/base/internal";
import { findLabelled, type LabelledOperation, type LabelSet, type Split } from "@surgkit/datasets";
import type { Track } from "@surgkit/features";
import { trainTimelineModel, type EncoderRecord, type TrainedTimelineModel } from "@surgkit/timeline";
import type { TaskClasses } from "@surgkit/timeline/format";
import type { Provenance } from "@surgkit/video";
import { NothingAllowed } from "@surgkit/video/internal";
import { checkPace, labelledUntil } from "./pace.js";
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

export interface LearntTimelines extends TrainedTimelineModel {
  notices: string[];
  /** What it learnt from. Weights cannot forget, so train again once `whyWithdrawn` objects to this. */
  footage: Provenance;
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

/** Those that were given, or else the labels' own. */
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
    // A dataset's manifest may join or mask the file that has its name.
    const isWanted = !options.recordings?.length || (sources.has(own) && footage?.path.endsWith(".json"));
    if (!footage || footage.kind === "image" || !isWanted) continue;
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
  const given = some(options.recordings ?? []);
  const [lack, remedy] =
    options.features !== undefined
      ? [`${options.features} has no features of`, "Name each file as the labels name its operation."]
      : given
        ? [
            `No recording in ${given} is that of`,
            "Name each as its recording is named, or keep the labels beside the recordings, where part of a name will do.",
          ]
        : ["No recording was found for", "Give the folder that holds the recordings, or --features."];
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

/** Indexes what the store lacks, and trains. `encoderRecord` says how the model's user can load the same encoder. */
export async function learnTimelines(
  plan: LearningPlan,
  options: LearnOptions & TrackOptions & { encoderRecord?: Omit<EncoderRecord, "id"> },
): Promise<LearntTimelines> {
  const [all, notices]: [(LearningPlan["operations"][number] & { track: Track })[], string[]] = [[], []];
  for (const [i, own] of plan.operations.entries()) {
    try {
      const made = await trackOf(own.source, `${i + 1} of ${plan.operations.length}`, options);
      all.push({ ...own, track: made.track });
      notices.push(...made.notices);
    } catch (error) {
      if (!(error instanceof NothingAllowed)) throw error;
      notices.push(`${own.name} is excluded throughout, so it is left out.`);
    }
  }
  const doubts = options.features !== undefined && options.every === undefined ? checkPace(all, options.features) : [];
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
  const footage = { origins: train.flatMap(({ track }) => track.footage?.origins ?? []) };
  return { ...trained, warnings: [...doubts, ...warnings, ...trained.warnings], notices: distinct(notices), footage };
}
