// What was slow to find out about each recording, kept across starts. Losing it costs only time.
import { join } from "node:path";
import { FileFormat, writePrivately } from "@surgkit/base/internal";
import { z } from "zod";
import { taskSchema } from "../labels/schemas.js";
import type { Config } from "../options.js";

const span = z.object({ from: z.number(), to: z.number() });
const findingSchema = z.object({
  recording: z.string(),
  survey: z.object({
    duration: z.number().optional(),
    excluded: z.array(span),
    problem: z.string().optional(),
    indexed: z.number().optional(),
    basis: z.object({ ids: z.array(z.string()), opening: z.string().optional(), store: z.string() }),
  }),
  /** Stands for the encoder and the store that `indexed` is about. */
  settings: z.string(),
  /** The signature of its file of predictions, and what that said of each task. */
  predictionsFile: z.string(),
  predictions: z.array(
    z.object({ task: taskSchema, marks: z.array(z.tuple([z.number(), z.number(), z.int()])), covered: z.array(span) }),
  ),
});
export type Finding = z.infer<typeof findingSchema>;

const FORMAT = new FileFormat({
  name: "surgkit-overview",
  version: 1,
  schema: z.object({ findings: z.array(findingSchema) }),
});

const fileOf = ({ state }: Pick<Config, "state">): string => join(state, "overview.json");

export async function recall(config: Pick<Config, "state">): Promise<Finding[]> {
  return (await FORMAT.read(fileOf(config)).catch(() => undefined))?.findings ?? [];
}

export const remember = (config: Pick<Config, "state">, findings: Finding[]): Promise<void> =>
  writePrivately(fileOf(config), JSON.stringify(FORMAT.stamp({ findings }))).catch(() => undefined);
