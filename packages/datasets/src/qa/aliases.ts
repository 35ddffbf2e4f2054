import { badData, type Origin } from "../files/bad-data.js";
import { questionSchema } from "../question.js";
import { nameKey } from "../tables/cells.js";

/** What other tools and people call a question's fields, in order of preference. */
const ALIASES: Record<string, string[]> = {
  id: ["question_id", "qid", "qa_id"],
  video: ["video_path", "video_file", "recording", "clip", "path", "file"],
  reference: ["answer", "reference_answer", "ground_truth", "gt_answer", "gt", "expected_answer"],
  operation: ["operation_id", "case", "case_id"],
  patient: ["patient_id"],
  surgeon: ["surgeon_id"],
  task: ["question_type"],
  part: ["split"],
  from: ["start", "start_time", "span_from"],
  to: ["end", "end_time", "span_to"],
};

const plain = (name: string): string => nameKey(name.replace(/[\s_]*[\s_([](s|secs?|seconds)[)\]]?$/i, ""));

const FIELDS = new Map(
  [...Object.keys(questionSchema.shape), "from", "to", "format", "version"].flatMap((field) =>
    [field, ...(ALIASES[field] ?? [])].map((name, rank) => [plain(name), { field, rank }] as const),
  ),
);

/** Which of `names` holds each field. Letter case, spaces and punctuation do not count, and other names are ignored. */
export function matchFields(names: readonly string[], origin: Origin): Map<string, string> {
  const best = new Map<string, { name: string; rank: number }>();
  for (const name of names) {
    const match = FIELDS.get(plain(name));
    if (!match) continue;
    const rival = best.get(match.field);
    if (rival?.rank === match.rank) {
      throw badData(origin, `"${rival.name}" and "${name}" both give the ${match.field}.`, "Remove one of them.");
    }
    if (!rival || match.rank < rival.rank) best.set(match.field, { name, rank: match.rank });
  }
  // To pass over "start_frame" would turn a question on a few seconds into one on the whole video.
  const stray =
    best.has("span") || best.has("from") || best.has("to")
      ? undefined
      : names.find((name) => /^(start|end)(?![a-z])/i.test(name));
  if (stray) throw badData(origin, `"${stray}" is not understood.`, 'Give a span in seconds, as "start" and "end".');
  return new Map([...best].map(([field, { name }]) => [field, name]));
}

export const spellingsOf = (field: string): string =>
  [field, ...(ALIASES[field] ?? []).slice(0, 1)].map((name) => `"${name}"`).join(" or ");
