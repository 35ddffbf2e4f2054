import { existsSync } from "node:fs";
import { FileFormat } from "@surgkit/base/internal";
import { findingSchema } from "@surgkit/datasets/internal";
import { z } from "zod";
import { CONTROLS } from "./row.js";

const runRecordSchema = z.object({
  model: z.string(),
  weights: z.array(z.object({ file: z.string(), sha256: z.string() })),
  settings: z.record(z.string(), z.unknown()),
  /** `sha256` covers each question's id, text, span and reference. `file` is relative to the answers. */
  data: z.object({ file: z.string().optional(), count: z.int(), sha256: z.string() }),
  controls: z.array(z.enum(CONTROLS)),
  /** Of the controls. */
  seed: z.int(),
  /** Drawn at each restart. Replies from before it are not reused, wherever they were kept. */
  epoch: z.string().optional(),
  /** Operations that the model was trained on, and tested on all the same. */
  seenOperations: z.array(z.string()),
  /** Each with the number of real answers that it concerns. */
  notices: z.array(z.object({ text: z.string(), count: z.int() })),
  codebook: z.object({ findings: z.array(findingSchema) }).optional(),
});
/** How a file of answers was made. */
export type RunRecord = z.infer<typeof runRecordSchema>;

const FORMAT = new FileFormat({
  name: "surgkit-prediction-run",
  version: 1,
  schema: runRecordSchema,
  handWritten: true,
});

export const recordPath = (answers: string): string => `${answers.replace(/\.jsonl$/i, "")}.run.json`;

/** The record beside a file of answers, if `predict` wrote it. */
export async function readRunRecord(answers: string): Promise<RunRecord | undefined> {
  const file = recordPath(answers);
  return existsSync(file) ? FORMAT.read(file) : undefined;
}

export const writeRunRecord = (answers: string, record: RunRecord): Promise<void> =>
  FORMAT.write(recordPath(answers), record);
