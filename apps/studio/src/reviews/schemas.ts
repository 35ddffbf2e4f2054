// What the routes of Review and Compare take and give. The page imports the types.
import { z } from "zod";
import { count, footageSchema, pageSchema, pathSchema } from "../schemas.js";

const text = z.string().trim().min(1).max(10_000);

const rating = z.int().min(1).max(5).optional();
const judgementSchema = z.object({
  ratings: z.strictObject({ accuracy: rating, clarity: rating, language: rating, consistency: rating }).optional(),
  verdict: z.enum(["accept", "edit", "reject"]).optional(),
  edit: z.object({ question: text.optional(), reference: text.optional() }).optional(),
  comment: text.optional(),
  golden: text.optional().describe("An answer written without seeing the set's own. It goes with nothing else"),
});

const reviewer = text.max(100);
export const pairQuerySchema = z.object({
  set: pathSchema,
  reviewer,
  mode: z
    .enum(["rate", "golden"])
    .describe("Whoever is sent a test pair to rate can no longer write its golden answer"),
  scope: z.enum(["sample", "test", "all"]).default("all").describe("`sample` is 1% of each task in each subset"),
  position: z.coerce
    .number()
    .int()
    .min(0)
    .optional()
    .describe("The default is the first that this reviewer has not finished"),
  towards: z
    .enum(["start", "end"])
    .default("end")
    .describe("Which way to pass over a pair that is withdrawn, because its footage has been excluded"),
});
export const pairSchema = z.object({
  position: count,
  total: count,
  done: count,
  withdrawn: count.optional().describe("After the last pair, how many of those that are not done were passed over"),
  pair: footageSchema
    .extend({
      id: z.string(),
      task: z.string().optional(),
      question: z.string(),
      reference: z.string().optional().describe("Never sent for a golden answer, and nor is the label"),
      label: z.object({ finding: z.string(), values: z.array(z.string()) }).optional(),
      own: judgementSchema,
    })
    .nullable(),
});
export const reviewSchema = z.strictObject({
  set: pathSchema,
  reviewer,
  pair: z
    .object({ id: z.string(), question: z.string(), reference: z.string().optional() })
    .describe("As it was shown"),
  ...judgementSchema.shape,
});

const mean = z.number().optional();
export const progressSchema = z.object({
  pairs: count,
  reviewed: count,
  disputed: z.array(z.string()),
  reviewers: z.array(z.object({ name: z.string(), accepted: count, edited: count, rejected: count, golden: count })),
  tasks: z.array(
    z.object({ task: z.string(), reviews: count, accuracy: mean, clarity: mean, language: mean, consistency: mean }),
  ),
  agreement: z.array(z.object({ reviewers: z.array(z.string()), pairs: count, agreed: count, kappa: mean })),
});

const metricSchema = z.enum(["rougeL", "meteor", "cider", "answerBleu"]);
export const comparisonQuerySchema = pageSchema.extend({
  run: pathSchema,
  other: pathSchema.optional().describe("A run whose answers are set beside the first's"),
  task: z.string().optional(),
  metric: metricSchema.default("rougeL"),
  least: z.coerce.number().optional(),
  most: z.coerce.number().optional(),
  order: z.enum(["worst", "best", "file"]).default("file"),
});
export const comparisonSchema = z.object({
  runs: z.array(z.object({ run: pathSchema, count, metrics: z.record(z.string(), z.number().nullable()) })),
  warnings: z.array(z.string()),
  tasks: z.array(z.string()),
  total: count,
  rows: z.array(
    footageSchema.extend({
      id: z.string(),
      task: z.string().optional(),
      question: z.string().optional(),
      references: z.array(z.string()),
      answers: z.array(z.object({ prediction: z.string(), score: z.number() }).nullable()).describe("One for each run"),
    }),
  ),
});

export type Judgement = z.infer<typeof judgementSchema>;
export type PairQuery = z.infer<typeof pairQuerySchema>;
export type ReviewPosition = z.infer<typeof pairSchema>;
export type ReviewRequest = z.infer<typeof reviewSchema>;
export type ReviewProgress = z.infer<typeof progressSchema>;
export type ComparisonQuery = z.infer<typeof comparisonQuerySchema>;
export type Comparison = z.infer<typeof comparisonSchema>;
