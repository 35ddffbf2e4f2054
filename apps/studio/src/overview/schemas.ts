// What the home page's routes give. The page imports the types.
import { z } from "zod";
import { taskSchema } from "../labels/schemas.js";
import { privacyStateSchema } from "../privacy/schemas.js";
import { count, pathSchema, seconds } from "../schemas.js";

const span = z.object({ from: seconds, to: seconds });

const ribbonSchema = z.object({
  end: seconds.describe("The recording's length or, until that is known, the end of what is said of it"),
  marks: z
    .array(span.extend({ label: z.string(), predicted: z.literal(true).optional() }))
    .describe("In order. Over 200 are rounded to a 200th of the length. None lies in excluded time"),
  disputes: z.array(span),
  excluded: z.array(span),
});

const operationSchema = z.object({
  recording: pathSchema,
  name: z.string(),
  opened: z.boolean().describe("Until it has been, what another copy's manifest excludes of it may be unknown"),
  duration: seconds.nullable(),
  problem: z.string().optional().describe("Why it cannot be opened"),
  indexed: z.number().nullable().describe("From 0 to 1, under the present encoder and exclusions. Null while unknown"),
  ribbon: ribbonSchema.nullable().describe("Null while its labels, or what is excluded, are being read"),
  labelled: seconds.describe("How much of it people have marked for the task, and agree on"),
  predicted: seconds.describe("How much only a model has spoken of"),
  authors: z.array(z.string()),
  privacy: privacyStateSchema,
});

export const operationsQuerySchema = z.object({
  task: z
    .string()
    .max(100)
    .optional()
    .describe("Of the ribbons. The default is the first in which one class holds at a time"),
  since: z.string().max(100).optional().describe("A `version`. If that still holds, the reply has nothing else"),
});
const overviewSchema = z.object({
  version: z.string(),
  basis: z.string().describe("Changes with the recordings, labels, predictions and exclusions, as the cohort may"),
  task: z.string().nullable(),
  tasks: z.array(taskSchema),
  pending: count.describe("How many are still being looked at. Ask again until there are none"),
  operations: z.array(operationSchema),
  notices: z.array(z.string()),
});
export const operationsSchema = z.union([overviewSchema, overviewSchema.pick({ version: true })]);

export const cohortQuerySchema = z.object({
  by: z.string().max(100).optional().describe("One of `columns`. The default is the surgeon, where tables give that"),
});

const figureSchema = z.object({
  task: z.string(),
  label: z.string().nullable().describe("Null for the whole operation"),
  seconds,
  at: seconds.describe("Where it starts"),
  predicted: z.boolean(),
  unusual: z.boolean(),
});
export const cohortSchema = z.object({
  findings: z.array(z.string()),
  notices: z.array(z.string()),
  models: z
    .array(z.object({ task: z.string(), operations: count, accuracy: z.number().nullable(), testedOn: count }))
    .describe("Those whose predictions are among the figures, with their validated accuracy from 0 to 100"),
  columns: z.array(z.string()).describe("What the operations can be grouped by"),
  by: z.string().nullable(),
  distributions: z.array(figureSchema.pick({ task: true, label: true }).extend({ median: seconds })),
  operations: z.array(
    z.object({
      name: z.string(),
      recording: pathSchema.nullable().describe("Null where the folder has only its labels"),
      date: z.string().optional(),
      group: z.string().optional(),
      figures: z.array(figureSchema).describe("Only those that were seen whole"),
      outliers: z.array(z.object({ reason: z.string(), at: seconds, predicted: z.boolean() })),
    }),
  ),
});

export type Ribbon = z.infer<typeof ribbonSchema>;
export type Operation = z.infer<typeof operationSchema>;
export type OperationsQuery = z.infer<typeof operationsQuerySchema>;
export type Overview = z.infer<typeof overviewSchema>;
export type Figure = z.infer<typeof figureSchema>;
export type CohortCharts = z.infer<typeof cohortSchema>;
