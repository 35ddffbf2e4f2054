import { Queue } from "@surgkit/base/internal";
import {
  findWithdrawnQuestions,
  readReviews,
  readSeen,
  reviewProgress,
  sampleQuestions,
  saveReviews,
  saveSeen,
  type Question,
  type Review,
} from "@surgkit/datasets";
import { invalid, ApiError } from "../api-error.js";
import { Folder } from "../folder/folder.js";
import type { Config } from "../options.js";
import type { ReviewRequest, ReviewPosition, PairQuery, ReviewProgress } from "../reviews/schemas.js";
import { QuestionSets } from "./question-sets.js";

export type SetJobs = {
  pair: (input: PairQuery) => Promise<ReviewPosition>;
  save: (input: ReviewRequest) => Promise<void>;
  progress: (input: { set: string }) => Promise<ReviewProgress>;
};

const byPair = (reviews: readonly Review[]): Map<string, Review> =>
  new Map(reviews.map((review) => [review.pair.id, review]));

/** A review still stands once it has been applied, and lapses when the pair is written anew. */
function isAbout({ pair, edit }: Review, { question, reference }: Question): boolean {
  return [pair, { ...pair, ...edit }].some((own) => own.question === question && own.reference === reference);
}

/** `seen` holds the pairs whose answers this reviewer was sent, or has rated by any means. */
async function recordOf(
  path: string,
  reviewer: string,
): Promise<Record<"rated" | "golden", Map<string, Review>> & { seen: Set<string> }> {
  const mine = await readReviews(path, { reviewer });
  const rated = byPair(mine.filter(({ golden }) => !golden));
  const seen = new Set([...(await readSeen(path, reviewer)), ...rated.keys()]);
  return { rated, golden: byPair(mine.filter(({ golden }) => golden)), seen };
}

/** Tests a place in `queue`. Only the recordings that are asked about are opened, and each of them once. */
function withdrawalsIn(queue: readonly Question[]): (position: number) => Promise<boolean> {
  const byVideo = new Map<string, Set<Question>>();
  return async (position) => {
    const { video } = queue[position]!;
    if (!byVideo.has(video)) {
      const { withdrawn } = await findWithdrawnQuestions(queue.filter((question) => question.video === video));
      byVideo.set(video, new Set(withdrawn));
    }
    return byVideo.get(video)!.has(queue[position]!);
  };
}

export function createJobs(config: Config): SetJobs {
  const sets = new QuestionSets(new Folder(config.folder));
  const queues = new Map<string, Queue>();

  /** A queue is faster than waiting on the file's lock. Each file has its own queue, so a stale lock holds up nobody else. */
  function enqueue(path: string, reviewer: string, write: () => Promise<void>): Promise<void> {
    const key = JSON.stringify([path, reviewer.normalize().toLowerCase()]);
    if (!queues.has(key)) queues.set(key, new Queue());
    return queues.get(key)!.run(undefined, write);
  }

  return {
    async pair({ set, reviewer, mode, scope, position: wanted, towards }) {
      const { path, questions, usableIds } = await sets.get(set);
      const { rated, golden, seen } = await recordOf(path, reviewer);
      const blind = mode === "golden";
      const eligible = blind || scope === "test" ? questions.filter(({ part }) => part === "test") : questions;
      const chosen = scope === "sample" && eligible.length > 0 ? sampleQuestions(eligible) : eligible;
      // A golden answer to a pair that is rejected or disputed would be left out.
      const answerable = blind && (await usableIds());
      const queue = answerable ? chosen.filter(({ id }) => answerable.has(id) && !seen.has(id)) : chosen;
      const ownOf = (question: Question): Review | undefined => {
        const review = (blind ? golden : rated).get(question.id);
        return review && (blind || isAbout(review, question)) ? review : undefined;
      };
      const finished = queue.map((question) => Boolean(ownOf(question)?.[blind ? "golden" : "verdict"]));
      const [places, isWithdrawn] = [[...queue.keys()], withdrawalsIn(queue)];
      const unfinished = places.filter((place) => !finished[place]);
      const earlier = towards === "start" ? places.slice(0, (wanted ?? 0) + 1).reverse() : [];
      let position = queue.length;
      for (const place of wanted === undefined ? unfinished : [...earlier, ...places.slice(wanted)]) {
        if (await isWithdrawn(place)) continue;
        position = place;
        break;
      }
      const [counts, question] = [
        { position, total: queue.length, done: finished.filter(Boolean).length },
        queue[position],
      ];
      if (!question) {
        let withdrawn = 0;
        for (const place of unfinished) if (await isWithdrawn(place)) withdrawn++;
        return { ...counts, withdrawn, pair: null };
      }
      const { ratings, verdict, edit, comment, golden: written } = ownOf(question) ?? {};
      const { id, task, reference, label } = question;
      if (!blind && question.part === "test" && !seen.has(id))
        await enqueue(path, reviewer, () => saveSeen(path, reviewer, [id]));
      const shown = blind
        ? { own: { golden: written } }
        : { reference, label, own: { ratings, verdict, edit, comment } };
      return { ...counts, pair: { id, task, question: question.question, ...sets.footageOf(question), ...shown } };
    },

    async save({ set, reviewer, pair: shown, ...judgement }) {
      const { path, byId } = await sets.get(set);
      const pair = byId.get(shown.id);
      if (pair?.question !== shown.question || (!judgement.golden && pair.reference !== shown.reference)) {
        throw new ApiError(
          409,
          "CHANGED",
          `The pair ${shown.id} is no longer in ${set} as it was shown. Reload the page.`,
        );
      }
      if (judgement.golden && pair.part !== "test") throw invalid("A golden answer is for a pair of the test side.");
      await enqueue(path, reviewer, async () => {
        if (judgement.golden && (await recordOf(path, reviewer)).seen.has(pair.id)) {
          throw new ApiError(
            409,
            "SEEN",
            `${reviewer} has been shown the answer to ${pair.id}, so a golden answer would not be blind.`,
          );
        }
        await saveReviews(path, reviewer, [{ pair, ...judgement }]);
      });
    },

    async progress({ set }) {
      const { path, questions } = await sets.get(set);
      return reviewProgress(questions, await readReviews(path));
    },
  };
}
