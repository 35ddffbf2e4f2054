// What the routes that index, train and predict take and give. The page imports the types.
import { z } from "zod";
import { count, pathSchema, seconds } from "../schemas.js";

export const selectionSchema = z.strictObject({
  recordings: z.array(pathSchema).min(1).optional().describe("The default is every operation"),
});
export const trainingSchema = z.strictObject({
  tasks: z.array(z.string().min(1).max(100)).min(1).max(100).optional().describe("The default is every task"),
  predict: z.boolean().optional().describe("Once it has succeeded, starts a job that predicts every operation"),
});
export const orderSchema = z.discriminatedUnion("kind", [
  selectionSchema.extend({ kind: z.literal("index") }),
  selectionSchema.extend({ kind: z.literal("predict") }),
  trainingSchema.extend({ kind: z.literal("train") }),
]);

const percent = z.number().describe("From 0 to 100");
const scores = z.object({ seconds, precision: percent.nullable(), recall: percent.nullable() });

export const modelSchema = z.object({
  name: z.string().regex(/^model-[\d-]+$/),
  trained: z.iso.datetime(),
  multiLabel: z.boolean(),
  validation: z
    .object({ operations: count, accuracy: percent, balancedAccuracy: percent, classes: z.record(z.string(), scores) })
    .describe("By cross-validation, so each operation was scored by a model that had not learnt from it"),
  seconds: seconds.describe("Of labelled footage that it learnt from"),
  partial: count.default(0).describe("How many of its operations were labelled for less than half their length"),
  guess: z
    .object({ labels: z.array(z.string()), accuracy: percent })
    .describe("The best answer that ignores the video, and what always giving it scores"),
  previous: z.object({ operations: count, accuracy: percent }).optional().describe("The model that it replaced"),
});

const operationSchema = z.object({ recording: pathSchema, name: z.string() });

export const standingSchema = z.object({
  operations: count.describe("Those that can be read"),
  tasks: z.array(
    z.object({
      name: z.string(),
      classes: z.array(z.string()),
      labelled: count.describe("Operations in which people have labelled it"),
      lack: z.string().optional().describe("Why it cannot be trained yet"),
      model: modelSchema.optional(),
      outdated: z
        .enum(["labels", "footage"])
        .optional()
        .describe("Its labels have changed, or footage that it learnt from is now hidden and so it may not predict"),
    }),
  ),
  unlabelled: z.array(operationSchema).describe("The first few that nobody has labelled"),
  unpredicted: count.describe("Operations that the present models have yet to predict"),
  doubtful: z
    .array(operationSchema.extend({ seconds, confidence: z.number().describe("The mean, from 0 to 1") }))
    .describe("Those with predicted time that nobody has checked: the first few, by how much of it is probably wrong"),
  notices: z.array(z.string()),
});

export type Selection = z.infer<typeof selectionSchema>;
export type Training = z.infer<typeof trainingSchema>;
export type Order = z.infer<typeof orderSchema>;
export type Model = z.infer<typeof modelSchema>;
export type Standing = z.infer<typeof standingSchema>;
export type TaskStanding = Standing["tasks"][number];
