// A timeline as JSON, and the part of it that the other forms carry beside their segments.
import { badData, FileFormat, type Origin } from "@surgkit/base/internal";
import { isProvenance, type Provenance } from "@surgkit/video";
import { z } from "zod";
import { spansOf, unite } from "./spans.js";
import { STAMP, type Timeline, type TimelineStep } from "./timeline.js";

export const SOURCES = ["labelled", "predicted", "confirmed"] as const;

const ENDS_AFTER = "must end after it starts";
const span = z.object({ from: z.number(), to: z.number() }).refine(({ from, to }) => to > from, ENDS_AFTER);
/** JSON writes Infinity as null. */
const openSpan = z
  .object({ from: z.number(), to: z.union([z.number(), z.literal([null, Infinity]).transform(() => Infinity)]) })
  .refine(({ from, to }) => to > from, ENDS_AFTER);
const score = z.number().nullable();

/** Steps come by the hundred thousand, and checking each class's name with zod would take most of the time. */
const scores = z.custom<TimelineStep["scores"]>(
  (value) => typeof value === "object" && value !== null && Object.values(value).every(Number.isFinite),
  "must give each class a number",
);
const step = z.object({
  span,
  scores,
  labels: z.array(z.string()).optional(),
  trueSpans: z.array(z.object({ span, labels: z.array(z.string()).readonly() })).optional(),
});

export const validationSchema = z.object({
  operations: z.number(),
  accuracy: z.number(),
  balancedAccuracy: z.number(),
  meanAveragePrecision: z.number().optional(),
  classes: z.record(
    z.string(),
    z.object({ seconds: z.number(), precision: score, recall: score, averagePrecision: score.optional() }),
  ),
});

const detailsSchema = z.object({
  operation: z.string(),
  task: z.string(),
  classes: z.array(z.string()).optional(),
  multiLabel: z.boolean().optional(),
  notices: z.array(z.string()).optional(),
  model: z.string().optional(),
  recording: z.string().optional(),
  footage: z.custom<Provenance>(isProvenance, "this is not what Surgkit writes").optional(),
  sampling: z.object({ frames: z.number(), frameSeconds: z.number(), every: z.number() }).optional(),
  smoothing: z.object({ seconds: z.number(), lookedAhead: z.boolean(), decoded: z.boolean().optional() }).optional(),
  unknown: z.array(span).optional(),
  watched: z.array(openSpan).optional(),
  partial: z.array(span).optional(),
  covered: z.array(span).optional(),
  calibrated: z.boolean().optional(),
  validation: validationSchema.optional(),
  seen: z.boolean().optional(),
});

const timelineSchema = detailsSchema.extend({
  // One that does not say whose it is counts as predicted, so that it is never taken for the truth.
  segments: z
    .array(
      z.object({
        span,
        label: z.string(),
        confidence: z.number().default(1),
        source: z.enum(SOURCES).default("predicted"),
      }),
    )
    .optional(),
  steps: z.array(step).optional(),
});

/** What a file says of a timeline. `assemble` works out the rest. */
export type Draft = z.infer<typeof timelineSchema>;

const FORMAT = new FileFormat({
  name: STAMP.format,
  version: STAMP.version,
  schema: timelineSchema,
  handWritten: true,
  migrations: {
    // Only a model made timelines then.
    1: ({ segments, ...rest }) => ({
      ...rest,
      segments: Array.isArray(segments) ? segments.map((one: object) => ({ ...one, source: "predicted" })) : segments,
    }),
  },
});

export const isStamped = (document: unknown): boolean =>
  (document as { format?: unknown } | null | undefined)?.format === STAMP.format;

export const parseDraft = (document: unknown, origin: Origin): Draft => FORMAT.parse(document, origin);

/** A lone timeline, or an operation's `tasks`. */
export function parseDocument(document: unknown, { file }: Origin): Draft[] {
  const { operation, tasks } = document as { operation?: unknown; tasks?: unknown };
  if (tasks === undefined) return [parseDraft(document, { file })];
  const version = FORMAT.versionOf(document, { file });
  if (!Array.isArray(tasks)) throw badData({ file }, 'Its "tasks" is not a list.', "Write a list of timelines.");
  return tasks.map((task: object, i) =>
    parseDraft({ version, operation, ...task }, { file: `${file}, task ${i + 1}` }),
  );
}

/** All but the segments and steps. */
export function detailsOf(timeline: Timeline): object {
  const { steps, covered = steps.length > 0 ? unite(spansOf(steps)) : undefined } = timeline;
  // Subtitles and Label Studio's tasks leave this machine, and need not say where its files are.
  const notices = timeline.notices.map((text) => text.replace(/(?<!\S)\.{0,2}\/\S+\//g, ""));
  return { ...timeline, notices, covered, segments: undefined, steps: undefined };
}
