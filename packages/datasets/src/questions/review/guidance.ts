// Reviewers' feedback, turned into what the next build does differently (SurgTEMP 3.2.1).
import { existsSync } from "node:fs";
import { join } from "node:path";
import { distinct, FileFormat, groupBy } from "@surgkit/base/internal";
import { z } from "zod";
import { DIMENSIONS, type Dimension, type Review } from "./review-file.js";

const texts = z.array(z.string()).optional();

const adviceSchema = z.strictObject({
  rules: texts,
  comments: texts,
  corrections: z.array(z.object({ before: z.string(), after: z.string() })).optional(),
});

const schema = z.object({
  /** Added to the generator's prompt for each task. */
  tasks: z.record(z.string(), adviceSchema).default({}),
  /** Templates' wordings that are no longer used. */
  retired: z.array(z.string()).default([]),
});
export type Guidance = z.infer<typeof schema>;

const format = new FileFormat({ name: "surgkit-guidance", version: 1, schema, handWritten: true });

const RULES: Record<Dimension, string> = {
  accuracy: "Earlier answers had clinical errors. Claim only what the record states, in standard surgical terms.",
  clarity: "Earlier questions were unclear. Ask one thing, in a way that has one reading.",
  language: "Earlier pairs read badly. Write short, grammatical sentences, as in an operative note.",
  consistency: "Earlier answers strayed from the record. Repeat its findings and grades exactly.",
};

/** A rating below this is a complaint. */
const ADEQUATE = 3;
/** Of comments, and of corrections, for each task, so that prompts stay short. */
const MOST_EXAMPLES = 8;

const faults = ({ ratings }: Review, dimension: Dimension): boolean => (ratings?.[dimension] ?? ADEQUATE) < ADEQUATE;

const faultCount = (review: Review): number => DIMENSIONS.filter((dimension) => faults(review, dimension)).length;

function adviceFrom(reviews: readonly Review[]): z.infer<typeof adviceSchema> {
  // A test pair's text must not be copied into a pair for training, and a comment may quote it.
  const worstFirst = reviews.filter(({ pair }) => pair.part !== "test").sort((a, b) => faultCount(b) - faultCount(a));
  const critical = worstFirst.filter((review) => review.verdict !== "accept" || faultCount(review) > 0);
  const corrections = worstFirst.flatMap(({ pair, edit }) =>
    (["question", "reference"] as const).flatMap((field) =>
      edit?.[field] ? { before: pair[field], after: edit[field] } : [],
    ),
  );
  return {
    rules: DIMENSIONS.filter((dimension) => reviews.some((review) => faults(review, dimension))).map(
      (name) => RULES[name],
    ),
    comments: distinct(critical.flatMap(({ comment }) => comment ?? [])).slice(0, MOST_EXAMPLES),
    corrections: corrections.slice(0, MOST_EXAMPLES),
  };
}

const fileIn = (folder: string): string => join(folder, "guidance.json");

export async function readGuidance(folder: string): Promise<Guidance> {
  const file = fileIn(folder);
  return existsSync(file) ? format.read(file) : schema.parse({});
}

/** Rewrites a set's guidance from `reviews`. Rules that the user added to it stay. */
export async function refineGuidance(folder: string, reviews: readonly Review[]): Promise<Guidance> {
  const guidance = await readGuidance(folder);
  for (const [task, own] of groupBy(reviews, ({ pair }) => pair.task ?? "")) {
    const advice = adviceFrom(own);
    guidance.tasks[task] = {
      ...advice,
      rules: distinct([...(guidance.tasks[task]?.rules ?? []), ...advice.rules!]),
    };
  }
  const unclear = reviews.filter((review) => faults(review, "clarity")).map(({ pair }) => pair.provenance?.wording);
  guidance.retired = distinct([...guidance.retired, ...unclear.filter((wording) => typeof wording === "string")]);
  await format.write(fileIn(folder), guidance);
  return guidance;
}
