import { basename, resolve } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { distinct, formatDuration, invalidArgument } from "@surgkit/base/internal";
import type { Engine, FloatType } from "@surgkit/core";
import { SeenOperations, type SeenOptions } from "@surgkit/core/training";
import type { Track } from "@surgkit/features";
import type { Labels, TaskClasses } from "../format/labels.js";
import { predictedIn, segmentsOf } from "../format/segments.js";
import { secondsIn, unite } from "../format/spans.js";
import { STAMP, type Timeline, type Validation } from "../format/timeline.js";
import { exampleOf, labelsByStep } from "../learn/examples.js";
import { validate } from "../learn/validation.js";
import { checkTrack, spanOf, withoutSteps } from "../track.js";
import { calibrate } from "./calibration.js";
import { applyDecoding } from "./decoding.js";
import { scoreSteps } from "./network.js";
import { findUnknown } from "./novelty.js";
import { readModel, writeModel, type ModelRecord, type TaskModel } from "./record.js";

/** The encoder whose features a model takes. */
export interface EncoderRecord {
  id: string;
  /** What to load it by, and in which type. */
  name?: string;
  dtype?: FloatType;
}

/** One recording's track, with what people have said of it. */
export interface LabelledTrack {
  /** Its id in its dataset. */
  operation: string;
  /** Operations of one patient are held out together. */
  patient?: string;
  track: Track;
  labels: Labels;
}

/** What a model has learnt of one task. */
export interface LearntTask extends TaskClasses {
  task: string;
  /** A linear head for each step, or a temporal network. */
  method: "head" | "network";
  /** Whether that is then decoded by the order and lengths of the classes. */
  decoded: boolean;
  /** By cross-validation over the training operations. */
  validation: Validation;
}

export interface PredictOptions extends TaskOptions, Pick<SeenOptions, "key"> {
  /** The name that its timelines carry. */
  operation: string;
  /** The name of its file, with only the folders that tell it from others. */
  recording?: string;
}

const rounded = (probability: number): number => Number(probability.toPrecision(5));

/** Turns a track into a timeline for each of its tasks. It holds no tensors, and needs no disposal. */
export class TimelineModel {
  /** @internal */
  constructor(
    private readonly record: ModelRecord,
    private readonly engine: Engine,
    private name?: string,
  ) {}

  /** Undefined for a model of features that were made elsewhere. */
  get encoder(): EncoderRecord | undefined {
    return this.record.encoder;
  }

  /** Seconds between the steps of its tracks. */
  get every(): number {
    return this.record.every;
  }

  /** Whether it decides each step by earlier ones alone. */
  get causal(): boolean {
    return this.record.causal;
  }

  get tasks(): LearntTask[] {
    return this.record.tasks.map(({ task, classes, multiLabel, layers, decoding, validation }) => {
      return { task, classes, multiLabel, method: layers === 0 ? "head" : "network", decoded: !!decoding, validation };
    });
  }

  /** Writes a folder, and replaces a model that is there. It holds no name of an operation. */
  async save(folder: string): Promise<void> {
    await writeModel(folder, this.record, this.engine);
    this.name = basename(resolve(folder));
  }

  /** Footage that is unlike all it was trained on is `unknown`, and gets no class. */
  async predict(track: Track, options: PredictOptions): Promise<Timeline[]> {
    const { operation, recording, key } = options;
    const { known, isUnknown } = await this.#separate(track, operation, options);
    const seen = await (
      await SeenOperations.read(this.record)
    ).check([{ operation, sourceIds: track.sourceIds }], { key, allowSeen: true });
    const unknown = unite(isUnknown.flatMap((is, step) => (is ? spanOf(track, step) : [])));
    const amount = known.times.length === 0 ? "All" : formatDuration(secondsIn(unknown));
    const notices = [...seen.notices];
    if (unknown.length > 0)
      notices.push(`${amount} of this footage is unlike any that the model was trained on, and has no class.`);
    const timelines: Timeline[] = [];
    for (const own of this.record.tasks) {
      const { task, classes, multiLabel, layers, decoding, validation } = own;
      const probabilities = await this.#probabilities(own, known, options);
      const steps = Array.from(known.times, (_, step) => ({
        span: spanOf(known, step),
        scores: Object.fromEntries(
          classes.map((name, i) => [name, rounded(probabilities[step * classes.length + i]!)]),
        ),
      }));
      timelines.push({
        ...STAMP,
        operation,
        recording,
        model: this.name,
        footage: track.footage,
        task,
        classes,
        multiLabel,
        smoothing: {
          seconds: 0,
          lookedAhead: !this.causal && (layers > 0 || !!decoding || unknown.length > 0),
          decoded: !!decoding,
        },
        calibrated: true,
        validation,
        seen: seen.sides[0] === "trained",
        notices,
        unknown,
        segments: segmentsOf(steps, (step) => predictedIn(step, own)),
        steps,
      });
    }
    return timelines;
  }

  /** Scores each task on operations that it was not trained on, and refuses any that it was. Unknown footage counts as wrong. */
  async test(
    operations: readonly LabelledTrack[],
    options: TaskOptions & SeenOptions = {},
  ): Promise<Record<string, Validation>> {
    const footage = operations.map(({ operation, track }) => ({ operation, sourceIds: track.sourceIds }));
    await (await SeenOperations.read(this.record)).check(footage, options, "Test on");
    const separated = [];
    for (const own of operations)
      separated.push({ ...own, ...(await this.#separate(own.track, own.operation, options)) });
    const scores: [string, Validation][] = [];
    for (const own of this.record.tasks) {
      const labelled = separated.flatMap((one) => {
        const steps = labelsByStep(one.track, one.labels, own.task, own.multiLabel);
        return steps.some(Boolean) ? { ...one, steps } : [];
      });
      // A class that training never met is always missed.
      const classes = distinct([
        ...own.classes,
        ...labelled.flatMap(({ steps }) => steps.flatMap((names) => names ?? [])),
      ]);
      const [task, all]: [TaskClasses, Float32Array[]] = [{ classes, multiLabel: own.multiLabel }, []];
      for (const { known, isUnknown } of labelled) {
        const [scored, spread] = [
          await this.#probabilities(own, known, options),
          new Float32Array(isUnknown.length * classes.length),
        ];
        let next = 0;
        isUnknown.forEach(
          (is, step) => is || spread.set(scored.subarray(next, (next += own.classes.length)), step * classes.length),
        );
        all.push(spread);
      }
      const examples = labelled.map(({ track, steps }) => exampleOf(track, steps, task, 0));
      if (examples.length > 0) scores.push([own.task, validate(examples, all, task)]);
    }
    return Object.fromEntries(scores);
  }

  /** Refuses features that were not made as the training ones were. `encoder` is an id, or undefined for features made elsewhere. */
  checkEncoder(encoder: string | undefined): void {
    const own = this.record.encoder;
    if (own?.id === encoder) return;
    const [model, name] = [`The model ${this.name ? `${this.name} ` : ""}was trained on`, own?.name ?? own?.id];
    if (!own)
      throw invalidArgument(
        `${model} features that were made elsewhere. Give features that were made in the same way, with --features.`,
      );
    if (!encoder)
      throw invalidArgument(
        `${model} features of the encoder ${name!}, and cannot tell what made these. Give it the recordings.`,
      );
    throw invalidArgument(
      `${model} features of the encoder ${name!} (${own.id}), and these are of another (${encoder}). Use that encoder, or train again.`,
    );
  }

  async #separate(track: Track, operation: string, task: TaskOptions): Promise<{ known: Track; isUnknown: boolean[] }> {
    const { width, every, novelty, causal } = this.record;
    this.checkEncoder(track.encoder);
    checkTrack(track, operation, { width, every, whose: "the model's" });
    const isUnknown = await findUnknown(novelty, track, causal, { signal: task.signal, engine: this.engine });
    return { known: withoutSteps(track, isUnknown), isUnknown };
  }

  async #probabilities(own: TaskModel, track: Track, { signal }: TaskOptions): Promise<Float32Array> {
    const [network, { decoding, classes, multiLabel }] = [{ ...own, causal: this.causal }, own];
    const scores = await scoreSteps(network, track, { signal, engine: this.engine });
    const decoded = decoding ? applyDecoding(decoding, scores, track, network) : scores;
    return calibrate(decoded, { classes: classes.length, multiLabel }, own.calibration);
  }
}

/** Opens the folder that `save` wrote. */
export async function loadTimelineModel(folder: string, { engine }: { engine: Engine }): Promise<TimelineModel> {
  return new TimelineModel(await readModel(folder, engine), engine, basename(resolve(folder)));
}
