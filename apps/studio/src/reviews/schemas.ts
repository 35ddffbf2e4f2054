// What the routes of Review and Compare take and give. The page imports the types.
import { z } from "zod";
import { count, footageSchema, pageSchema, pathSchema } from "../schemas.js";

const text = z.string().trim().min(1).max(10_000);

const rating = z.int().min(1).max(5).optional();
const verdictSchema = z.enum(["accept", "edit", "reject"]);
const judgementSchema = z.object({
  ratings: z.strictObject({ accuracy: rating, clarity: rating, language: rating, consistency: rating }).optional(),
  verdict: verdictSchema.optional(),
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

const stateSchema = z.enum(["open", "verified", "rejected", "disputed"]);
const version = z.string().max(100).describe("Stands for the pair's question and answer");
const wordingSchema = z.object({ question: z.string(), reference: z.string() });
const taskTitles = z.array(z.tuple([z.string(), z.string()])).describe("Each task, and its title");

export const setQuerySchema = z.object({ set: pathSchema });
export const queueSchema = z.object({
  tasks: taskTitles,
  pairs: z
    .array(
      footageSchema.extend({
        id: z.string(),
        number: count.describe("From 1, in the order of the build. Reviews and exclusions do not change it"),
        version,
        task: z.string().optional(),
        question: z.string().describe("Empty if it is withdrawn"),
        test: z.boolean(),
        sampled: z.boolean().describe("It is in the 1% sample"),
        withdrawn: z.boolean().describe("Its footage has been excluded"),
      }),
    )
    .describe("With no answers, so that a list or a search shows none"),
});

const ownSchema = judgementSchema.extend({ times: z.record(z.string(), z.number()).optional() });
export const marksQuerySchema = setQuerySchema.extend({
  reviewer,
  mode: z
    .enum(["rate", "golden", "verdicts"])
    .describe("`verdicts` gives every state, so this reviewer's later verdicts on those pairs are not independent"),
});
export const marksSchema = z.object({
  marks: z.array(
    z.object({
      id: z.string(),
      own: ownSchema.optional(),
      state: z.enum([...stateSchema.options, "hidden"]).describe("`hidden` until this reviewer has given a verdict"),
      applied: z.boolean(),
      closed: z.enum(["seen", "left out"]).optional().describe("Why it can take no golden answer from this reviewer"),
    }),
  ),
  unapplied: count.describe("How many pairs applying the reviews would change"),
});

export const shownQuerySchema = setQuerySchema.extend({
  reviewer,
  id: z.string(),
  verdicts: z.stringbool().default(false).describe("Gives the others' verdicts before this reviewer has given one"),
});
export const shownSchema = wordingSchema.extend({
  id: z.string(),
  version,
  label: z.object({ finding: z.string(), values: z.array(z.string()) }).optional(),
  others: z
    .object({
      original: wordingSchema.extend({ version }),
      verdicts: z.array(
        z.object({
          key: z.string(),
          reviewer: z.string(),
          verdict: verdictSchema,
          wording: wordingSchema,
          comment: z.string().optional(),
          settles: z.boolean(),
          overruled: z.boolean(),
          at: z.number().optional(),
        }),
      ),
    })
    .optional(),
});

const touchSchema = setQuerySchema.extend({
  reviewer,
  id: z.string(),
  version,
  at: z.int().min(1).describe("When it was made, in milliseconds since 1970. It undoes nothing that is later"),
});
const hasItsEdit = ({ verdict, edit }: Judgement): boolean =>
  (verdict === "edit") === Boolean(edit?.question ?? edit?.reference);
export const changeSchema = z
  .strictObject({
    ...touchSchema.shape,
    ...judgementSchema.shape,
    comment: z.string().trim().max(10_000).optional().describe("Empty to remove it"),
  })
  .refine(hasItsEdit, 'A correction goes with the verdict "edit", and with no other')
  .refine(
    ({ golden, ratings, verdict, comment }) => !golden || (ratings ?? verdict ?? comment) === undefined,
    "A golden answer goes with nothing else",
  );
export const settlementSchema = z.strictObject({
  ...touchSchema.shape,
  settles: z.array(z.string().max(100)).min(1).max(1000).describe("The keys of the verdicts that were shown"),
  wording: z
    .object({ question: text, reference: z.string().trim().max(10_000) })
    .nullable()
    .describe("Null rejects the pair"),
});
export const appliedSchema = z.object({
  verified: count,
  rejected: count,
  disputed: count,
  golden: count,
  warnings: z.array(z.string()),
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
  reviewer: reviewer.optional().describe("Who is shown the references, and so can write no golden answers to them"),
  task: z.string().optional(),
  metric: metricSchema.default("rougeL"),
  least: z.coerce.number().optional(),
  most: z.coerce.number().optional(),
  order: z.enum(["worst", "best", "file"]).default("file"),
});
const scoresSchema = z.object({ count, metrics: z.record(z.string(), z.number().nullable()) });
export const comparisonSchema = z.object({
  runs: z.array(
    scoresSchema.extend({
      run: pathSchema,
      label: z.string().describe("As short as tells the runs apart"),
      byTask: z.array(scoresSchema.extend({ task: z.string() })),
    }),
  ),
  warnings: z.array(z.string()),
  tasks: z.array(z.string()),
  taskTitles,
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
export type Queue = z.infer<typeof queueSchema>;
export type QueuedPair = Queue["pairs"][number];
export type Own = z.infer<typeof ownSchema>;
export type MarksQuery = z.infer<typeof marksQuerySchema>;
export type Marks = z.infer<typeof marksSchema>;
export type Mark = Marks["marks"][number];
export type ShownQuery = z.infer<typeof shownQuerySchema>;
export type Shown = z.infer<typeof shownSchema>;
export type Wording = z.infer<typeof wordingSchema>;
export type ReviewChange = z.infer<typeof changeSchema>;
export type Settlement = z.infer<typeof settlementSchema>;
export type Applied = z.infer<typeof appliedSchema>;
export type ReviewProgress = z.infer<typeof progressSchema>;
export type ComparisonQuery = z.infer<typeof comparisonQuerySchema>;
export type Comparison = z.infer<typeof comparisonSchema>;
