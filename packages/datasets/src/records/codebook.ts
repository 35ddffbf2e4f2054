import { z } from "zod";

export const findingSchema = z.object({
  /** The task under which records list it. */
  name: z.string().min(1),
  /** A noun phrase for use in sentences, such as `dense adhesions`. The default is the name. */
  title: z.string().optional(),
  definition: z.string(),
  /** Decides the task of its questions. */
  kind: z.enum(["difficulty", "adverse-event", "skill", "cvs", "other"]),
  /** Its values in rising order. For something that is present or not, the first means absent. */
  scale: z.array(z.string().min(1)).min(2),
  /** Whether several values hold at once, as instruments do. */
  multiple: z.boolean().optional(),
  /** Other words for a value of the scale. */
  synonyms: z.record(z.string(), z.array(z.string())).optional(),
  /** The phases in which it is assessed, or all if absent. To record it in another is an error. */
  phases: z.array(z.string()).optional(),
  /**
   * Whether a blank cell means the first value of the scale, rather than that nobody looked. `n/a` and `unknown` always
   * mean the latter.
   */
  blankMeansAbsent: z.boolean(),
  /** What it means for the conduct of the operation. Planning questions are written from this alone. */
  implication: z.string().optional(),
});
export type Finding = z.infer<typeof findingSchema>;

/** What each finding means. Templates, the generator and the verbalizer share it. */
export interface Codebook {
  findings: Finding[];
}
