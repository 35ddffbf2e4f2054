// What the three kinds of training share.
import { launchedAs } from "@surgkit/base/internal";
import type { Engine } from "@surgkit/core";
import type { SeenOptions } from "@surgkit/core/training";
import { startEngine, type ComputeOptions } from "./engines.js";

/** What each call that trains from a config file takes. Processes that mpirun or srun started train together. */
export interface TrainingOptions<Plan, Result> extends ComputeOptions, SeenOptions {
  /** Changes to the config, each as `KEY=VALUE`, such as `lora.rank=8`. */
  set?: readonly string[];
  /** Checks the config and the data, and gives each run's plan without training it. */
  forecast?: boolean;
  /** Called before each run of a grid. `index` counts from 0. */
  onRun?: (run: { name: string; index: number; count: number }) => void;
  /** Called once a run is checked, before its weights are loaded. */
  onPlan?: (plan: Plan, engine: Engine) => void;
  /** Called once a run is trained. */
  onResult?: (result: Result) => void;
}

/** A run's result, or with `forecast` its plan alone. */
export type Run<Plan, Result> = Plan & Partial<Result>;

export const startTrainingEngine = (options: ComputeOptions): Promise<Engine> =>
  startEngine({ ...options, distributed: options.distributed ?? launchedAs() !== undefined });

export async function planOrTrain<Plan extends { notices: string[] }, Result extends Plan>(
  engine: Engine,
  { forecast, onPlan, onNotice, onResult }: TrainingOptions<Plan, Result>,
  run: { plan: () => Promise<Plan>; train: (onPlan: (plan: Plan) => void) => Promise<Result> },
): Promise<Run<Plan, Result>> {
  if (forecast) {
    const plan = await run.plan();
    onPlan?.(plan, engine);
    return plan as Run<Plan, Result>;
  }
  let noticesInPlan = 0;
  const result = await run.train((plan) => {
    noticesInPlan = plan.notices.length;
    onPlan?.(plan, engine);
  });
  for (const notice of result.notices.slice(noticesInPlan)) onNotice?.(notice);
  onResult?.(result);
  return result;
}
