// An answer as the API gives it and the history keeps it. The page imports the types.
import { z } from "zod";
import { count, seconds } from "./schemas.js";

/** A label may mark an instant. */
const span = z.object({ from: z.number(), to: z.number() });
const score = z.number().nullable();
const evidence = z.array(span.extend({ task: z.string().optional(), label: z.string().optional() }));

/** What `study.ask` gives. Loose, so that a report and a follow-up have all of it. */
export const studyAnswerSchema = z.looseObject({
  question: z.string(),
  limits: span.partial().optional().describe("The part of the recording that the question was limited to"),
  answer: z.string().describe("Whole sentences, with any doubt that could change the result. It never holds a guess"),
  source: z
    .enum(["labels", "timeline", "model", "none"])
    .describe("People's labels, a predicted timeline, a validated model, or nothing that establishes an answer"),
  value: z
    .union([z.number(), z.boolean(), z.string(), z.array(z.string())])
    .nullable()
    .describe("Seconds for a time or a duration, a count, a yes or no, a class's name, or a list of names"),
  evidence: evidence.describe("The spans that it rests on, or that a model saw"),
  reading: z.looseObject({ text: z.string() }).optional().describe("How the question was understood"),
  accuracy: z
    .array(z.looseObject({ task: z.string(), label: z.string(), operations: count, precision: score, recall: score }))
    .optional()
    .describe("From 0 to 100 for each predicted class that it rests on, on operations that its model had not seen"),
  guess: z.string().optional().describe("A model's words that nothing establishes. Show them only as unverified"),
  view: z
    .object({ spans: z.array(span), why: z.string() })
    .optional()
    .describe("What a model was shown, and why. It is absent where none looked"),
  frames: z
    .array(z.object({ index: count, time: seconds, score: z.number(), rank: count.nullable() }))
    .describe("Those that a model saw"),
  model: z.string().optional(),
  confidence: z.number().optional().describe("A model's, from 0 to 1"),
  validation: z
    .looseObject({ kind: z.string(), operations: count, asked: count, answered: count, right: count })
    .optional()
    .describe("How a validated model did on this kind of question"),
  stopReason: z.enum(["end", "maxTokens", "context"]).optional(),
  tokens: z.object({ memory: count, prompt: count, answer: count }).optional(),
  notices: z.array(z.string()),
});

export const answerSchema = studyAnswerSchema.extend({
  id: z.uuid(),
  asked: z.iso.datetime(),
  span: span.describe("What was asked about"),
  unvouched: z.string().optional().describe("Why the recording must not be shown as this answer's evidence"),
  withdrawn: z.literal(true).optional().describe("It spoke of footage that is now hidden, so its words are not given"),
});

export const answersSchema = z.object({
  version: z.string().nullable().describe("Of the recording that they were checked against"),
  answers: z.array(answerSchema),
  notices: z.array(z.string()),
});

const sentenceSchema = z.object({
  text: z.string(),
  evidence,
  predicted: z.boolean().describe("Whether it rests on a prediction that nobody has checked"),
});
export const summarySchema = z.object({
  version: z.string().describe("Of the recording, as it was summarized"),
  sections: z.array(z.object({ title: z.string(), sentences: z.array(sentenceSchema) })),
  notices: z.array(z.string()).describe("What a reader must know, such as how often the model is right"),
  warnings: z.array(z.string()).describe("What was doubtful in the files"),
  text: z.string().describe("All but the warnings, as plain text"),
});

export type Evidence = z.infer<typeof evidence>;
export type DraftSummary = z.infer<typeof summarySchema>;
export type GivenAnswer = z.infer<typeof studyAnswerSchema>;
export type SavedAnswer = z.infer<typeof answerSchema>;
export type Answers = z.infer<typeof answersSchema>;
