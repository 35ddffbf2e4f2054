// What a validation leaves behind, and which model it belongs to.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { digestJson, FileFormat, homePath, readJson } from "@surgkit/base/internal";
import type { Chat } from "@surgkit/chat";
import { findingSchema } from "@surgkit/datasets/internal";
import { hashFile } from "@surgkit/eval/internal";
import type { SurgTemp } from "@surgkit/surgtemp";
import { cachedForFiles } from "@surgkit/video/internal";
import { z } from "zod";

const FILE_NAME = "validation.json";
const count = z.int().min(0);

const kindSchema = z.object({
  kind: z.string(),
  outcome: z.enum(["validated", "few", "blind", "inaccurate"]),
  operations: count,
  questions: count,
  right: count,
  rightWithOtherVideo: count,
  p: z.number().min(0).max(1),
  testedBy: z.enum(["operations", "spans"]),
  threshold: z.number().min(0).max(1).nullable(),
  answered: count,
  answeredRight: count,
  /** How it was asked. These and `words` hold only what came up in two operations, and so name none. */
  wordings: z.array(z.string()),
  /** Those that were graded of the right answers, where no finding was. */
  words: z.array(z.string()),
  /** The length of span up to which it holds. */
  seconds: z.number().min(0),
  /** Where the rows say. */
  fewestFrames: count.optional(),
});
export type StoredKind = z.infer<typeof kindSchema>;

const recordSchema = z.object({
  /** `Subject.identify`. */
  model: z.string(),
  settings: z.record(z.string(), z.unknown()),
  /** Whether the model says what it was trained on, so that the test operations are known to have been new to it. */
  unseen: z.boolean(),
  kinds: z.array(kindSchema),
  /** By which its answers were read. */
  findings: z.array(findingSchema),
});
export type ValidationRecord = z.infer<typeof recordSchema>;

export const VALIDATION_FORMAT = new FileFormat({
  name: "surgkit-validation",
  version: 1,
  schema: recordSchema,
  remedy: "Delete it, and run surgkit validate again.",
});

/** An adapter on its base, or a model at an endpoint. */
export interface Subject {
  noun: "adapter" | "endpoint's model";
  /** Where its record is written. */
  file: string;
  /** The SHA-256 of each file of weights, sorted. An endpoint has none. */
  weights(task: TaskOptions): Promise<string[]>;
  /** Changes with anything that makes it another model. */
  identify(task: TaskOptions): Promise<string>;
  read(task: TaskOptions): Promise<ValidationRecord | undefined>;
}

const readIfThere = async (file: string): Promise<ValidationRecord | undefined> =>
  existsSync(file) ? VALIDATION_FORMAT.read(file) : undefined;

const inHome = (key: unknown): string => homePath("validations", `${digestJson(key).slice(0, 32)}.json`);

/** Undefined for a model without an adapter, which cannot be validated. */
export function adapterSubject(model: SurgTemp): Subject | undefined {
  if (!model.adapter) return undefined;
  const [{ name }, { weightFiles }] = [model.adapter, model.answerer()];
  const folder = dirname(weightFiles.find((file) => basename(file) === "adapter_model.safetensors")!);
  const isOnHub = !existsSync(name);
  const file = isOnHub ? inHome(name) : join(folder, FILE_NAME);
  let published: Promise<ValidationRecord | undefined> | undefined;

  async function weights(task: TaskOptions): Promise<string[]> {
    const hashes: string[] = [];
    for (const own of weightFiles) hashes.push(await cachedForFiles("sha256", [own], () => hashFile(own, task)));
    return hashes.sort();
  }

  async function readPublished(task: TaskOptions): Promise<ValidationRecord | undefined> {
    const files = await (await import("@surgkit/core/weights")).ModelFiles.open(name, task);
    return files.has(FILE_NAME) ? readIfThere(await files.path(FILE_NAME)) : undefined;
  }

  return {
    noun: "adapter",
    file,
    weights,
    async identify(task) {
      // These scale the weights. The rest of peft's file, such as where the base is, may change freely.
      const config = (await readJson(join(folder, "adapter_config.json"))) as Record<string, unknown>;
      return digestJson([await weights(task), config.lora_alpha, config.alpha_pattern, config.use_rslora]);
    },
    async read(task) {
      const own = await readIfThere(file);
      if (own || !isOnHub) return own;
      return (published ??= readPublished(task).catch((error: unknown) => {
        published = undefined;
        throw error;
      }));
    },
  };
}

/** Undefined for a client of the user's own that does not say where it sends. */
export function endpointSubject({ id }: Chat): Subject | undefined {
  if (id === undefined) return undefined;
  const file = inHome(id);
  return {
    noun: "endpoint's model",
    file,
    weights: () => Promise.resolve([]),
    identify: () => Promise.resolve(id),
    read: () => readIfThere(file),
  };
}
