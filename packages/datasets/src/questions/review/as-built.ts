// What reviewed pairs were before any review was applied, so that applying never builds on its own result.
import { existsSync } from "node:fs";
import type { TaskOptions } from "@surgkit/base";
import { FileFormat, getOrInsert, groupBy } from "@surgkit/base/internal";
import { z } from "zod";
import { questionSchema, type Question } from "../../records/question.js";
import { asBuiltFile } from "../folder.js";
import { isEdited } from "./outcome.js";
import { readReviewHistory, type Review } from "./review-file.js";

/** All that a review can change. `place` counts from 0 on the pair's side, so that one which returns goes where it was. */
const schema = questionSchema
  .pick({ id: true, question: true, reference: true, label: true, support: true, provenance: true })
  .extend({ place: z.int().min(0).optional() });
type Original = z.infer<typeof schema>;

const format = new FileFormat({ name: "surgkit-pair-as-built", version: 1, schema, handWritten: true });

const isReviewed = (question: Question): boolean => question.provenance?.reviewers !== undefined || isEdited(question);

/** Keeps those of `built` that somebody has reviewed, and those with the ids in `also`. */
export async function saveAsBuilt(
  folder: string,
  built: readonly Question[],
  reviews: readonly Review[],
  also: readonly string[] = [],
): Promise<void> {
  const ids = new Set([...reviews.map(({ pair }) => pair.id), ...also]);
  const rows = [...groupBy(built, ({ part }) => part).values()].flatMap((side) =>
    side.flatMap((question, place) => (ids.has(question.id) ? schema.parse({ ...question, place }) : [])),
  );
  if (rows.length > 0 || existsSync(asBuiltFile(folder))) await format.writeLines(asBuiltFile(folder), rows);
}

/** An older set kept no originals, but each review has the pair as its reviewer saw it, less `support`. */
function originalFromReviews(question: Question, reviews: readonly Review[]): Original {
  if (!isEdited(question)) return question;
  const seen = reviews.map(({ pair }) => pair);
  const original = seen.findLast((pair) => !isEdited(pair)) ?? question;
  return { ...original, label: original.label ?? seen.findLast(({ label }) => label)?.label };
}

function restore(row: Question, original: Original): Question {
  const provenance = original.provenance && { ...original.provenance };
  delete provenance?.reviewers;
  return {
    ...row,
    question: original.question,
    reference: original.reference,
    label: row.label ?? original.label,
    support: row.support ?? original.support,
    verified: undefined,
    provenance,
  };
}

/** A set's pairs as its build made them, and the ids of those that its files hold otherwise. */
export async function restoreAsBuilt(
  folder: string,
  { kept, leftOut }: Record<"kept" | "leftOut", readonly Question[]>,
  task: TaskOptions,
): Promise<{ built: Question[]; restored: string[] }> {
  const [file, originals] = [asBuiltFile(folder), new Map<string, Original>()];
  for await (const { value } of existsSync(file) ? format.readLines(file) : []) originals.set(value.id, value);
  const byId = groupBy(await readReviewHistory(folder, task), ({ pair }) => pair.id);
  const asBuilt = (row: Question): Question =>
    restore(row, originals.get(row.id) ?? originalFromReviews(row, byId.get(row.id) ?? []));
  const placeOf = ({ id }: Question): number => originals.get(id)?.place ?? Number.MAX_SAFE_INTEGER;

  const sides = groupBy(
    kept.map((row) => (isReviewed(row) ? asBuilt(row) : row)),
    ({ part }) => part,
  );
  const present = new Set(kept.map(({ id }) => id));
  // After a kill, a pair may be in two files.
  for (const row of leftOut.toSorted((a, b) => placeOf(a) - placeOf(b))) {
    if (present.has(row.id)) continue;
    present.add(row.id);
    getOrInsert(sides, row.part, () => []).splice(placeOf(row), 0, asBuilt(row));
  }
  return { built: [...sides.values()].flat(), restored: [...kept.filter(isReviewed), ...leftOut].map(({ id }) => id) };
}
