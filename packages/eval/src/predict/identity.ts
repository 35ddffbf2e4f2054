// What decides a model's answers, so that a run is recorded in full and never resumed with another model.
import { createHash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { basename } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { TaskOptions } from "@surgkit/base";
import { fileError, invalidArgument } from "@surgkit/base/internal";
import { readRunRecord, type RunRecord } from "../predictions/run-record.js";
import type { Answerer } from "./answerer.js";

export type Identity = Pick<RunRecord, "model" | "weights" | "settings">;

export function digestOf(values: Iterable<unknown>): string {
  const hash = createHash("sha256");
  for (const value of values) hash.update(`${JSON.stringify(value)}\n`);
  return hash.digest("hex");
}

export async function hashFile(file: string, { signal, onProgress }: TaskOptions): Promise<string> {
  const hash = createHash("sha256");
  onProgress?.({ stage: "Recording the weights", done: 0 });
  try {
    for await (const chunk of createReadStream(file, { highWaterMark: 2 ** 22, signal })) hash.update(chunk as Buffer);
  } catch (error) {
    signal?.throwIfAborted();
    throw fileError(error, "read", file);
  }
  return hash.digest("hex");
}

export async function identify(
  answerer: Answerer,
  shown: { frames: number; contextTasks?: string[] },
  task: TaskOptions,
): Promise<Identity> {
  const weights: Identity["weights"] = [];
  for (const file of answerer.weightFiles ?? [])
    weights.push({ file: basename(file), sha256: await hashFile(file, task) });
  // As the record will read back, without undefined values.
  const settings = JSON.parse(JSON.stringify({ ...answerer.settings, ...shown })) as Identity["settings"];
  return { model: answerer.name, weights, settings };
}

function differences(before: Identity, now: Identity): string[] {
  const flat = ({ model, settings }: Identity): Record<string, unknown> => ({ ...settings, model });
  const [old, current] = [flat(before), flat(now)];
  const show = (value: unknown): string => (value === undefined ? "unset" : JSON.stringify(value));
  return [
    ...Object.keys({ ...old, ...current })
      .filter((key) => !isDeepStrictEqual(old[key], current[key]))
      .map((key) => `${key} was ${show(old[key])} and is now ${show(current[key])}`),
    ...(isDeepStrictEqual(before.weights, now.weights) ? [] : ["the weights have changed"]),
  ];
}

/** Refuses to write over anything but this model's own answers to the same questions' file. Returns their record. */
export async function checkResumable(
  out: string,
  identity: Identity,
  questionFile: string | undefined,
): Promise<RunRecord | undefined> {
  const remedy = "Write to another file, or replace this one with --restart.";
  const record = await readRunRecord(out);
  if (!record) {
    if (existsSync(out)) throw invalidArgument(`${out} exists, and is not a run that can be resumed. ${remedy}`);
    return undefined;
  }
  const changes = differences(record, identity);
  if (record.data.file !== questionFile) changes.push(`the questions came from ${record.data.file ?? "a program"}`);
  if (changes.length > 0) throw invalidArgument(`${out} belongs to another run: ${changes.join("; ")}. ${remedy}`);
  return record;
}
