// What the routes that find moments take and give. The page imports the types.
import { z } from "zod";
import { count, pathSchema, seconds } from "../schemas.js";
import { SEARCH_LIMITS } from "./limits.js";

const name = z.string().trim().min(1).max(100);
const examples = z.array(z.strictObject({ recording: pathSchema, time: seconds })).max(SEARCH_LIMITS.examples);
const top = count.min(1).max(SEARCH_LIMITS.moments).default(24);

export const searchSchema = z.union([
  z.strictObject({ like: examples.min(1), unlike: examples.default([]), top }),
  z.strictObject({ task: name, label: name, top }),
]);

export const momentSchema = z.object({
  recording: pathSchema,
  from: seconds,
  to: seconds,
  time: seconds.describe("Where it is most like the examples, or the middle of a label"),
  score: z.number().describe("By examples, 1 is just like them and 0 is average. It is no probability"),
  label: z.string().optional(),
  predicted: z.boolean().optional().describe("Whether only a model has given it that label"),
});

export const foundSchema = z.object({
  moments: z.array(momentSchema).describe("Best first"),
  total: count.optional().describe("By class, how many there are before `top`"),
  unindexed: z.array(pathSchema).describe("Not searched by example, until `POST /api/index` has indexed them"),
  notices: z.array(z.string()),
});

const reelMomentSchema = momentSchema
  .pick({ recording: true, from: true, to: true, label: true, predicted: true })
  .refine(({ from, to }) => from < to, "It must end after it starts");
export const reelRequestSchema = z.strictObject({
  moments: z.array(reelMomentSchema).min(1).max(SEARCH_LIMITS.moments),
});

export const reelSchema = z.object({
  id: z.uuid().describe("That of the job that cut it"),
  moments: count,
  seconds,
  withdrawn: z.boolean().describe("Some of its footage has since been hidden, so it has been deleted"),
});
export const reelsSchema = z.object({ reels: z.array(reelSchema) });

export type Search = z.infer<typeof searchSchema>;
export type Moment = z.infer<typeof momentSchema>;
export type Found = z.infer<typeof foundSchema>;
export type ReelRequest = z.infer<typeof reelRequestSchema>;
export type Reel = z.infer<typeof reelSchema>;
