import { setImmediate as nextTurn } from "node:timers/promises";
import { SurgkitError } from "@surgkit/base";
import { hasCode, invalidArgument, mean } from "@surgkit/base/internal";
import type { Engine } from "../engine.js";
import { disposeBatch, prefetched } from "../prefetch.js";
import { scope } from "../scope.js";
import { Accumulator } from "./accumulator.js";
import type { AdamW } from "./adamw.js";
import type { BatchPosition, StepPoint, TrainingJob, Validation } from "./job.js";
import { peakRate, planSteps, type PlannedStep } from "./schedule.js";
import { gather } from "./ranks.js";
import { save, type RunRecord } from "./run-folder.js";

const SAVE_EVERY_SECONDS = 300;
/** The time left and the loss that progress shows are means over this many steps. */
const RECENT_STEPS = 20;

const secondsSince = (start: number): number => (performance.now() - start) / 1000;

/** A kernel that checks its inputs, as TEMP's do, refuses a NaN before it can reach the loss. It means the same. */
function nanIfRefused(error: unknown): number {
  if (hasCode(error, "INVALID_ARGUMENT") && /holds? NaN/.test(error.message)) return NaN;
  throw error;
}

/** Ranks take a step's batches in turn. The step is the same however many there are, so a run resumes on any number. */
const ownBatches = ({ batches }: PlannedStep, { rank, ranks }: Engine): BatchPosition[] =>
  batches.filter(({ sample }) => sample % ranks === rank);

/** Takes a run from its record's step to its end. */
export class Trainer<Batch> {
  #saved: { step: number; at: number };

  constructor(
    private readonly job: TrainingJob<Batch>,
    private readonly record: RunRecord,
    private readonly optimizer: AdamW,
  ) {
    this.#saved = { step: record.step, at: performance.now() };
  }

  async run(): Promise<void> {
    const { job, record } = this;
    const { stages, signal } = job;
    const from = record.step;
    const steps = (): Iterable<PlannedStep> => planSteps(stages, job.optimizer ?? {}, from);
    await this.#finishSavedStep();
    const positions = (function* () {
      for (const planned of steps()) yield* ownBatches(planned, job.engine);
    })();
    const batches = prefetched(positions, (at, signal) => job.batch(at, { signal }), job.prefetch ?? 1, signal);
    try {
      for (const planned of steps()) {
        this.#showProgress(planned);
        const point = await this.#step(planned, batches);
        record.curves.steps.push(point);
        record.step++;
        if (this.#validates(planned)) await this.#validateAndSave(job.validation!);
        else if (planned.endsStage || this.#saveIsDue()) await this.#save();
        job.onStep?.(point);
      }
    } catch (error) {
      // The weights only move at a step's very end, so these are still those of the last whole step.
      if (signal?.aborted && record.step > this.#saved.step) await this.#save();
      throw error;
    } finally {
      await batches.return();
    }
  }

  #validates({ step, endsStage }: PlannedStep): boolean {
    const { validation } = this.job;
    return !!validation && (endsStage || (step + 1) % (validation.every ?? Infinity) === 0);
  }

  /** Repeats a validation that was interrupted. Without it, the run might keep a different best checkpoint. */
  async #finishSavedStep(): Promise<void> {
    const { job, record } = this;
    if (record.step === 0 || record.curves.validation.at(-1)?.step === record.step) return;
    const [saved] = planSteps(job.stages, job.optimizer ?? {}, record.step - 1);
    if (this.#validates(saved!)) await this.#validateAndSave(job.validation!);
  }

  async #step(planned: PlannedStep, batches: AsyncIterator<Batch, void>): Promise<StepPoint> {
    const { job, optimizer } = this;
    const { step, stage, rate } = planned;
    const started = performance.now();
    const trained = job.groups.flatMap((group) => {
      const peak = peakRate(group, job.stages[stage]!);
      return peak > 0 ? group.parameters.map(([name, parameter]) => ({ name, parameter, peak, group })) : [];
    });
    using sum = new Accumulator(
      trained.map(({ parameter }) => parameter),
      planned.batches.length,
    );
    let waited = 0;
    for (const at of ownBatches(planned, job.engine)) {
      job.signal?.throwIfAborted();
      const requested = performance.now();
      const batch = (await batches.next()).value as Batch;
      waited += secondsSince(requested);
      try {
        // Lets the next batch start loading, and a signal arrive.
        await nextTurn();
        sum.add(() => job.loss(batch, at));
      } catch (error) {
        sum.loss = nanIfRefused(error);
      } finally {
        disposeBatch(batch);
      }
      if (!Number.isFinite(sum.loss)) break;
    }
    if (job.engine.backend.ranks) sum.combine(job.engine);
    this.#requireFinite("loss", sum.loss, step + 1);
    const gradientNorm = sum.norm();
    this.#requireFinite("gradient", gradientNorm, step + 1);

    if (planned.schedule.done === 0) optimizer.forgetMoments();
    const clip = (job.optimizer?.clipNorm ?? Infinity) / (gradientNorm + 1e-6);
    trained.forEach(({ name, peak, group }, i) => {
      using gradient = sum.gradients[i]!;
      scope(() =>
        optimizer.update(name, clip < 1 ? gradient.mul(clip) : gradient, peak * rate, group.weightDecay ?? 0),
      );
    });
    const { loss, metrics } = sum;
    return { step: step + 1, stage, loss, metrics, gradientNorm, rate, seconds: secondsSince(started), waited };
  }

  async #validateAndSave({ run, metric, higherIsBetter }: Validation): Promise<void> {
    const { job, record } = this;
    const { step, best } = record;
    const task = { signal: job.signal, onProgress: job.onProgress };
    const own =
      job.engine.rank === 0 ? await run(task).catch((error: unknown) => ({ [metric]: nanIfRefused(error) })) : {};
    const metrics: Record<string, number> = { ...gather(job.engine, own)[0] };
    const value = metrics[metric];
    if (value === undefined) throw invalidArgument(`train: the validation gave no ${metric}.`);
    this.#requireFinite(`validation's ${metric}`, value, step);
    record.curves.validation.push({ step, metrics });
    if (!best || (higherIsBetter ? value > best.value : value < best.value)) record.best = { step, metric, value };
    await this.#save();
  }

  #requireFinite(what: string, value: number, step: number): void {
    if (Number.isFinite(value)) return;
    const suspect = this.#saved.step === this.record.step ? ", though its weights are those that gave this" : "";
    const kept =
      this.#saved.step > 0
        ? `The checkpoint of step ${this.#saved.step} is kept in ${this.job.folder}${suspect}.`
        : "No checkpoint had been saved.";
    const remedy =
      "Check that step's data, or train into another folder with a lower learning rate or clipped gradients.";
    throw new SurgkitError("TRAINING_DIVERGED", `The ${what} became ${value} at step ${step}. ${kept} ${remedy}`);
  }

  #saveIsDue(): boolean {
    const { steps = Infinity, seconds = SAVE_EVERY_SECONDS } = this.job.saveEvery ?? {};
    return this.record.step % steps === 0 || secondsSince(this.#saved.at) >= seconds;
  }

  async #save(): Promise<void> {
    if (this.job.engine.rank === 0) await save(this.job.folder, this.record, this.optimizer);
    this.#saved = { step: this.record.step, at: performance.now() };
  }

  /** Counts up to the next restart, since the steps after one may take a very different time. */
  #showProgress({ stage, schedule }: PlannedStep): void {
    const { curves } = this.record;
    const recent = curves.steps.slice(-RECENT_STEPS).filter((point) => point.stage === stage);
    this.job.onProgress?.({
      stage: `Training (${curves.stages[stage]!.name})`,
      ...schedule,
      unit: "steps",
      ...(recent.length > 0 && {
        detail: `loss ${mean(recent.map(({ loss }) => loss)).toPrecision(3)}`,
        secondsLeft: mean(recent.map(({ seconds }) => seconds)) * (schedule.total - schedule.done),
      }),
    });
  }
}
