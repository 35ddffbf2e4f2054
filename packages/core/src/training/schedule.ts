// The order of a run's steps and batches, and the learning rate at each.
import { checkInteger, invalidArgument } from "@surgkit/base/internal";
import type { BatchPosition, OptimizerSettings, ParameterGroup, TrainingStage } from "./job.js";

export interface PlannedStep {
  /** From 0. */
  step: number;
  stage: number;
  batches: BatchPosition[];
  /** The share of the peak rates. */
  rate: number;
  /** Its place among the steps from one restart to the next. */
  schedule: { done: number; total: number };
  endsStage: boolean;
}

export const stepsIn = ({ batches, accumulation = 1 }: TrainingStage): number => Math.ceil(batches / accumulation);

export const totalSteps = (stages: readonly TrainingStage[]): number =>
  stages.reduce((total, stage) => total + stepsIn(stage), 0);

export const peakRate = (group: ParameterGroup, { learningRates = {} }: TrainingStage): number =>
  Object.hasOwn(learningRates, group.name) ? learningRates[group.name]! : group.learningRate;

/** As transformers' cosine schedule with warm-up, whose first step has a rate of 0. */
function cosineRate(step: number, steps: number, { warmUp = 0, floor = 0 }: OptimizerSettings): number {
  // A run of one step would otherwise learn nothing.
  const rising = Math.min(Math.ceil(warmUp * steps), steps - 1);
  if (step < rising) return step / rising;
  return floor + ((1 - floor) * (1 + Math.cos((Math.PI * (step - rising)) / (steps - rising)))) / 2;
}

/** The steps from `from` on. */
export function* planSteps(
  stages: readonly TrainingStage[],
  settings: OptimizerSettings,
  from: number,
): Generator<PlannedStep, void> {
  let [first, scheduleStart, scheduleSteps] = [0, 0, 0];
  for (const [stage, current] of stages.entries()) {
    if (stage === 0 || current.restart) {
      const next = stages.findIndex(({ restart }, later) => later > stage && restart);
      [scheduleStart, scheduleSteps] = [first, totalSteps(stages.slice(stage, next < 0 ? undefined : next))];
    }
    const { batches: count, accumulation = 1 } = current;
    const end = first + stepsIn(current);
    for (let step = Math.max(first, from); step < end; step++) {
      const start = (step - first) * accumulation;
      const batches = Array.from({ length: Math.min(accumulation, count - start) }, (_, sample) => ({
        stage,
        batch: start + sample,
        step,
        sample,
      }));
      const schedule = { done: step - scheduleStart, total: scheduleSteps };
      const rate = cosineRate(schedule.done, schedule.total, settings);
      yield { step, stage, batches, rate, schedule, endsStage: step === end - 1 };
    }
    first = end;
  }
}

export function checkPlan(groups: readonly ParameterGroup[], stages: readonly TrainingStage[]): void {
  const names = groups.flatMap(({ parameters }) => parameters.map(([name]) => name));
  if (new Set(names).size < names.length) throw invalidArgument("train: two parameters have the same name.");
  if (stages.length === 0) throw invalidArgument("train: there must be at least one stage.");
  for (const stage of stages) {
    const where = `train: in stage ${JSON.stringify(stage.name)},`;
    checkInteger(`${where} batches`, stage.batches, 1);
    checkInteger(`${where} accumulation`, stage.accumulation ?? 1, 1);
    const unknown = Object.keys(stage.learningRates ?? {}).find((name) => !groups.some((group) => group.name === name));
    if (unknown !== undefined) throw invalidArgument(`${where} learningRates names ${unknown}, which is no group.`);
    if (!groups.every((group) => peakRate(group, stage) >= 0)) throw invalidArgument(`${where} a rate is negative.`);
    if (!groups.some((group) => group.parameters.length > 0 && peakRate(group, stage) > 0)) {
      throw invalidArgument(`${where} no parameter has a learning rate above 0.`);
    }
  }
}
