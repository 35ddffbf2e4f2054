import { SurgkitError, type TaskOptions } from "@surgkit/base";
import { byCodeUnit, checkInteger, distinct, invalidArgument, some } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import { SeenOperations, type SeenOptions } from "@surgkit/core/training";
import type { TaskClasses } from "../format/labels.js";
import type { Validation } from "../format/timeline.js";
import { TimelineModel, type EncoderRecord, type LabelledTrack } from "../model/model.js";
import type { TaskModel } from "../model/record.js";
import type { Compute } from "../model/weights.js";
import { checkTrack } from "../track.js";
import { exampleOf, labelsByStep, type Example } from "./examples.js";
import { fitNovelty } from "./fit-novelty.js";
import { assignFolds, tiesOf } from "./folds.js";
import { trainTask, type TaskJob } from "./select.js";

export interface TrainTimelineOptions extends TaskOptions, Pick<SeenOptions, "key"> {
  engine: Engine;
  /** What to learn. One that the labels cannot teach is left out with a warning, unless that leaves none. */
  tasks: Record<string, TaskClasses>;
  /** Decides each step by earlier ones alone, as during an operation. */
  causal?: boolean;
  /** Operations to score the finished model on. They decide nothing. */
  test?: readonly LabelledTrack[];
  /** How to load the encoder that made the tracks, for the model to record. */
  encoder?: Omit<EncoderRecord, "id">;
  /** The default is 0. */
  seed?: number;
}

export interface TrainedTimelineModel {
  model: TimelineModel;
  /** By task, where there were operations to test on. */
  test?: Record<string, Validation>;
  warnings: string[];
}

const ENOUGH_OPERATIONS = 10;

interface Plan {
  job: Omit<TaskJob, "causal" | "seed">;
  examples: Example[];
  recordings: LabelledTrack[];
  warnings: string[];
}

/** Or why it cannot be learnt. */
function planTask(all: readonly LabelledTrack[], task: string, given: TaskClasses, seed: number): Plan | string {
  const { multiLabel } = given;
  const labelled = all
    .map((recording) => ({ recording, steps: labelsByStep(recording.track, recording.labels, task, multiLabel) }))
    .filter(({ steps }) => steps.some(Boolean));
  const recordings = labelled.map(({ recording }) => recording);
  const { folds, foldOf } = assignFolds(recordings, seed);
  if (folds < 2) {
    const count = folds === 0 ? "no footage" : "only one operation or patient";
    return `The labels of ${task} cover ${count}. Label at least two, so that the model can be checked on one that it has not seen.`;
  }
  const foldsOf = new Map<string, Set<number>>();
  for (const [i, { steps }] of labelled.entries())
    for (const label of new Set(steps.flatMap((own) => own ?? [])))
      foldsOf.set(label, (foldsOf.get(label) ?? new Set()).add(foldOf[i]!));
  const classes = distinct([...given.classes, ...foldsOf.keys()]).filter((name) => foldsOf.has(name));
  const varies = labelled.some(({ steps }) => steps.some((own) => own && own.length < classes.length));
  if (!varies)
    return `The labels of ${task} say the same of every second, so there is nothing to tell apart. Label another class too.`;
  const [absent, rare] = [
    given.classes.filter((name) => !foldsOf.has(name)),
    classes.filter((name) => foldsOf.get(name)!.size < 2),
  ];
  const warnings = [
    recordings.length < ENOUGH_OPERATIONS &&
      `The validated accuracy of ${task} rests on only ${recordings.length} operations, so a new one may do much worse.`,
    absent.length > 0 &&
      `No training footage has these classes of ${task}, so they are never predicted: ${some(absent)}.`,
    rare.length > 0 &&
      `These classes of ${task} are in too few operations to be validated, and count as missed: ${some(rare)}.`,
  ].filter((warning) => warning !== false);
  const job = { task, classes, multiLabel, folds };
  const examples = labelled.map(({ recording, steps }, i) => exampleOf(recording.track, steps, job, foldOf[i]!));
  return { job, examples, recordings, warnings };
}

function checkApart(train: readonly LabelledTrack[], test: readonly LabelledTrack[]): void {
  const owners = new Map(train.flatMap((own) => tiesOf(own).map((tie) => [tie, own.operation])));
  for (const own of test) {
    const other = tiesOf(own)
      .map((tie) => owners.get(tie))
      .find(Boolean);
    if (other === undefined) continue;
    const problem = `${own.operation} would be tested on and ${other} trained on, but they have the same patient or footage`;
    throw new SurgkitError("DATA_LEAK", `${problem}. Put them on one side.`);
  }
}

/** Each recording once, by a task that labels it. Phases come first, since they say most about how footage looks. */
function familiarFootage(
  plans: readonly Plan[],
  seed: number,
): { recordings: LabelledTrack[]; examples: Example[]; folds: number } {
  const byRecording = new Map<LabelledTrack, Example>();
  for (const { recordings, examples } of plans.toSorted(
    (a, b) => Number(a.job.multiLabel) - Number(b.job.multiLabel),
  )) {
    for (const [i, recording] of recordings.entries()) {
      const [first = examples[i]!, { labelled }] = [byRecording.get(recording), examples[i]!];
      byRecording.set(recording, {
        ...first,
        labelled: distinct([...first.labelled, ...labelled]).sort((a, b) => a - b),
      });
    }
  }
  const recordings = [...byRecording.keys()];
  const { folds, foldOf } = assignFolds(recordings, seed);
  return {
    recordings,
    folds,
    examples: [...byRecording.values()].map((example, i) => ({ ...example, fold: foldOf[i]! })),
  };
}

/**
 * Learns timelines from labelled tracks. For each task, cross-validation over the operations chooses between a linear
 * head and a temporal network, and whether to decode by the order of the classes. It also calibrates the probabilities
 * and gives the model's validated accuracy.
 */
export async function trainTimelineModel(
  operations: readonly LabelledTrack[],
  options: TrainTimelineOptions,
): Promise<TrainedTimelineModel> {
  const { engine, causal = false, test = [], seed = 0, key, signal, onProgress } = options;
  checkInteger("seed", seed, 0, 2 ** 32 - 1);
  const all = operations.toSorted((a, b) => byCodeUnit(a.operation, b.operation));
  if (!all[0]) throw invalidArgument("There is no operation to train on.");
  const { encoder: id, width, every } = all[0].track;
  for (const { track, operation } of [...all, ...test]) {
    if (track.encoder !== id)
      throw invalidArgument(
        `The tracks of ${all[0].operation} and ${operation} are of different encoders. Make them with one.`,
      );
    checkTrack(track, operation, { width, every, whose: `those of ${all[0].operation}` });
  }
  checkApart(all, test);
  const planned = Object.entries(options.tasks).map(([task, classes]) => planTask(all, task, classes, seed));
  const [plans, reasons] = [
    planned.filter((plan) => typeof plan !== "string"),
    planned.filter((plan) => typeof plan === "string"),
  ];
  if (plans.length === 0) throw new SurgkitError("BAD_DATA", reasons.join(" ") || "The labels have no task to learn.");

  const familiar = familiarFootage(plans, seed);
  const trained = familiar.recordings.map(({ operation, track }) => ({ operation, sourceIds: track.sourceIds }));
  const seen = await SeenOperations.nothing().with({ trained }).toRecord({ key });
  const [compute, tasks]: [Compute, TaskModel[]] = [{ engine, signal, onProgress }, []];
  for (const { job, examples } of plans) tasks.push(await trainTask(examples, { ...job, causal, seed }, compute));
  const novelty = await fitNovelty(familiar.examples, familiar.folds, compute);
  const encoder = id === undefined ? undefined : { ...options.encoder, id };
  const model = new TimelineModel({ encoder, width, every, causal, tasks, novelty, ...seen }, engine);
  return {
    model,
    // They are known to be apart, by more than the names that the model compares.
    test: test.length > 0 ? await model.test(test, { signal, key, allowSeen: true }) : undefined,
    warnings: [
      ...reasons.map((reason) => `${reason} That task is left out.`),
      ...plans.flatMap(({ warnings }) => warnings),
    ],
  };
}
