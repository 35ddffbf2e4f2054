// What Surgkit adds to a model's config.json, under the key `surgkit`.
import { z } from "zod";

export const STAMP = { format: "surgkit-videomae", version: 1 } as const;

/** The one `origin` that has seen nothing. */
export const RANDOM_WEIGHTS = "random weights";

const seconds = z.number().positive();

export const recordSchema = z.object({
  format: z.literal(STAMP.format),
  version: z.literal(STAMP.version, "it is from a newer Surgkit, so upgrade to read it"),
  /** What the first weights were, before any training here. */
  origin: z.string(),
  headEpsilon: z.number().positive(),
  /** Every operation behind the weights, in pretraining too; and those that chose among checkpoints. */
  operations: z.object({ trained: z.array(z.string()), validated: z.array(z.string()) }),
  /** For each trained one whose name is a pseudonym, the name of the key that made it. */
  pseudonyms: z.record(z.string(), z.string()).optional(),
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

export type ModelRecord = z.infer<typeof recordSchema>;

export const freshRecord = (origin: string, headEpsilon: number): ModelRecord => ({
  ...STAMP,
  origin,
  headEpsilon,
  operations: { trained: [], validated: [] },
  data: [],
});
