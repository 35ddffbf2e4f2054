// What Review saves. The caller runs one reviewer's saves one at a time.
import { isDeepStrictEqual } from "node:util";
import { readReviewHistory, readSeen, saveReviews, type PairStanding, type Review } from "@surgkit/datasets";
import { ApiError, invalid } from "../api-error.js";
import type { QuestionSet, QuestionSets } from "../jobs/question-sets.js";
import { amend, partsOf } from "./amend.js";
import { knownAnswers } from "./blind.js";
import { isBy, isLeftOut, latestOf, mayKnow, othersHaveJudged, versionOf } from "./own.js";
import type { Own, ReviewChange, ReviewRequest, Settlement } from "./schemas.js";

interface Found {
  set: QuestionSet;
  standing: PairStanding;
  /** As it was shown. */
  pair: Review["pair"];
  number: number;
}

const changedElsewhere = (number: number): ApiError =>
  new ApiError(
    409,
    "CONFLICT",
    `Pair ${number} has also been changed in another tab or on another device, and that change stands. ` +
      "Reload the page, and make yours again if you still want it.",
  );

/** A save may arrive after reviews were applied, so every wording that the pair is known to have had will do. */
async function find(sets: QuestionSets, { set: name, id, version }: ReviewChange | Settlement): Promise<Found> {
  const set = await sets.get(name);
  const standings = await sets.standings(set);
  const place = standings.findIndex(({ built }) => built.id === id);
  const standing = standings[place];
  const known = standing ? [standing.stored, standing.built, ...standing.reviews.map(({ pair }) => pair)] : [];
  const pair = known.find((own) => versionOf(own) === version);
  if (standing && pair) return { set, standing, pair, number: place + 1 };
  const which = standing ? `Pair ${place + 1} has been reworded` : "One of these pairs has left the set";
  throw new ApiError(409, "CONFLICT", `${which} since it was shown to you. Reload the page, and review it again.`);
}

/** The verdict that agreement goes by, where this one was given in sight of others'. */
async function unaidedOf({ set, standing, pair }: Found, reviewer: string, last?: Review): Promise<Review["unaided"]> {
  const earlier = last && versionOf(last.pair) === versionOf(pair) ? last : undefined;
  if (earlier?.unaided !== undefined) return earlier.unaided;
  if (!othersHaveJudged(standing, reviewer)) return undefined;
  const told = await readSeen(set.path, reviewer, { verdicts: true });
  return isLeftOut(standing.storedState) || mayKnow(standing, reviewer, told) ? (earlier?.verdict ?? null) : undefined;
}

/**
 * Refuses a change of which some part has given way to another that says otherwise, unless that part was saved before.
 * Which of two devices was later is only their clocks' word, so the reviewer is told.
 */
async function checkHeard({ set, standing, number }: Found, change: ReviewChange, own: Own): Promise<void> {
  const says = (review: Own, part: string): boolean => isDeepStrictEqual(partsOf(review)[part], partsOf(change)[part]);
  const lost = Object.keys(amend({}, change).times ?? {}).filter((part) => !says(own, part));
  if (lost.length === 0) return;
  const rows = (await readReviewHistory(set.path)).filter(({ pair }) => pair.id === standing.built.id);
  const saved = rows.filter(isBy(change.reviewer));
  const unheard = lost.filter((part) => !saved.some((row) => row.times?.[part] === change.at && says(row, part)));
  if (unheard.length > 0) throw changedElsewhere(number);
}

export async function saveChange(sets: QuestionSets, change: ReviewChange & { sets: string[] }): Promise<void> {
  const found = await find(sets, change);
  await checkHeard(found, change, await saveNewer(sets, found, change));
}

/** Gives the review as it then is. */
async function saveNewer(sets: QuestionSets, found: Found, change: ReviewChange & { sets: string[] }): Promise<Own> {
  const { reviewer, golden } = change;
  const { set, standing, number } = found;
  const earlier = latestOf(standing, reviewer, golden ? "golden" : "rating");
  const before = earlier ?? {};
  const own = amend(before, change);
  if (own === before) return own;
  if (golden && standing.built.part !== "test") throw invalid("A golden answer is for a pair of the test side.");
  if (golden && (await knownAnswers(sets, set, change.sets, reviewer))(standing)) {
    const problem = `You have been shown the answer to pair ${number}, so your golden answer would not be blind.`;
    throw new ApiError(409, "CONFLICT", `${problem} It was: "${golden}"`);
  }
  const isJudged = own.times?.verdict !== earlier?.times?.verdict;
  // A rating or a comment leaves the verdict with the words that it was given on.
  const pair = earlier?.verdict && !isJudged ? earlier.pair : found.pair;
  const unaided = isJudged ? await unaidedOf(found, reviewer, earlier) : earlier?.unaided;
  await saveReviews(set.path, reviewer, [{ ...own, pair, unaided }]);
  return own;
}

export async function saveSettlement(sets: QuestionSets, settlement: Settlement): Promise<void> {
  const { reviewer, wording, settles, at } = settlement;
  const { set, standing, pair, number } = await find(sets, settlement);
  const changed = (field: "question" | "reference"): string | undefined =>
    wording?.[field] === pair[field].trim() ? undefined : wording?.[field];
  const edit = { question: changed("question"), reference: changed("reference") };
  const isEdit = (edit.question ?? edit.reference) !== undefined;
  const judgement = isEdit
    ? ({ verdict: "edit", edit } as const)
    : ({ verdict: wording ? "accept" : "reject" } as const);
  const isSame = (row: Review): boolean => row.times?.verdict === at && isDeepStrictEqual(row.settles, settles);
  if ((await readReviewHistory(set.path)).filter(isBy(reviewer)).some(isSame)) return;
  // It goes by what its maker saw, and not by any clock.
  const unseen = standing.verdicts.find(
    ({ review, key, overruled }) => review.settles && !overruled && !settles.includes(key),
  );
  if (unseen) {
    const problem = `${unseen.review.reviewer} has settled pair ${number} meanwhile.`;
    throw new ApiError(409, "CONFLICT", `${problem} Reload the page, and settle it differently if you still want to.`);
  }
  await saveReviews(set.path, reviewer, [{ pair, ...judgement, settles, times: { verdict: at } }]);
}

/** It takes the place of the reviewer's earlier one, whole. */
export async function saveWhole(sets: QuestionSets, request: ReviewRequest & { sets: string[] }): Promise<void> {
  const { set: name, sets: others, reviewer, pair: shown, ...judgement } = request;
  const set = await sets.get(name);
  const standing = (await sets.standings(set)).find(({ built }) => built.id === shown.id);
  const pair = standing?.stored;
  if (!standing || pair?.question !== shown.question || (!judgement.golden && pair.reference !== shown.reference))
    throw new ApiError(
      409,
      "CHANGED",
      `The pair ${shown.id} is no longer in ${name} as it was shown. Reload the page.`,
    );
  if (judgement.golden && pair.part !== "test") throw invalid("A golden answer is for a pair of the test side.");
  if (judgement.golden && (await knownAnswers(sets, set, others, reviewer))(standing)) {
    const problem = `${reviewer} has been shown the answer to ${pair.id}, so a golden answer would not be blind.`;
    throw new ApiError(409, "SEEN", problem);
  }
  const earlier = latestOf(standing, reviewer, judgement.golden ? "golden" : "rating");
  // So that no change that was made before this undoes it.
  const at = Math.max(Date.now(), ...Object.values(earlier?.times ?? {}));
  const times = Object.fromEntries(Object.keys(partsOf(judgement)).map((part) => [part, at]));
  await saveReviews(set.path, reviewer, [{ pair, ...judgement, times, unaided: earlier?.unaided }]);
}
