import { z } from "zod";
import { errorSchema, pathSchema } from "../schemas.js";

export const progressSchema = z.object({
  stage: z.string(),
  done: z.number(),
  total: z.number().optional(),
  unit: z.string().optional(),
  detail: z.string().optional(),
  secondsLeft: z.number().optional(),
});

export const jobSchema = z.object({
  id: z.string(),
  kind: z.enum(["index", "train", "predict", "reel", "screen", "deidentify", "ask"]),
  title: z.string(),
  recording: pathSchema.optional().describe("Where it is about only one"),
  state: z.enum(["waiting", "running", "done", "failed", "cancelled"]),
  progress: progressSchema.optional(),
  outcome: z.string().optional().describe("What it came to, in a sentence"),
  notices: z.array(z.string()).optional(),
  error: errorSchema.shape.error.optional().describe("Its code is INTERRUPTED if the studio stopped meanwhile"),
  cause: z.string().optional().describe("The error as a technician needs it, where that says more"),
  resumable: z.boolean().optional().describe("Whether /api/jobs/resume can start it again once it has ended"),
});

export type Job = z.infer<typeof jobSchema>;
