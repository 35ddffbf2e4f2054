// What Review is sent. An answer, or another's verdict, goes only once it is on disk that this reviewer has had it.
import { distinct } from "@surgkit/base/internal";
import { findWithdrawnQuestions, readSeen, sampleQuestions, taskTitle } from "@surgkit/datasets";
import { ApiError } from "../api-error.js";
import type { QuestionSets } from "../jobs/question-sets.js";
import { knownAnswers, noteSeen } from "./blind.js";
import { isLeftOut, mayKnow, othersHaveJudged, ownOf, stateFor, versionOf } from "./own.js";
import type { Mark, Marks, MarksQuery, Queue, Shown, ShownQuery } from "./schemas.js";

export async function queueOf(sets: QuestionSets, name: string): Promise<Queue> {
  const pairs = (await sets.get(name)).pairs.map(({ stored }) => stored);
  const withdrawn = new Set((await findWithdrawnQuestions(pairs)).withdrawn);
  const sampled = new Set(sampleQuestions(pairs));
  return {
    tasks: distinct(pairs.flatMap(({ task }) => task ?? [])).map((task) => [task, taskTitle(task)]),
    pairs: pairs.map((pair, i) => ({
      id: pair.id,
      number: i + 1,
      version: versionOf(pair),
      task: pair.task,
      question: withdrawn.has(pair) ? "" : pair.question,
      test: pair.part === "test",
      sampled: sampled.has(pair),
      withdrawn: withdrawn.has(pair),
      ...sets.footageOf(pair),
    })),
  };
}

export async function marksOf(sets: QuestionSets, query: MarksQuery & { sets: string[] }): Promise<Marks> {
  const { reviewer, mode } = query;
  const set = await sets.get(query.set);
  const standings = await sets.standings(set);
  const unapplied = standings.filter(({ applied }) => !applied).length;
  if (mode === "golden") {
    const isKnown = await knownAnswers(sets, set, query.sets, reviewer);
    const marks = standings.flatMap((pair): Mark[] => {
      if (pair.built.part !== "test") return [];
      const own = ownOf(pair, reviewer, "golden");
      const closed = isLeftOut(pair.storedState) ? "left out" : isKnown(pair) ? "seen" : undefined;
      return (own ?? closed) ? [{ id: pair.built.id, own, closed, state: "open", applied: true }] : [];
    });
    return { marks, unapplied };
  }
  if (mode === "verdicts") {
    const ids = standings.filter((pair) => othersHaveJudged(pair, reviewer)).map(({ built }) => built.id);
    await noteSeen(set, reviewer, ids, true);
  }
  const told = await readSeen(set.path, reviewer, { verdicts: true });
  const marks = standings
    .filter(({ reviews, state, applied }) => reviews.length > 0 || state !== "open" || !applied)
    .map((pair) => ({
      id: pair.built.id,
      own: ownOf(pair, reviewer, "rating"),
      state: mode === "verdicts" ? pair.state : stateFor(pair, reviewer, told),
      applied: pair.applied,
    }));
  return { marks, unapplied };
}

export async function show(sets: QuestionSets, { set: name, reviewer, id, verdicts }: ShownQuery): Promise<Shown> {
  const set = await sets.get(name);
  const pair = (await sets.standings(set)).find(({ built }) => built.id === id);
  if (!pair) throw new ApiError(404, "FILE_NOT_FOUND", `This pair is no longer in ${name}. Reload the page.`);
  const { stored, original } = pair;
  if ((await findWithdrawnQuestions([stored])).withdrawn.length > 0)
    throw new ApiError(410, "EXCLUDED_FOOTAGE", "This pair's footage has been excluded, so it is not shown.");
  await noteSeen(set, reviewer, [id]);
  if (verdicts && othersHaveJudged(pair, reviewer)) await noteSeen(set, reviewer, [id], true);
  const shown = {
    id,
    version: versionOf(stored),
    question: stored.question,
    reference: stored.reference,
    label: stored.label,
  };
  if (!othersHaveJudged(pair, reviewer)) return shown;
  if (!verdicts && !mayKnow(pair, reviewer, await readSeen(set.path, reviewer, { verdicts: true }))) return shown;
  const others = {
    original: { question: original.question, reference: original.reference, version: versionOf(original) },
    verdicts: pair.verdicts.map(({ review, key, wording, overruled }) => ({
      ...{ key, wording, overruled, reviewer: review.reviewer, verdict: review.verdict!, comment: review.comment },
      settles: review.settles !== undefined,
      at: review.times?.verdict,
    })),
  };
  return { ...shown, others };
}
