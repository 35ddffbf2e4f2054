import { FileFormat } from "@surgkit/base/internal";
import { questionSchema, spanSchema } from "@surgkit/datasets/internal";
import { isProvenance, type Provenance } from "@surgkit/video";
import { z } from "zod";

export const CONTROLS = ["noVideo", "otherVideo", "shuffled"] as const;
/** The same question with no video, with another operation's, or with its frames out of order. */
export type Control = (typeof CONTROLS)[number];

export const framesSchema = z.array(
  z.object({ index: z.number().optional(), time: z.number(), score: z.number(), rank: z.number().nullable() }),
);

/** The ids and pictures that a row was made from. `digest` stands for the very frames that the model was shown. */
export type Footage = Provenance & { digest?: string };

const shared = {
  id: z.string().min(1),
  operation: z.string().optional(),
  // Read only so that a report can hide them. Other tools put other things under these names.
  patient: z.string().optional().catch(undefined),
  surgeon: z.string().optional().catch(undefined),
  video: z.string().optional().catch(undefined),
  task: z.string().optional(),
  subset: z.string().optional(),
  span: spanSchema.optional(),
  footage: z.custom<Footage>(isProvenance).optional(),
};

export const answerRowSchema = z.object({
  ...questionSchema.pick({ label: true, support: true, verified: true, golden: true }).shape,
  ...shared,
  question: z.string().optional(),
  /** The right answer, or several. It may be left to the question set. */
  reference: z.union([z.string(), z.array(z.string()).min(1)], "must be text, or a list of texts").optional(),
  /** Absent, it is scored as an empty answer. */
  prediction: z.string().optional(),
  /** How sure the model was, from 0 to 1. Other tools put other things under this name, and those are ignored. */
  confidence: z.number().min(0).max(1).optional().catch(undefined),
  /** What the model was told of the span's timeline. */
  context: z.string().optional().catch(undefined),
  level: z.string().optional(),
  /** Seconds, for a question that has no `span`. */
  duration: z.number().min(0).optional(),
  /** As `ask` gives them. */
  frames: framesSchema.optional(),
  /** The answers under each control. */
  controls: z.partialRecord(z.enum(CONTROLS), z.string()).optional(),
});
/**
 * A model's answer to one question. In a file, letter case and punctuation in a field's name do not count, unknown
 * fields are ignored, and rows without ids are numbered from 1. A column `answer` stands for whichever of `reference`
 * and `prediction` is missing. Intervals need `operation` on every row. `label`, `support`, `verified` and `golden` are
 * a question's, and `support` with `frames` scores frame selection.
 */
export type AnswerRow = z.infer<typeof answerRowSchema>;

export const classificationRowSchema = z.object({
  ...shared,
  /** The true classes. In a table, write them as `a|b`. */
  labels: z.array(z.string()),
  /**
   * By class. Higher is likelier, on any scale. A table has columns such as `score:hook`. A list is named by the row's
   * `classes`, or numbered from 0.
   */
  scores: z.record(z.string(), z.number()),
  /** In a timeline, whether later footage changed these scores, as smoothing may. */
  lookedAhead: z.boolean().optional(),
  /** The true classes within `span`, where they may change. Timeline scores go by these, and not by `labels`. */
  trueSpans: z.array(z.object({ span: spanSchema, labels: z.array(z.string()) })).optional(),
  /** What a reader of the scores must know, such as that the model has seen this operation. Each becomes a warning. */
  caveats: z.array(z.string()).optional(),
});
/**
 * A model's scores for one clip or frame. Rows with a `span` also make a timeline. In a task named for phases or steps,
 * a row with no label is unlabelled time, and is left out.
 */
export type ClassificationRow = z.infer<typeof classificationRowSchema>;

export type PredictionRow = AnswerRow | ClassificationRow;

/** `predict` writes answers in this format. Reading takes only its version check, since a row may be of either kind. */
export const ROW_FORMAT = new FileFormat({
  name: "surgkit-prediction",
  version: 1,
  schema: answerRowSchema,
  handWritten: true,
});
