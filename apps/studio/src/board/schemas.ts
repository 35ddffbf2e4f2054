import { z } from "zod";
import { errorSchema, pathSchema } from "../schemas.js";

export const progressSchema = z.object({
  stage: z.string(),
  done: z.number(),
  total: z.number().optional(),
  unit: z.string().optional(),
});

export const jobSchema = z.object({
  id: z.string(),
  kind: z.enum(["index", "train", "predict", "find", "reel", "screen", "deidentify", "ask", "summary"]),
  title: z.string(),
  recording: pathSchema.optional().describe("Where it is about only one"),
  state: z.enum(["waiting", "running", "done", "failed", "cancelled"]),
  progress: progressSchema.optional(),
  outcome: z.string().optional().describe("What it came to, in a sentence"),
  notices: z.array(z.string()).optional(),
  error: errorSchema.shape.error.optional(),
});

export type Job = z.infer<typeof jobSchema>;
