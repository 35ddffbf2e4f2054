// What the VideoMAE commands share.
import { formatBytes, formatDuration } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import type { RunPlan, RunResult, SkippedClip } from "@surgkit/videomae";
import { Option, type Command } from "commander";
import { addEngineOptions, type EngineFlags } from "../../engines.js";
import { jsonOption, keyOption, wholeNumber } from "../../options.js";
import type { Terminal } from "../../terminal.js";

export const MODEL = "a folder, a name on the Hub, or a .pth file";

export interface MaeFlags extends EngineFlags {
  allowSeen?: boolean;
  key?: string;
  workers?: number;
  json?: boolean;
}

export interface TrainingFlags extends MaeFlags {
  set?: string[];
  forecast?: boolean;
  skipUnreadable?: boolean;
}

export function addMaeOptions(command: Command): Command {
  command
    .option("--allow-seen", "score even operations that the weights have, or may have, been trained on")
    .addOption(keyOption())
    .option("--workers <n>", "processes that decode (default: half the cores, up to 16)", wholeNumber(1));
  return addEngineOptions(command).addOption(jsonOption());
}

export const skipOption = (): Option =>
  new Option("--skip-unreadable", "leave out and count the clips that cannot be read, instead of stopping");

export const cacheOption = (): Option => new Option("--no-cache", "neither read nor write embeddings");

/** No file names them, so this does. */
export function noteSkipped(terminal: Terminal, skipped: readonly SkippedClip[]): void {
  for (const { id, reason } of skipped) terminal.note(`Left out ${id}: ${reason}`);
}

export function addTrainingOptions(command: Command): Command {
  command
    .argument("<config>", "a YAML or JSON file")
    .option("--set <key=value...>", "change the config, as in epochs=20")
    .option("--forecast", "check the config and the data, say what the run would cost, and stop")
    .addOption(skipOption());
  return addMaeOptions(command);
}

type Plan = RunPlan<{ preset: string }>;

function describePlan(
  { model, settings, stages, operations, forecast, ...plan }: Plan,
  { device, dtype }: Engine,
): string {
  return [
    `Model       ${model}, preset ${settings.preset}, ${plan.trainedWeights.toLocaleString("en")} weights to train`,
    `Operations  ${operations.trained.length} to train on, ${operations.validated.length} to validate on`,
    `Steps       ${stages.map(({ name, steps, clips }) => `${name} ${steps} on ${clips} clips`).join(", ")}`,
    `Memory      about ${formatBytes(forecast.bytes)} in ${dtype}; the ${device} has ${formatBytes(forecast.availableBytes)} free`,
    `Time        about ${formatDuration(forecast.seconds)}, before anything is cached`,
    ...plan.notices.map((notice) => `Note: ${notice}`),
  ].join("\n");
}

/** Forecasts a run or, without `--forecast`, trains it, and says what came of that. */
export async function planOrTrain<Settings extends { preset: string }>(
  terminal: Terminal,
  engine: Engine,
  { forecast, json }: TrainingFlags,
  run: {
    plan: () => Promise<RunPlan<Settings>>;
    train: (onPlan: (plan: Plan) => void) => Promise<RunResult<Settings>>;
  },
): Promise<RunPlan<Settings> | RunResult<Settings>> {
  if (forecast) {
    const plan = await run.plan();
    if (!json) terminal.print(`${describePlan(plan, engine)}\n`);
    return plan;
  }
  let told = 0;
  const result = await run.train((plan) => {
    told = plan.notices.length;
    terminal.note(describePlan(plan, engine));
  });
  const { folder, step, report, curves, notices } = result;
  for (const notice of notices.slice(told)) terminal.note(`Note: ${notice}`);
  noteSkipped(terminal, result.skipped);
  const scores = Object.entries(curves.validation.find((point) => point.step === step)?.metrics ?? {});
  const validated = scores.map(([name, value]) => `${name} ${Number(value.toPrecision(4))}`).join(", ");
  const lines = [
    `Saved       ${folder} (step ${step} of ${curves.steps.length})`,
    validated && `Validation  ${validated}`,
    `Report      ${report}`,
  ];
  if (!json) terminal.print(`${lines.filter(Boolean).join("\n")}\n`);
  return result;
}
