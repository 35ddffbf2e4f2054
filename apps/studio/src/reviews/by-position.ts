// One pair at a time, for programs that step through a set.
import { findWithdrawnQuestions, sampleQuestions, type PairStanding, type Question } from "@surgkit/datasets";
import type { QuestionSets } from "../jobs/question-sets.js";
import { knownAnswers, noteSeen } from "./blind.js";
import { isLeftOut, ownOf } from "./own.js";
import type { PairQuery, ReviewPosition } from "./schemas.js";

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

function inScope(all: PairStanding[], { mode, scope }: PairQuery): PairStanding[] {
  const eligible = mode === "golden" || scope === "test" ? all.filter(({ built }) => built.part === "test") : all;
  if (scope !== "sample") return eligible;
  const drawn = new Set(sampleQuestions(eligible.map(({ built }) => built)));
  return eligible.filter(({ built }) => drawn.has(built));
}

export async function pairByPosition(
  sets: QuestionSets,
  query: PairQuery & { sets: string[] },
): Promise<ReviewPosition> {
  const { reviewer, position: wanted, towards } = query;
  const set = await sets.get(query.set);
  const blind = query.mode === "golden";
  const isKnown = blind && (await knownAnswers(sets, set, query.sets, reviewer));
  // A golden answer to a pair that is rejected or disputed would be left out.
  const queue = inScope(await sets.standings(set), query).filter(
    (pair) => !isKnown || !(isLeftOut(pair.storedState) || isKnown(pair)),
  );
  const owns = queue.map((pair) => ownOf(pair, reviewer, blind ? "golden" : "rating"));
  const places = [...queue.keys()];
  const isWithdrawn = withdrawalsIn(queue.map(({ stored }) => stored));
  const unfinished = places.filter((place) => !(owns[place]?.golden ?? owns[place]?.verdict));
  const earlier = towards === "start" ? places.slice(0, (wanted ?? 0) + 1).reverse() : [];
  let position = queue.length;
  for (const place of wanted === undefined ? unfinished : [...earlier, ...places.slice(wanted)]) {
    if (await isWithdrawn(place)) continue;
    position = place;
    break;
  }
  const counts = { position, total: queue.length, done: queue.length - unfinished.length };
  const pair = queue[position]?.stored;
  if (!pair) {
    let withdrawn = 0;
    for (const place of unfinished) if (await isWithdrawn(place)) withdrawn++;
    return { ...counts, withdrawn, pair: null };
  }
  const { id, task, question, reference, label } = pair;
  if (!blind) await noteSeen(set, reviewer, [id]);
  const shown = { id, task, question, ...sets.footageOf(pair), own: owns[position] ?? {} };
  return { ...counts, pair: blind ? shown : { ...shown, reference, label } };
}
