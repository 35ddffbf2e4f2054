// What pretraining and fine-tuning share once the weights are loaded.
import { join } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { scope, type Tensor } from "@surgkit/core";
import { checkFits, gather, readStoppedRun } from "@surgkit/core/internal";
import { train, type BatchPosition, type TrainingJob, type TrainingRun } from "@surgkit/core/training";
import type { Classes } from "../checkpoint/source.js";
import { writeModel } from "../checkpoint/write.js";
import type { Augmentation } from "../data/augment.js";
import { operationsOf, type VideoClip } from "../data/clip.js";
import { digestClips, identifyClips } from "../data/identify-clips.js";
import { Loader } from "../data/loader.js";
import type { ViewChoice, Views } from "../data/read-views.js";
import type { SkippedClip, UnreadableClips } from "../data/unreadable.js";
import { loadModel, type LoadedModel } from "../loaded-model.js";
import { wholeFingerprint } from "../model/fingerprint.js";
import { pixelsOf } from "../model/tubelets.js";
import { parameterGroups } from "./groups.js";
import type { RunSetup, RunOptions, RunPlan } from "./plan.js";
import type { ClipSample } from "./schedule.js";
import type { Settings } from "./settings.js";
import { openSkippedClips } from "./skipped.js";
import { digestInVersion1 } from "./version-1.js";

export interface FolderOptions<Chosen> extends RunOptions {
  /** Gets `checkpoints`, `model` and `report.html`. A run that is already there is resumed. */
  folder: string;
  /** Called once everything is checked, before the weights are loaded. */
  onPlan?: (plan: RunPlan<Chosen>) => void;
}

export interface RunResult<Chosen> extends RunPlan<Chosen> {
  /** The trained model's folder, and the step whose weights it has. */
  folder: string;
  step: number;
  report: string;
  curves: TrainingRun["curves"];
  skipped: SkippedClip[];
}

/** A sample, with its clip decoded and augmented. */
export type DecodedSample = ClipSample & { view: Uint8Array };

/** What one kind of training adds to the loop. */
export interface Objective<Sample, Chosen> extends Pick<TrainingJob<Sample[]>, "prepare" | "batch"> {
  /** Of at least one sample. It runs in a scope. */
  loss: (samples: Sample[], at: BatchPosition) => Tensor;
  /** Its scores include `loss`. */
  validate: (task: TaskOptions) => Promise<Record<string, number>>;
  classes?: Classes;
  task?: string;
  report: (result: RunResult<Chosen>, task: TaskOptions) => Promise<void>;
}

export class Trainer<Chosen extends Settings> implements AsyncDisposable {
  readonly loader: Loader;
  /** Those that arise during the run. */
  readonly notices: string[] = [];

  private constructor(
    private readonly options: FolderOptions<Chosen>,
    readonly setup: RunSetup<Chosen>,
    readonly unreadable: UnreadableClips,
    readonly model: LoadedModel,
  ) {
    this.loader = new Loader(options.workers);
  }

  static async open<Chosen extends Settings>(
    options: FolderOptions<Chosen>,
    setup: RunSetup<Chosen>,
  ): Promise<Trainer<Chosen>> {
    const { engine, folder, skipUnreadable = false, signal, onProgress } = options;
    const { plan, source, purpose } = setup;
    options.onPlan?.(plan);
    checkFits(engine, plan.forecast, plan.model, "Lower clipsAtOnce, or turn on checkpointing.");
    const unreadable = await openSkippedClips(folder, skipUnreadable, engine.rank);
    const model = await loadModel(source, purpose, { engine, seed: plan.settings.seed, signal, onProgress });
    return new Trainer(options, setup, unreadable, model);
  }

  /** Leaves out the clips that are skipped. */
  async decode(
    samples: readonly ClipSample[],
    augmentation: Augmentation,
    signal?: AbortSignal,
  ): Promise<DecodedSample[]> {
    const decoded = await Promise.all(
      samples.map(async (sample) => {
        const views = await this.#read(sample.clip, { augmentation, key: sample.keyFor("augmentation") }, signal);
        return views ? { ...sample, view: views[0]![0]! } : [];
      }),
    );
    if (decoded.flat().length === 0) this.unreadable.checkSomeRead(this.setup.schedule.clips);
    return decoded.flat();
  }

  pixelsIn(decoded: readonly DecodedSample[]): Tensor {
    const views = decoded.map(({ view }) => view);
    return pixelsOf(this.model.engine, views, this.model.network.config);
  }

  /** Undefined for a clip that is skipped. */
  #read(clip: VideoClip, choice: ViewChoice, signal?: AbortSignal): Promise<Views | undefined> {
    const { video, frameSeconds, padding } = clip;
    const request = { video, clip: { frameSeconds, padding }, viewConfig: this.model.viewConfig, ...choice };
    return this.unreadable.guard(clip, this.loader.read(request, signal));
  }

  /** Finds a clip of each stage that can be read. During the run a rank meets only its share, so it could not tell. */
  async #checkReadable(signal?: AbortSignal): Promise<void> {
    for (const { clips } of this.options.skipUnreadable ? this.setup.schedule.orders : []) {
      for (const clip of clips) if (await this.#read(clip, { views: { segments: 1, crops: 1 } }, signal)) break;
      this.unreadable.checkSomeRead(clips);
    }
  }

  async run<Sample>(objective: Objective<Sample, Chosen>): Promise<RunResult<Chosen>> {
    const { engine, network, source, fingerprint } = this.model;
    const { plan, schedule, validation } = this.setup;
    const { folder, allowSeen, signal, onProgress } = this.options;
    // The model is known by its weights, since its path may change, and may name a person.
    const { checkpointing, saveEverySeconds, keep, ...resultSettings } = { ...plan.settings, model: undefined };
    const { warmUp, floor, betas, clipNorm, batchSize } = plan.settings;
    const [checkpoints, task, clips] = [join(folder, "checkpoints"), { signal, onProgress }, schedule.clips];
    const resultOf = ({ curves }: TrainingRun, step: number): RunResult<Chosen> => ({
      ...plan,
      notices: [...plan.notices, ...this.notices, ...this.unreadable.notices],
      folder: join(folder, "model"),
      step,
      report: join(folder, "report.html"),
      curves,
      skipped: this.unreadable.skipped,
    });

    const every = Math.ceil((plan.settings.validation.everyEpochs * clips.length) / schedule.stages.length / batchSize);
    const settings = {
      ...resultSettings,
      model: wholeFingerprint(network, fingerprint()),
      classes: objective.classes,
      data: await digestClips([clips, validation], { engine, ...task }),
    };
    const run = await train<Sample[]>({
      engine,
      folder: checkpoints,
      settings,
      settingsInVersion1: async (saved) => ({
        ...settings,
        data: await digestInVersion1([clips, validation], saved, signal),
      }),
      groups: parameterGroups(network, plan.settings),
      stages: schedule.stages,
      optimizer: { warmUp, floor, betas, clipNorm: clipNorm ?? undefined },
      operations: plan.operations.trained,
      prepare: objective.prepare ?? (({ signal }) => this.#checkReadable(signal)),
      batch: objective.batch,
      prefetch: 1 + Math.ceil(this.loader.workers / schedule.clipsAtOnce),
      loss(samples, at) {
        if (samples.length === 0) return { loss: engine.zeros([]) };
        const loss = scope(() => objective.loss(samples, at));
        return { loss, metrics: { loss: loss.item() } };
      },
      validation:
        validation.length > 0
          ? { run: objective.validate, every, metric: "loss", operations: operationsOf(validation), allowSeen }
          : undefined,
      saveEvery: { seconds: saveEverySeconds },
      tf32: plan.settings.tf32,
      ...task,
    }).catch(async (error: unknown) => {
      // The curves are most wanted when a run has gone wrong.
      const saved = await readStoppedRun(error, { engine, folder: checkpoints, signal });
      if (saved) await objective.report(resultOf(saved, saved.step), task);
      throw error;
    });

    const best = keep === "best" ? run.best : undefined;
    this.unreadable.add(gather(engine, this.unreadable.skipped).flat());
    const result = resultOf(run, best?.step ?? run.step);
    if (engine.rank > 0) return result;
    // Embeddings are trained on long after their clips were read.
    await identifyClips([...clips, ...validation], task);
    const training = { ...resultSettings, checkpointing, engine: engine.name, dtype: engine.dtype, step: result.step };
    await writeModel(result.folder, {
      key: this.options.key,
      engine,
      network,
      classes: objective.classes,
      trained: best ? run.weights.best : run.weights.latest,
      record: { ...source.record, task: objective.task, training },
    });
    await objective.report(result, task);
    return result;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.model.network.dispose();
    await this.loader[Symbol.asyncDispose]();
  }
}
