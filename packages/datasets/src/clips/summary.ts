import { join } from "node:path";
import { FileFormat } from "@surgkit/base/internal";
import { z } from "zod";
import { licenceSchema } from "../records/record.js";

const FILE = "build.json";

const count = z.int().min(0);

const droppedSchema = z.object({
  dataset: z.string(),
  reason: z.string(),
  count,
  /** Frames are counted once for each task. */
  unit: z.enum(["datasets", "recordings", "labels", "frames", "clips"]),
});
export type DropCount = z.infer<typeof droppedSchema>;

const summarySchema = z.object({
  kind: z.enum(["surgbench", "clips"]),
  settings: z.record(z.string(), z.unknown()),
  /** Each manifest, by its name without `.jsonl`. `clips` counts files, which rows may share. */
  manifests: z.record(z.string(), z.object({ rows: count, clips: count, operations: count })),
  /** In the order of their ids, those with no clips included. `rows` counts repeats. */
  classes: z.array(
    z.object({
      id: count,
      /** Its number in the `path label` lists. */
      listId: count,
      task: z.string(),
      label: z.string(),
      /** In SurgBench's taxonomy, its source and the code of its sub-category. */
      source: z.string().optional(),
      code: z.string().optional(),
      rows: z.object({ train: count, val: count, test: count }),
    }),
  ),
  /** The terms of each dataset that gave a clip. */
  sources: z.array(z.object({ dataset: z.string(), licence: licenceSchema })),
  /** What was left out of each dataset, and why. */
  dropped: z.array(droppedSchema),
});
/** What a build's `build.json` holds. It names no file, patient or operation. */
export type ClipBuildSummary = z.infer<typeof summarySchema>;

const format = new FileFormat({ name: "surgkit-clip-build", version: 1, schema: summarySchema, handWritten: true });

/** Reads the classes, counts and licences of the finished build in `folder`. */
export async function readClipBuild(folder: string): Promise<ClipBuildSummary> {
  return format.read(join(folder, FILE));
}

export const writeSummary = (folder: string, summary: ClipBuildSummary): Promise<void> =>
  format.write(join(folder, FILE), summarySchema.parse(summary));
