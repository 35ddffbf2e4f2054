// How the three commands that train print their plans and results.
import { formatBytes, formatCount, formatDuration, launchedAs } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import type { TrainingPlan, TrainingResult } from "@surgkit/surgtemp";
import type { RunPlan, RunResult, SkippedClip } from "@surgkit/videomae";
import type { TrainingOptions } from "../library/training.js";
import type { Terminal } from "./terminal.js";

type MaePlan = RunPlan<{ preset: string }>;
type MaeResult = RunResult<{ preset: string }>;

const describeRun = ({ name, index, count }: { name: string; index: number; count: number }): string =>
  `${index > 0 ? "\n" : ""}Run ${index + 1} of ${count}: ${name}`;

function describePlan(
  { model, settings, operations, forecast, notices }: TrainingPlan | MaePlan,
  { device, dtype }: Engine,
  { weights, steps, caching }: { weights: string; steps: string; caching: string },
): string {
  return [
    `Model       ${model}, preset ${settings.preset}, ${weights}`,
    `Operations  ${operations.trained.length} to train on, ${operations.validated.length} to validate on`,
    `Steps       ${steps}`,
    `Memory      about ${formatBytes(forecast.bytes)} in ${dtype}; the ${device} has ${formatBytes(forecast.availableBytes)} free`,
    `Time        about ${formatDuration(forecast.seconds)}${caching}`,
    ...notices.map((notice) => `Note: ${notice}`),
  ].join("\n");
}

function describeAdapterPlan(plan: TrainingPlan, engine: Engine): string {
  const { cacheSeconds } = plan.forecast;
  const steps = plan.stages.map(({ name, steps }) => `${name} ${steps}`).join(", ");
  return describePlan(plan, engine, {
    weights: `${(plan.trainedWeights / 1e6).toPrecision(3)} million weights in the adapter`,
    steps: `${steps}; examples of up to ${plan.longestExample} tokens`,
    caching: cacheSeconds > 0 ? `, and up to ${formatDuration(cacheSeconds)} for features not yet cached` : "",
  });
}

const describeMaePlan = (plan: MaePlan, engine: Engine): string =>
  describePlan(plan, engine, {
    weights: `${formatCount(plan.trainedWeights)} weights to train`,
    steps: plan.stages.map(({ name, steps, clips }) => `${name} ${steps} on ${clips} clips`).join(", "),
    caching: ", before anything is cached",
  });

const validationAt = ({ validation }: MaeResult["curves"], step: number): [string, number][] =>
  Object.entries(validation.find((point) => point.step === step)?.metrics ?? {});

function describeAdapter({ adapter, adapterStep, report, curves }: TrainingResult): string {
  const scores = validationAt(curves, adapterStep).map(([name, value]) => `, validation ${name} ${value.toFixed(3)}`);
  return `Adapter     ${adapter} (step ${adapterStep} of ${curves.steps.length}${scores.join("")})\nReport      ${report}\n`;
}

function describeMaeModel({ folder, step, report, curves }: MaeResult): string {
  const scores = validationAt(curves, step).map(([name, value]) => `${name} ${Number(value.toPrecision(4))}`);
  const validation = scores.length > 0 ? `Validation  ${scores.join(", ")}\n` : "";
  return `Saved       ${folder} (step ${step} of ${curves.steps.length})\n${validation}Report      ${report}\n`;
}

/** No file names them, so this does. */
export function logSkipped(terminal: Terminal, skipped: readonly SkippedClip[]): void {
  for (const { id, reason } of skipped) terminal.log(`Left out ${id}: ${reason}`);
}

/** Of the processes that mpirun or srun started, only the first prints. */
export function silenceOtherRanks(terminal: Terminal): void {
  terminal.quiet = Boolean(launchedAs()?.index);
}

export function adapterCallbacks(
  terminal: Terminal,
  forecast?: boolean,
): TrainingOptions<TrainingPlan, TrainingResult> {
  const show = (text: string): void => (forecast && !terminal.json ? terminal.print(`${text}\n`) : terminal.log(text));
  return {
    ...terminal.callbacks,
    onRun(run) {
      if (run.count > 1) show(describeRun(run));
    },
    onPlan: (plan, engine) => show(describeAdapterPlan(plan, engine)),
    onResult: (result) => terminal.print(describeAdapter(result)),
  };
}

export function maeCallbacks(terminal: Terminal, forecast?: boolean): TrainingOptions<MaePlan, MaeResult> {
  return {
    ...terminal.callbacks,
    onRun: (run) => terminal.log(describeRun(run)),
    onPlan(plan, engine) {
      if (forecast) terminal.print(`${describeMaePlan(plan, engine)}\n`);
      else terminal.log(describeMaePlan(plan, engine));
    },
    onResult(result) {
      logSkipped(terminal, result.skipped);
      terminal.print(describeMaeModel(result));
    },
  };
}
