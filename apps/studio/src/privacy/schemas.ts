// What the routes for privacy take and give. The page imports the types.
import { z } from "zod";
import { count, pathSchema, seconds, spanSchema } from "../schemas.js";

const author = z.string().trim().min(1).max(100);
const rectangle = z.object({ x: count, y: count, width: count.min(1), height: count.min(1) });
const footage = z
  .string()
  .regex(/^[0-9a-f]{32}$/)
  .describe("Names the footage. It survives a rename, and changes when a file is replaced");
/** One of the two. */
const extent = { span: spanSchema.optional(), mask: rectangle.optional() };
const oneExtent = z.strictObject(extent).refine(({ span, mask }) => !span !== !mask, "Give a span or a mask");
const uncovered = z.array(z.string()).optional().describe("Each file or store that its latest decision did not reach");

export const privacyStateSchema = z.discriminatedUnion("state", [
  z.object({ state: z.literal("unchecked") }),
  z.object({ state: z.literal("waiting"), suggestions: z.int().min(1) }),
  z.object({ state: z.literal("checked"), by: z.string(), at: z.string() }),
]);
export type PrivacyState = z.infer<typeof privacyStateSchema>;

const suggestionSchema = z.object({
  id: z.string(),
  ...extent,
  seen: spanSchema.optional().describe("When a mask's text was on screen"),
  status: z
    .enum(["waiting", "accepted", "dismissed", "hidden"])
    .describe("One that is `hidden` is undecided, but does not show anyway"),
  turn: count.describe("How many decisions have been made about it"),
  author: z.string().optional().describe("Of the latest"),
});

export const copySchema = z.object({
  footage,
  recording: pathSchema.describe("Its original, as that was called when the copy was made"),
  state: z.enum(["ready", "withdrawn", "unfinished"]).describe("Only one that is `ready` can be fetched"),
  made: z
    .object({
      name: z.string().describe("Its pseudonym"),
      at: z.string(),
      duration: seconds,
      bytes: count,
      hasLabels: z.boolean(),
      undecided: count.describe("How many suggestions it hides that nobody had decided"),
    })
    .optional(),
  hasSheet: z.boolean().describe("False once its contact sheet pictures something that has been hidden since"),
});

export const privacySchema = z.object({
  footage,
  shown: z.string().describe("Changes with what the recording shows"),
  privacy: privacyStateSchema,
  screening: z.object({ at: z.string(), caveat: z.string(), lookedOutside: z.boolean() }).optional(),
  suggestions: z.array(suggestionSchema),
  check: z.object({ author: z.string(), at: z.string(), lapsed: z.boolean() }).optional(),
  others: z
    .array(z.object({ handle: z.string(), owner: pathSchema, offset: z.number(), duration: seconds, ...extent }))
    .describe(
      "Entries of `elsewhere` as their owners have them. An owner starts at `offset` here, and has that `duration`",
    ),
  copy: copySchema.optional(),
  changes: z
    .array(
      z.object({
        id: z.string(),
        author: z.string(),
        at: z.string(),
        hid: z.object(extent).optional(),
        restored: z.array(z.object(extent)),
      }),
    )
    .describe("What each decision has hidden or restored, the latest first"),
  uncovered,
});

export const decisionSchema = z
  .strictObject({
    id: z.string().min(8).max(100).describe("Made by the client. A decision that is sent twice is made once"),
    recording: pathSchema,
    footage: footage.optional().describe("It is refused if the recording is other footage by then"),
    author,
    hide: oneExtent.optional(),
    restore: oneExtent.optional().describe("As its manifest has it. With `hide`, what the two share never shows"),
    lift: z.array(z.string().max(100)).min(1).max(100).optional().describe("Handles from the recording's `elsewhere`"),
    suggestion: z
      .strictObject({
        id: z.string().max(100),
        turn: count.describe("As it was shown. It is refused if a decision has been made since"),
        verdict: z.enum(["accepted", "dismissed", "reopened"]),
      })
      .optional(),
  })
  .refine(
    ({ hide, restore, lift, suggestion }) =>
      suggestion ? !restore && !lift && !hide === (suggestion.verdict !== "accepted") : (hide ?? restore ?? lift),
    "Say what to hide, restore or lift. A suggestion that is accepted takes only `hide`, and any other nothing",
  );
export const decidedSchema = z.object({ done: z.literal(true), uncovered });

export const privacyOrderSchema = z.strictObject({
  kind: z.enum(["screen", "deidentify"]),
  recording: pathSchema.optional(),
});

export const checkSchema = z.strictObject({
  recording: pathSchema,
  shown: z.string().max(100).describe("As it was when the person checked it"),
  author,
  checked: z.boolean().describe("False takes a check back"),
});

export const copyRefSchema = z.strictObject({ footage });
export const partSchema = copyRefSchema.extend({ part: z.enum(["video", "labels", "sheet"]) });

export type Privacy = z.infer<typeof privacySchema>;
export type Suggestion = z.infer<typeof suggestionSchema>;
export type Copy = z.infer<typeof copySchema>;
export type CopyPart = z.infer<typeof partSchema>;
export type DecisionRequest = z.infer<typeof decisionSchema>;
export type Decided = z.infer<typeof decidedSchema>;
export type PrivacyOrder = z.infer<typeof privacyOrderSchema>;
export type CheckRequest = z.infer<typeof checkSchema>;
