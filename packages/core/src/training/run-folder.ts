// A run's folder. Weights go into files named by step, and then run.json, which names the step, is replaced in one
// move. So a kill at any moment leaves run.json pointing at whole files.
import { existsSync } from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import {
  distinct,
  FileFormat,
  invalidArgument,
  keysAtHand,
  type PseudonymKey,
  writeAtomically,
} from "@surgkit/base/internal";
import { z } from "zod";
import type { Engine } from "../engine.js";
import { scope } from "../scope.js";
import { sameShape } from "../shape.js";
import type { Tensor } from "../tensor.js";
import { badCheckpoint, readJson } from "../weights/json.js";
import { loadTensor, readSafetensors, writeSafetensors } from "../weights/safetensors.js";
import type { AdamW } from "./adamw.js";
import type { TrainingRun } from "./job.js";

const RECORD = "run.json";
/** A checkpoint's file, or one that a killed process left half written. Nothing else is ever removed. */
const OUR_FILE = /^\.?((weights|optimizer)-\d+\.safetensors|run\.json(?=\.))(\..*\.tmp)?$/;

const count = z.int().nonnegative();
// JSON has no NaN, which a score on too few examples may be.
const metrics = z.record(z.string(), z.number().or(z.null().transform(() => NaN)));
const point = { step: count, stage: count, loss: z.number(), metrics, gradientNorm: z.number(), rate: z.number() };
const recordSchema = z.object({
  step: count,
  totalSteps: count,
  best: z.object({ step: count, metric: z.string(), value: z.number() }).optional(),
  operations: z.object({ trained: z.array(z.string()), validated: z.array(z.string()) }),
  /** Names the key that made `operations` pseudonyms. Version 1 has their real names. */
  pseudonyms: z.string().optional(),
  settings: z.unknown(),
  /** The loop's own settings. */
  plan: z.unknown(),
  /** How many updates each parameter's moments have had. */
  updates: z.record(z.string(), count),
  curves: z.object({
    stages: z.array(z.object({ name: z.string(), steps: count })),
    steps: z.array(z.object({ ...point, seconds: z.number(), waited: z.number() })),
    validation: z.array(z.object({ step: count, metrics })),
  }),
});
export type RunRecord = z.infer<typeof recordSchema>;

const RUN_FORMAT = new FileFormat({
  name: "surgkit-training-run",
  version: 2,
  schema: recordSchema,
  code: "BAD_CHECKPOINT",
  remedy: "Train into another folder.",
});

const fileOf = (folder: string, kind: "weights" | "optimizer", step: number): string =>
  join(folder, `${kind}-${step}.safetensors`);

export async function readRecord(folder: string): Promise<{ record: RunRecord; version: number } | undefined> {
  const file = join(folder, RECORD);
  if (!existsSync(file)) return undefined;
  const stored = await readJson(file, z.unknown());
  return { record: RUN_FORMAT.parse(stored, { file }), version: RUN_FORMAT.versionOf(stored, { file }) };
}

export const writeRecord = (folder: string, record: RunRecord): Promise<void> =>
  writeAtomically(join(folder, RECORD), JSON.stringify(RUN_FORMAT.stamp(record)));

function operationsIn({ operations, pseudonyms }: RunRecord, key: PseudonymKey | undefined): TrainingRun["operations"] {
  const named = (names: readonly string[]): string[] =>
    names.map((name) => (pseudonyms && key?.reveal(name)) ?? name).sort();
  return { trained: named(operations.trained), validated: named(operations.validated) };
}

export function describeRun(folder: string, record: RunRecord, key: PseudonymKey | undefined): TrainingRun {
  const { step, totalSteps, best, curves, settings } = record;
  const operations = operationsIn(record, key);
  const weights = { latest: fileOf(folder, "weights", step), best: best && fileOf(folder, "weights", best.step) };
  return { step, totalSteps, weights, best, operations, curves, settings };
}

/** The run in `folder` as of its latest checkpoint, or undefined if none has been saved. */
export async function readRun(folder: string): Promise<TrainingRun | undefined> {
  const saved = await readRecord(folder);
  return saved && describeRun(folder, saved.record, (await keysAtHand())[0]);
}

function firstDifference(was: unknown, is: unknown, path: string): string | undefined {
  if (isDeepStrictEqual(was, is)) return undefined;
  if (typeof was !== "object" || typeof is !== "object" || !was || !is) {
    const show = (value: unknown): string => (value === undefined ? "not set" : JSON.stringify(value).slice(0, 80));
    return `${path} was ${show(was)}, and is now ${show(is)}`;
  }
  const [before, after] = [new Map(Object.entries(was)), new Map(Object.entries(is))];
  return distinct([...before.keys(), ...after.keys()])
    .map((key) => firstDifference(before.get(key), after.get(key), path ? `${path}.${key}` : key))
    .find((difference) => difference !== undefined);
}

export function checkSameRun(folder: string, saved: RunRecord, fresh: RunRecord, key: PseudonymKey): void {
  // Someone else may resume it, and the settings cover the data.
  const comparable = (saved.pseudonyms ?? key.name) === key.name;
  const difference =
    firstDifference(saved.settings, fresh.settings, "") ??
    firstDifference(saved.plan, fresh.plan, "") ??
    (comparable ? firstDifference(operationsIn(saved, key), operationsIn(fresh, key), "operations") : undefined);
  if (difference === undefined) return;
  // An exclusion changes these, and is not something to undo.
  const remedy = /^(data|recordings) was/.test(difference)
    ? "Its examples, their footage or what is excluded of it have changed, so train into another folder."
    : "Restore that to resume it, or train into another folder.";
  throw invalidArgument(`${folder} holds a run with other settings: ${difference.trim()}. ${remedy}`);
}

export async function save(folder: string, record: RunRecord, { states }: AdamW): Promise<void> {
  const moments = [...states].flatMap(([name, state]) => (state.moments ? [{ name, ...state.moments }] : []));
  record.updates = Object.fromEntries(moments.map(({ name, updates }) => [name, updates]));
  const [weights, optimizer] = [fileOf(folder, "weights", record.step), fileOf(folder, "optimizer", record.step)];
  await writeSafetensors(weights, Object.fromEntries([...states].map(([name, { weight }]) => [name, weight])));
  const named = moments.flatMap(({ name, first, second }): [string, Tensor][] => [
    [`first.${name}`, first],
    [`second.${name}`, second],
  ]);
  await writeSafetensors(optimizer, Object.fromEntries(named));
  await writeRecord(folder, record);

  const kept = [weights, optimizer, record.best && fileOf(folder, "weights", record.best.step)];
  for (const name of await readdir(folder)) {
    if (OUR_FILE.test(name) && !kept.includes(join(folder, name))) await rm(join(folder, name), { force: true });
  }
}

export async function restore(folder: string, record: RunRecord, optimizer: AdamW, engine: Engine): Promise<void> {
  const entries = new Map([
    ...(await readSafetensors(fileOf(folder, "weights", record.step))),
    ...(await readSafetensors(fileOf(folder, "optimizer", record.step))),
  ]);
  const counts = new Map(Object.entries(record.updates));
  for (const [name, { weight }] of optimizer.states) {
    const load = (key: string): Tensor => {
      const entry = entries.get(key);
      if (!entry || !sameShape(entry.shape, weight.shape)) {
        throw badCheckpoint(folder, `has no ${key} of this model's shape`, "Train into another folder.");
      }
      // A copy, because a mapped file can neither be written into nor give its disk space back.
      return loadTensor(engine, entry, "float32").mul(1);
    };
    const updates = counts.get(name);
    scope(() =>
      optimizer.set(name, {
        weight: load(name),
        moments: updates ? { first: load(`first.${name}`), second: load(`second.${name}`), updates } : undefined,
      }),
    );
  }
}
