import { FileFormat, resolveStored, storedPath } from "@surgkit/base/internal";
import { isProvenance, type Origin } from "@surgkit/video";
import { z } from "zod";
import { markersSchema } from "../records/pseudonyms.js";
import { partSchema, spanSchema } from "../records/record.js";

/** What cutting a clip finds out. */
const metadataSchema = z.object({
  /** Seconds of the source recording, from the clip's first frame to the end of its last. */
  sourceSpan: spanSchema,
  /** The `index` in the source of the clip's first and last frames. */
  sourceFrames: z.object({ first: z.int().min(0), last: z.int().min(0) }),
  /** The same stretch by id and picture, with what was masked: what `whyWithdrawn` checks. Absent from version 1. */
  origins: z.custom<Origin[]>((origins) => isProvenance({ origins }), "it is damaged").optional(),
  /** The real seconds from one frame to the next, whatever rate the file plays at. */
  frameSeconds: z.number().positive(),
  /** The rate that the file plays at. */
  fps: z.number().positive(),
  /** In the file, padding included. */
  frames: z.int().min(1),
  /** How many of those repeat the last real frame, to make the clip a second long. */
  padding: z.int().min(0),
  width: z.int().min(1),
  height: z.int().min(1),
});
export type ClipMetadata = z.infer<typeof metadataSchema>;

const clipSchema = z.object({
  /** Unique in its manifest. */
  id: z.string().min(1),
  /** The clip's file. Absolute here; in a manifest, relative to that manifest. Several rows may share one. */
  video: z.string().min(1),
  operation: z.string().min(1),
  patient: z.string().optional(),
  surgeon: z.string().optional(),
  /** The source's loader. */
  dataset: z.string(),
  licence: z.string(),
  /** Pretraining clips are all `train`. */
  part: partSchema,
  /** Absent from pretraining clips. */
  task: z.string().optional(),
  /** Classes that hold for the whole clip: one, unless they were kept together, and none in pretraining. */
  labels: z.array(z.string()),
  /** The number of each of `labels` among the build's classes. For SurgBench, it is the paper's number. */
  classIds: z.array(z.int().min(0)),
  /** SurgBench's sub-category, from `T1` to `T10`. */
  subset: z.string().optional(),
  /** From 1, on a row that repeats another to even out the classes or sources. */
  repeat: z.int().min(1).optional(),
  /** The recording that it was cut from, as named within its dataset. */
  source: z.string(),
  /** That recording's `sourceIds`. Rows that have one in common share footage. Absent from version 1. */
  sourceIds: z.array(z.string()).optional(),
  ...metadataSchema.shape,
  ...markersSchema.shape,
});
/** One row of a clip manifest. */
export type Clip = z.infer<typeof clipSchema>;

const format = new FileFormat({ name: "surgkit-clip", version: 2, schema: clipSchema, handWritten: true });

/** The rows as they are stored. Users get them through `readClips`, which checks them against exclusions. */
export async function readManifest(file: string): Promise<Clip[]> {
  const clips: Clip[] = [];
  for await (const { value } of format.readLines(file))
    clips.push({ ...value, video: resolveStored(file, value.video) });
  return clips;
}

export function writeManifest(file: string, clips: readonly Clip[]): Promise<void> {
  // Parsing puts the keys in the schema's order.
  const stored = (clip: Clip): Clip => ({ ...clipSchema.parse(clip), video: storedPath(file, clip.video) });
  return format.writeLines(file, clips.map(stored));
}
