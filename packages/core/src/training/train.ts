import { join } from "node:path";
import { hasCode, invalidArgument, PseudonymKey, withLock } from "@surgkit/base/internal";
import { AdamW } from "./adamw.js";
import type { TrainingJob, TrainingRun } from "./job.js";
import { sortedSet } from "./operation.js";
import { checkPlan, stepsIn, totalSteps } from "./schedule.js";
import { gather } from "./ranks.js";
import { checkUnseen } from "./seen.js";
import { checkSameRun, describeRun, readRecord, readRun, restore, writeRecord, type RunRecord } from "./run-folder.js";
import { Trainer } from "./trainer.js";

const asJson = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null));

function freshRecord<Batch>(job: TrainingJob<Batch>, key: PseudonymKey): RunRecord {
  const pseudonymsOf = (names: readonly string[] = []): string[] =>
    sortedSet(names.map((name) => key.hide("operation", name)));
  const { engine, stages, optimizer, validation } = job;
  const groups = job.groups.map(({ parameters, ...group }) => ({ ...group, parameters: parameters.length }));
  return {
    step: 0,
    totalSteps: totalSteps(stages),
    operations: { trained: pseudonymsOf(job.operations), validated: pseudonymsOf(validation?.operations) },
    pseudonyms: key.name,
    settings: asJson(job.settings),
    plan: asJson({ dtype: engine.dtype, groups, stages, optimizer, metric: validation?.metric }),
    updates: {},
    curves: { stages: stages.map((stage) => ({ name: stage.name, steps: stepsIn(stage) })), steps: [], validation: [] },
  };
}

/**
 * Trains with AdamW, or resumes the run in `job.folder`, which then ends on the same weights as an unbroken one. The
 * parameters are left at their latest values. A loss that is not finite rejects with `TRAINING_DIVERGED`.
 */
export async function train<Batch>(job: TrainingJob<Batch>): Promise<TrainingRun> {
  const { engine, folder, groups, validation } = job;
  checkPlan(groups, job.stages);
  if (validation && !validation.allowSeen) {
    checkUnseen(job.operations, validation.operations, "Validate on other operations, or set allowSeen.");
  }
  const run = async (): Promise<TrainingRun> => {
    // The others read the folder once the first has its lock, and go on once it has saved.
    gather(engine, null);
    const key = await PseudonymKey.open();
    const { record: saved, version } = (await readRecord(folder)) ?? {};
    const fresh = freshRecord(job, key);
    if (saved) {
      const earlier = version === 1 && (await job.settingsInVersion1?.(describeRun(folder, saved, key)));
      checkSameRun(folder, saved, earlier ? { ...fresh, settings: asJson(earlier) } : fresh, key);
    }
    using optimizer = new AdamW(
      groups.flatMap(({ parameters }) => parameters),
      job.optimizer ?? {},
    );
    if (saved) await restore(folder, saved, optimizer, engine);
    if (new Set(gather(engine, saved?.step)).size > 1) {
      throw invalidArgument(`The ranks find different runs in ${folder}. Put it on a file system that they share.`);
    }
    const { operations, pseudonyms, settings } = fresh;
    const record = saved ? { ...saved, operations, pseudonyms, settings } : fresh;
    if (engine.rank === 0) await key.save();
    if (engine.rank === 0 && version === 1) await writeRecord(folder, record);
    if (record.step < record.totalSteps) await job.prepare?.({ signal: job.signal, onProgress: job.onProgress });
    if (job.tf32) engine.backend.allowTf32?.(true);
    try {
      await new Trainer(job, record, optimizer).run();
    } finally {
      if (job.tf32) engine.backend.allowTf32?.(false);
    }
    gather(engine, null);
    return describeRun(folder, record, key);
  };
  if (engine.rank !== 0) return run();
  // A killed process takes a moment to give back its memory, and only then its lock.
  const refuseAfter = { seconds: 5, what: folder, remedy: "Let it finish, end it, or train into another folder." };
  return withLock(join(folder, "run"), { signal: job.signal, onProgress: job.onProgress, refuseAfter }, run);
}

/**
 * The last checkpoint of a run that `train` rejected with `error`, if it was aborted or diverged, and on the first rank
 * only. A report of its curves is most useful then.
 */
export async function readStoppedRun(
  error: unknown,
  { engine, folder, signal }: Pick<TrainingJob<unknown>, "engine" | "folder" | "signal">,
): Promise<TrainingRun | undefined> {
  const stopped = signal?.aborted || hasCode(error, "TRAINING_DIVERGED");
  return stopped && engine.rank === 0 ? readRun(folder) : undefined;
}
