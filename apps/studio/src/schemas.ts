// What the API takes and gives. The page imports the types.
import { z } from "zod";

export const pathSchema = z.string().min(1).max(4096).describe("A path within the served folder");
export const seconds = z.number().min(0);
const text = z.string().trim().min(1).max(10_000);
export const count = z.int().min(0);

export const spanSchema = z
  .object({ from: seconds, to: seconds })
  .refine(({ from, to }) => from < to, "It must end after it starts");
const rectangleSchema = z.object({ x: count, y: count, width: count.min(1), height: count.min(1) });
const exclusionsSchema = z.strictObject({
  exclude: z.array(spanSchema).default([]),
  masks: z.array(rectangleSchema).default([]).describe("In pixels of the whole frame, before any crop"),
});

export const errorSchema = z.object({ error: z.object({ message: z.string(), type: z.string(), code: z.string() }) });

export const sessionSchema = z.object({
  key: z.string().describe("A bearer token that lasts until the studio stops"),
  pass: z.string().describe("As `pass` in a query, it opens the routes that give footage, and no other"),
});

export const statusSchema = z.object({
  folder: z.string(),
  study: z.string().describe("Tells this folder from any other that is served at the same address"),
  classifier: z.boolean(),
  questions: count.describe("How many are being answered, or waiting"),
});

export const kindSchema = z.enum(["recordings", "sets", "runs"]);
export const listingSchema = z.object({ total: count, paths: z.array(z.string()), notices: z.array(z.string()) });

const elsewhereSchema = z.object({
  handle: z.string(),
  manifest: z.string().describe("Its path in the served folder, or else only its name"),
  owner: pathSchema.nullable().describe("The recording whose manifest that is. Null outside the served folder"),
  inManifest: z.boolean().describe("If so, it is lifted by removing it there, and otherwise by its handle"),
  span: spanSchema.optional(),
  mask: rectangleSchema.optional(),
  crop: rectangleSchema.optional(),
});

export const recordingSchema = z.object({
  recording: pathSchema,
  version: z.string().describe("Changes with its files, exclusions and masks"),
  duration: seconds,
  direct: z
    .boolean()
    .describe("Whether its own file is served. It never is where anything is hidden, or a player may keep other time"),
  preview: z.object({ fps: z.number(), starts: z.array(seconds).describe("The time of each piece's first frame") }),
  visible: rectangleSchema.describe("The part of the whole frame that is shown"),
  ...exclusionsSchema.shape,
  hidden: z.array(spanSchema).describe("Each run of frames that any manifest excludes, up to the next frame shown"),
  elsewhere: z.array(elsewhereSchema).describe("What other manifests hide of the same footage, as it falls on this"),
  notices: z.array(z.string()),
});
const MOST_STILL_PIXELS_ACROSS = 6000;
export const stillsSchema = z
  .object({
    recording: pathSchema,
    version: z.string().describe("Refused unless the recording still has it"),
    times: z
      .string()
      .transform((list) => list.split(",").map(Number))
      .pipe(z.array(seconds).max(16))
      .describe("Up to 16, in seconds, between commas"),
    width: z.coerce.number().int().min(16).max(1920).describe("In pixels. No picture is enlarged"),
    form: z.enum(["jpeg", "bmp"]).default("jpeg"),
  })
  .refine(
    ({ times, width }) => times.length * width <= MOST_STILL_PIXELS_ACROSS,
    `The pictures' widths may add up to ${MOST_STILL_PIXELS_ACROSS} pixels at most`,
  );
export const changeSchema = z.strictObject({
  recording: pathSchema,
  add: exclusionsSchema.optional(),
  remove: exclusionsSchema.optional(),
  lift: z.array(z.string()).optional().describe("Handles from the recording's `elsewhere`"),
});
export const excludedSchema = recordingSchema.extend({
  uncovered: z.array(z.string()).describe("A warning for each file or store that the change did not reach"),
});

export const questionSchema = z.strictObject({
  recording: pathSchema,
  question: text,
  span: spanSchema.optional(),
  frames: count.min(1).max(512).optional(),
  topK: count.min(1).optional(),
  maxTokens: count.min(1).max(4096).optional(),
  temperature: z.number().min(0).optional(),
  seed: count.optional(),
});

export const timelineSchema = z.object({
  task: z.string(),
  classes: z.array(z.string()),
  multiLabel: z.boolean(),
  smoothing: z.object({ seconds, lookedAhead: z.boolean() }),
  segments: z.array(
    // Timelines that an earlier release stored do not say so.
    z.object({
      span: spanSchema,
      label: z.string(),
      confidence: z.number(),
      source: z.literal("predicted").default("predicted"),
    }),
  ),
  notices: z.array(z.string()),
});

export const footageSchema = z.object({
  recording: pathSchema.nullable().describe("Null where the video is not within the served folder"),
  span: spanSchema.optional(),
});

export const pageSchema = z.object({
  offset: z.coerce.number().int().min(0).default(0),
  limit: z.coerce.number().int().min(1).max(10_000).default(100),
});

export type ErrorBody = z.infer<typeof errorSchema>;
export type Session = z.infer<typeof sessionSchema>;
export type Status = z.infer<typeof statusSchema>;
export type Kind = z.infer<typeof kindSchema>;
export type Listing = z.infer<typeof listingSchema>;
export type Span = z.infer<typeof spanSchema>;
export type Exclusions = z.infer<typeof exclusionsSchema>;
export type RecordingDetails = z.infer<typeof recordingSchema>;
/** A message of `/api/watch`. */
export type WatchMessage = { result: RecordingDetails } | { error: { message: string } } | { doubt: true };
export type StillsQuery = z.infer<typeof stillsSchema>;
export type ExclusionChange = z.input<typeof changeSchema>;
export type QuestionRequest = z.infer<typeof questionSchema>;
export type PhaseTimeline = z.infer<typeof timelineSchema>;
export type Footage = z.infer<typeof footageSchema>;
