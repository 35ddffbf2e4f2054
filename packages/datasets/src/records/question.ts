import { z } from "zod";
import { markersSchema } from "./pseudonyms.js";
import { partSchema, spanSchema } from "./record.js";

export const LEVELS = ["perception", "assessment", "reasoning"] as const;

export const questionSchema = z.object({
  /** It does not depend on the build's seed. */
  id: z.string().min(1),
  /** Whatever `openRecording` opens with no options. Absolute here; in a file, relative to that file. */
  video: z.string().min(1),
  /** Seconds. The whole video if absent. */
  span: spanSchema.optional(),
  /** The `sourceIds` of the recording when the set was built. Rows that have one in common share footage. */
  sourceIds: z.array(z.string()).optional(),
  question: z.string().trim().min(1),
  /** The right answer. */
  reference: z.string(),
  operation: z.string().optional(),
  patient: z.string().optional(),
  surgeon: z.string().optional(),
  ...markersSchema.shape,
  /** One of the paper's abbreviations, such as `TP` or `CVSA`, or any other name. */
  task: z.string().optional(),
  level: z.enum(LEVELS).optional(),
  /** The dataset, or a hospital's site. */
  subset: z.string().optional(),
  part: partSchema.optional(),
  /** The answer as classes, for scoring through the verbalizer. */
  label: z
    .object({
      /** A finding in the question set's codebook, whose scale holds `values`. */
      finding: z.string(),
      /** One value, or any number for a finding that takes several at once. */
      values: z.array(z.string()),
    })
    .optional(),
  /** What is asked about, such as `hook`, and when the frames that show it occur. The span's other frames do not. */
  support: z.object({ subject: z.string(), spans: z.array(spanSchema) }).optional(),
  /** A reviewer has accepted or corrected this pair. */
  verified: z.boolean().optional(),
  /** An expert wrote `reference` without seeing a generated answer. */
  golden: z.boolean().optional(),
  /**
   * How it was made. Where they apply, also `segment`, `template`, `wording`, `model`, `keyframe`, `reviewers` and
   * `edited`.
   */
  provenance: z
    .looseObject({
      writer: z.enum(["template", "llm", "expert", "imported"]),
      dataset: z.string().optional(),
      licence: z.string().optional(),
    })
    .optional(),
});
/** One row of a question set. */
export type Question = z.infer<typeof questionSchema>;
