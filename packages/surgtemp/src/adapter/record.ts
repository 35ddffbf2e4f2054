// What Surgkit keeps beside peft's two files.
import { FileFormat } from "@surgkit/base/internal";
import { SEEN_FIELDS } from "@surgkit/core/internal";
import type { SeenRecord, StoredSeen } from "@surgkit/core/training";
import { z } from "zod";

export const FILES = {
  config: "adapter_config.json",
  weights: "adapter_model.safetensors",
  separators: "separators.safetensors",
  record: "surgkit.json",
  card: "README.md",
};

/** What peft puts before a module's name. */
export const PEFT_PREFIX = "base_model.model.";

const count = z.int().min(1);
const tally = z.int().min(0);

const recordSchema = z.object({
  base: z.object({
    /** A name that begins with a dot is a folder, relative to the adapter's. */
    model: z.union([z.string(), z.object({ tower: z.string(), projector: z.string(), languageModel: z.string() })]),
    /** The first few values of some of its weights, by which it is recognised. */
    signature: z.record(z.string(), z.array(z.number())),
  }),
  /** What it answers with, unless the user says otherwise. */
  settings: z.object({
    frames: count,
    imageSize: count,
    memory: z.enum(["temp", "full", "none"]),
    temporalBank: z.boolean(),
    topK: count,
    select: z.enum(["top", "spread", "uniform", "random"]),
  }),
  /** It was told, before each question, what timelines of these tasks know of the span. */
  contextTasks: z.array(z.string()).min(1).optional(),
  ...SEEN_FIELDS,
  /** By origin, how many distinct questions had their answers trained on, and how many their supporting frames. */
  data: z.array(z.object({ dataset: z.string(), licence: z.string(), questions: tally, selection: tally.default(0) })),
  /** The training's settings, for people. */
  training: z.record(z.string(), z.unknown()),
});

export const ADAPTER_FORMAT = new FileFormat({
  name: "surgkit-adapter",
  version: 2,
  schema: recordSchema,
  code: "BAD_CHECKPOINT",
  remedy: "Check that it belongs to a supported model.",
});

/** Without its operations, which only `SeenOperations` holds, so that no name can be copied from an old record into a new one. */
export type AdapterRecord = Omit<z.infer<typeof recordSchema>, keyof StoredSeen>;

/** With the operations of the adapter that it started from. */
export type WrittenRecord = AdapterRecord & SeenRecord;
