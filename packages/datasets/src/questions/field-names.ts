import { badData, type Origin } from "@surgkit/base/internal";
import { questionSchema } from "../records/question.js";
import { nameKey } from "../tables/cells.js";
import { PEOPLE_NAMES, SPAN_NAMES, withoutUnit } from "../tables/columns.js";

/** What other tools and people call a question's fields, in order of preference. */
const ALIASES: Record<string, readonly string[]> = {
  id: ["question_id", "qid", "qa_id"],
  video: ["video_path", "video_file", "recording", "clip", "path", "file"],
  reference: ["answer", "reference_answer", "ground_truth", "gt_answer", "gt", "expected_answer"],
  operation: ["operation_id", "case", "case_id"],
  task: ["question_type"],
  part: ["split"],
  ...PEOPLE_NAMES,
  ...SPAN_NAMES,
};

const FIELDS = new Map(
  [...Object.keys(questionSchema.shape), "from", "to", "format", "version"].flatMap((field) =>
    [field, ...(ALIASES[field] ?? [])].map((name, rank) => [nameKey(name), { field, rank }] as const),
  ),
);

/** Names that look like one end of a span, such as `start_frame` and `stopMs`. */
const SPAN_LOOKALIKES = {
  from: /^(?:start|begin)(?![a-z])|^(?:start|begin|from)[\s_-]*(?:frame|time|ms|sec|min)/i,
  to: /^(?:end|stop)(?![a-z])|^(?:end|stop|to)[\s_-]*(?:frame|time|ms|sec|min)/i,
};

function fieldNamed(name: string): { field: string; rank: number } | undefined {
  const plain = FIELDS.get(nameKey(name.replace(/[\s_]*[\s_([](s|secs?|seconds)[)\]]?$/i, "")));
  const remarked = plain ? undefined : FIELDS.get(withoutUnit(name));
  // "Start (ms)" is the start, and "Answer (model)" is not the answer.
  if (!remarked || !(remarked.field in SPAN_NAMES || remarked.field in PEOPLE_NAMES)) return plain;
  return { ...remarked, rank: remarked.rank + FIELDS.size };
}

/** Which of `names` holds each field. Letter case, spaces and punctuation do not count. */
export function matchFields(names: readonly string[], origin: Origin): Map<string, string> {
  const best = new Map<string, { name: string; rank: number }>();
  for (const name of names) {
    const match = fieldNamed(name);
    if (!match) continue;
    const rival = best.get(match.field);
    if (rival?.rank === match.rank) {
      throw badData(origin, `"${rival.name}" and "${name}" both give the ${match.field}.`, "Remove one of them.");
    }
    if (!rival || match.rank < rival.rank) best.set(match.field, { name, rank: match.rank });
  }
  // To pass over "start_frame" would turn a question on a few seconds into one on the whole video.
  for (const [field, pattern] of Object.entries(SPAN_LOOKALIKES)) {
    const lookalike = best.has("span") || best.has(field) ? undefined : names.find((name) => pattern.test(name));
    if (lookalike)
      throw badData(origin, `"${lookalike}" is not understood.`, 'Give a span in seconds, as "start" and "end".');
  }
  return new Map([...best].map(([field, { name }]) => [field, name]));
}

export const spellingsOf = (field: string): string =>
  [field, ...(ALIASES[field] ?? []).slice(0, 1)].map((name) => `"${name}"`).join(" or ");
