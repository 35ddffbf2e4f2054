// Which answers a reviewer has been shown, in any set of the folder, in Review or in Compare.
import { access, constants } from "node:fs/promises";
import { join } from "node:path";
import { answersKnownFrom, readSeen, saveSeen, type PairStanding, type ShownAnswer } from "@surgkit/datasets";
import type { Folder } from "../folder/folder.js";
import type { QuestionSet, QuestionSets } from "../jobs/question-sets.js";
import { isBy } from "./own.js";
import type { Comparison } from "./schemas.js";

/** The answer as it was built, as it is, and as anybody has corrected it. */
const answersOf = ({ built, stored, verdicts }: PairStanding): ShownAnswer[] => [
  built,
  stored,
  ...verdicts.map(({ wording }) => ({ ...built, ...wording, label: undefined })),
];

/** Returns a test of whether a golden answer to a pair of `set` would not be blind. */
export async function knownAnswers(
  sets: QuestionSets,
  set: QuestionSet,
  others: readonly string[],
  reviewer: string,
): Promise<(pair: PairStanding) => boolean> {
  const isTheirs = isBy(reviewer);
  const seenIn = async (own: QuestionSet): Promise<ShownAnswer[]> => {
    const ids = await readSeen(own.path, reviewer);
    return (await sets.standings(own))
      .filter(({ built, reviews }) => ids.has(built.id) || reviews.some((review) => !review.golden && isTheirs(review)))
      .flatMap(answersOf);
  };
  const elsewhere = (await sets.readable(others)).filter(({ path }) => path !== set.path);
  const shown = await Promise.all([seenIn(set), ...elsewhere.map((own) => seenIn(own).catch(() => []))]);
  const isKnown = answersKnownFrom(shown.flat());
  return (pair) => answersOf(pair).some(isKnown);
}

/** A folder that cannot be written takes no golden answer either, and may still be read. */
export async function noteSeen(set: QuestionSet, reviewer: string, ids: string[], verdicts = false): Promise<void> {
  const known = await readSeen(set.path, reviewer, { verdicts });
  const fresh = ids.filter((id) => !known.has(id));
  const isWritable = (): Promise<boolean> =>
    access(set.path, constants.W_OK).then(
      () => true,
      () => false,
    );
  if (fresh.length > 0 && (await isWritable())) await saveSeen(set.path, reviewer, fresh, { verdicts });
}

/** Notes the pairs whose answers these rows show: by their clips, or by id where a row may be that pair in other words. */
export async function noteCompared(
  folder: Folder,
  sets: readonly QuestionSet[],
  reviewer: string,
  rows: Comparison["rows"],
): Promise<void> {
  const isKnown = answersKnownFrom(
    rows.flatMap(({ recording, span, references }) =>
      recording === null
        ? []
        : references.map((reference) => ({ video: join(folder.root, recording), span, reference })),
    ),
  );
  for (const set of sets) {
    const byId = rows.filter(({ id, question, references, recording }) => {
      const pair = set.byId.get(id.split("/golden/")[0]!);
      return [pair?.built, pair?.stored].some(
        (own) =>
          own &&
          (own.question === question || references.includes(own.reference) || folder.nameOf(own.video) === recording),
      );
    });
    const byClip = set.pairs.filter(({ built, stored }) => isKnown(built) || isKnown(stored));
    const ids = [...byId.map(({ id }) => id.split("/golden/")[0]!), ...byClip.map(({ built }) => built.id)];
    if (ids.length > 0) await noteSeen(set, reviewer, [...new Set(ids)]);
  }
}
