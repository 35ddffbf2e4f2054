// What Surgkit adds to a model's config.json, under the key `surgkit`.
import { distinct, FileFormat, groupBy, type Origin } from "@surgkit/base/internal";
import { parseModelRecord, SEEN_FIELDS, UNLABELLED } from "@surgkit/core/internal";
import { SeenOperations, type StoredSeen } from "@surgkit/core/training";
import { z } from "zod";
import { UNSTATED, type VideoClip } from "../data/clip.js";

/** The one `origin` that has seen nothing. */
export const RANDOM_WEIGHTS = "random weights";

const seconds = z.number().positive();

const recordSchema = z.object({
  /** What the first weights were, before any training here. */
  origin: z.string(),
  headEpsilon: z.number().positive(),
  /** Every operation behind the weights, in pretraining too; and those that chose among checkpoints. */
  ...SEEN_FIELDS,
  data: z.array(z.object({ dataset: z.string(), licence: z.string(), clips: z.int() })),
  /** How the last run took frames from its clips. */
  sampling: z
    .object({
      stride: z.int().min(1),
      frameSeconds: seconds.nullable(),
      framing: z.enum(["crop", "whole"]),
      /** The real time between the frames that it trained on. */
      realSeconds: z.object({ median: seconds, least: seconds, most: seconds }),
    })
    .optional(),
  task: z.string().optional(),
  /** The last run's settings. */
  training: z.unknown().optional(),
});

export const RECORD_FORMAT = new FileFormat({
  name: "surgkit-videomae",
  version: 2,
  schema: recordSchema,
  noun: "model",
  code: "BAD_CHECKPOINT",
  remedy: "Check that it belongs to a supported model.",
});

type StoredRecord = z.infer<typeof recordSchema>;

/** In memory. Only a `SeenOperations` holds the operations, so that no name can be copied from an old record into a new one. */
export type ModelRecord = Omit<StoredRecord, keyof StoredSeen> & { seen: SeenOperations };

export const freshRecord = (origin: string, headEpsilon: number): ModelRecord => ({
  origin,
  headEpsilon,
  seen: SeenOperations.nothing(),
  data: [],
});

/** What no check of the operations can tell about scores on `scored`. */
export function leakCaveats({ origin, data }: ModelRecord, scored: readonly Pick<VideoClip, "dataset">[]): string[] {
  if (scored.length === 0) return [];
  return [
    [...data, ...scored].some(({ dataset }) => dataset === UNLABELLED) &&
      "Unlabelled recordings are known by their footage and their files' names, so a copy that was encoded again and renamed would pass as unseen.",
    origin !== RANDOM_WEIGHTS &&
      `The first weights, ${origin}, were not trained with Surgkit, so which operations they have seen is not known.`,
  ].filter((notice) => notice !== false);
}

export async function readRecord(value: unknown, at: Origin): Promise<ModelRecord> {
  const stored = parseModelRecord(RECORD_FORMAT, value, at);
  const { origin, headEpsilon, data, sampling, task, training } = stored;
  return { origin, headEpsilon, seen: await SeenOperations.read(stored), data, sampling, task, training };
}

export async function storedRecord({ seen, ...rest }: ModelRecord, key: string | undefined): Promise<StoredRecord> {
  return RECORD_FORMAT.stamp({ ...rest, ...(await seen.toRecord({ key })) });
}

export function sourcesOf(clips: readonly VideoClip[]): ModelRecord["data"] {
  const sources = groupBy(clips, ({ dataset, licence }) => JSON.stringify([dataset, licence]));
  return [...sources.values()].map((own) => ({
    dataset: own[0]!.dataset ?? UNSTATED,
    licence: own[0]!.licence ?? UNSTATED,
    clips: distinct(own.map(({ video }) => video)).length,
  }));
}
