// Turns a row, as any program or person wrote it, into one of our two kinds.
import { badData, checked, messageOf, type Origin } from "@surgkit/base/internal";
import { nameKey, SPAN_NAMES } from "@surgkit/datasets/internal";
import { parseTime } from "@surgkit/video";
import { answerRowSchema, classificationRowSchema, framesSchema, ROW_FORMAT, type PredictionRow } from "./row.js";

/** In order of preference. A bare "answer" could be either side's, so `matchFields` places it last. */
const ALIASES: Record<string, readonly string[]> = {
  id: ["question_id", "qid", "qa_id", "clip_id"],
  reference: ["references", "reference_answer", "ground_truth", "gt_answer", "gt", "expected_answer"],
  prediction: ["pred", "predicted_answer", "model_answer", "response", "output", "hypothesis"],
  operation: ["operation_id", "case", "case_id"],
  ...SPAN_NAMES,
};
const OWN = Object.keys(ROW_FORMAT.stamp({ ...answerRowSchema.shape, ...classificationRowSchema.shape }));
const FIELDS = new Map(
  [...OWN, "from", "to", "classes", "answer"].flatMap((field) =>
    [field, ...(ALIASES[field] ?? [])].map((name, rank) => [nameKey(name), { field, rank }] as const),
  ),
);

export const spellingsOf = (field: string): string[] => [field, ...(ALIASES[field] ?? [])];

/** Which of `names` holds each field. Letter case, spaces and punctuation do not count, and other names are ignored. */
export function matchFields(names: readonly string[], origin: Origin): Map<string, string> {
  const matches = names.flatMap((name) => {
    const match = FIELDS.get(nameKey(name));
    return match ? { ...match, name } : [];
  });
  const best = new Map<string, (typeof matches)[number]>();
  for (const match of matches.sort((a, b) => a.rank - b.rank)) {
    const rival = best.get(match.field);
    if (!rival) best.set(match.field, match);
    else if (rival.rank === match.rank) {
      throw badData(origin, `"${rival.name}" and "${match.name}" both give the ${match.field}.`, "Remove one of them.");
    }
  }
  const fields = new Map([...best].map(([field, { name }]) => [field, name]));
  const answer = fields.get("answer");
  const open = ["reference", "prediction"].filter((field) => !fields.has(field));
  if (answer !== undefined && open.length === 1) fields.set(open[0]!, answer);
  return fields;
}

const FLAGS = new Map(Object.entries({ true: true, yes: true, 1: true, false: false, no: false, 0: false }));
const flag = (value: unknown): unknown => FLAGS.get(String(asText(value)).toLowerCase()) ?? value;
const asText = (value: unknown): unknown => (["number", "boolean"].includes(typeof value) ? String(value) : value);

function spanOf({ span, from, to }: Record<string, unknown>, origin: Origin): unknown {
  if (Array.isArray(span) && span.length === 2) [from, to] = span as unknown[];
  else if (to === undefined) return span;
  try {
    const seconds = (time: unknown): unknown => (typeof time === "string" ? parseTime(time) : time);
    return { from: seconds(from ?? 0), to: seconds(to) };
  } catch (cause) {
    throw badData(origin, messageOf(cause), "Correct that and try again.", cause);
  }
}

/** A list of scores is named by the row's `classes`, or else numbered from 0. So is a label that is a number. */
function classificationFields({ scores, labels, label, classes }: Record<string, unknown>, origin: Origin): object {
  const given = [labels ?? label].flat();
  if (!Array.isArray(scores)) return { labels: (labels ?? label) === undefined ? undefined : given.map(asText) };
  const names = (Array.isArray(classes) ? classes : [...scores.keys()]).map(String);
  if (names.length !== scores.length) {
    throw badData(origin, `It has ${scores.length} scores for ${names.length} classes.`, "Give one for each class.");
  }
  return {
    scores: Object.fromEntries(names.map((name, i) => [name, scores[i]])),
    labels: given.map((name) => (typeof name === "number" ? (names[name] ?? String(name)) : name)),
  };
}

function answerFields({ reference, prediction, level, label, frames, ...fields }: Record<string, unknown>): object {
  return {
    reference: Array.isArray(reference) ? reference.map(asText) : asText(reference),
    prediction: asText(prediction),
    level: typeof level === "string" ? level.toLowerCase() : asText(level),
    confidence: typeof fields.confidence === "string" ? Number(fields.confidence) : fields.confidence,
    verified: flag(fields.verified),
    golden: flag(fields.golden),
    // Other tools use these two names for other things, such as a class or a count of frames.
    label: typeof label === "object" && !Array.isArray(label) ? label : undefined,
    frames: framesSchema.safeParse(frames).data,
  };
}

/** `fields` are under our names, with blank ones left out. */
export function toRow(fields: Record<string, unknown>, origin: Origin): PredictionRow {
  ROW_FORMAT.versionOf(fields, origin);
  const row: Record<string, unknown> = { ...fields, span: spanOf(fields, origin) };
  // Other tools may use this name for other things.
  if (typeof fields.footage !== "object" || !("origins" in fields.footage!)) delete row.footage;
  if (fields.lookedAhead !== undefined) row.lookedAhead = flag(fields.lookedAhead) === true;
  for (const field of ["id", "question", "operation", "task", "subset"]) row[field] = asText(row[field]);
  for (const field of ["patient", "surgeon", "video"]) if (field in row) row[field] = asText(row[field]);
  for (const field of ["id", "operation", "task", "subset"]) {
    if (typeof row[field] === "string") row[field] = row[field].trim() || undefined;
  }
  const isClassification = fields.scores !== undefined && (fields.reference ?? fields.prediction) === undefined;
  return isClassification
    ? checked(classificationRowSchema, { ...row, ...classificationFields(fields, origin) }, origin)
    : checked(answerRowSchema, { ...row, ...answerFields(fields) }, origin);
}
