// The question set that a run answered, and what its reviews have since made of the run's questions.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import type { Question, StoredPair } from "@surgkit/datasets";
import type { AnswerRow } from "@surgkit/eval";
import { z } from "zod";
import { ApiError } from "../api-error.js";
import type { QuestionSet } from "../jobs/question-sets.js";
import { isLeftOut } from "./own.js";

const recordSchema = z.object({ data: z.object({ file: z.string() }) });

/** Two sets may both number their questions from 1, so the words must fit too. */
function pairOf({ id, question, reference }: AnswerRow, set: QuestionSet | undefined): StoredPair | undefined {
  const pair = set?.byId.get(id);
  const fits = (own: Question): boolean =>
    (question ?? own.question) === own.question && [reference ?? own.reference].flat().includes(own.reference);
  // A correction may have been corrected again since the run.
  const isCorrected =
    pair &&
    pair.stored.provenance?.edited === true &&
    [pair.built, pair.stored].some((own) => own.question === question);
  return pair && (fits(pair.built) || fits(pair.stored) || isCorrected) ? pair : undefined;
}

/** The one that `predict` recorded, or else that which has most of its questions. `videos` are its rows', by id. */
export async function setOf(
  path: string,
  rows: readonly AnswerRow[],
  videos: ReadonlyMap<string, string>,
  sets: readonly QuestionSet[],
): Promise<QuestionSet | undefined> {
  const recorded = await readFile(`${path.replace(/\.jsonl$/i, "")}.run.json`, "utf8")
    .then((text) => dirname(resolve(dirname(path), recordSchema.parse(JSON.parse(text)).data.file)))
    .catch(() => undefined);
  // Templates give two sets the same words about other footage. A run that was moved no longer tells its own.
  const present = new Set([...new Set(videos.values())].filter((video) => existsSync(video)));
  const fits = (row: AnswerRow, set: QuestionSet): boolean => {
    const video = videos.get(row.id) ?? "";
    const pair = pairOf(row, set);
    return pair !== undefined && (set.path === recorded || !present.has(video) || video === pair.stored.video);
  };
  const fitting = sets
    .map((set) => ({ set, count: rows.filter((row) => fits(row, set)).length }))
    .filter(({ count }) => count > 0)
    .sort((a, b) => b.count - a.count);
  return (fitting.find(({ set }) => set.path === recorded) ?? fitting[0])?.set;
}

/** What to score the run against, as `eval --questions` would be given it. Undefined if its own rows say the same. */
export function afterReviews(
  name: string,
  rows: readonly AnswerRow[],
  set: QuestionSet | undefined,
): { questions?: Question[]; notices: string[] } {
  const paired = [...new Map(rows.map((row) => [row.id, row])).values()].map((row) => ({
    row,
    pair: pairOf(row, set),
  }));
  const kept = paired.filter(({ pair }) => !pair || !isLeftOut(pair.storedState));
  const differing = kept.filter(({ row, pair }) => pair && ![row.reference].flat().includes(pair.stored.reference));
  const isReworded = kept.some(
    ({ row, pair }) => pair && (row.question ?? pair.stored.question) !== pair.stored.question,
  );
  if (kept.length === paired.length && differing.length === 0 && !isReworded) return { notices: [] };
  if (kept.length === 0)
    throw new ApiError(
      422,
      "BAD_DATA",
      `Reviewers have rejected or disputed every question of ${name}, so nothing is left to score.`,
    );
  const counts = {
    "Left out, because reviewers rejected or disputed their questions": paired.length - kept.length,
    "Scored against a reviewer's correction": differing.filter(({ row }) => row.reference !== undefined).length,
  };
  return {
    // A row that the set lacks stands for itself.
    questions: kept.map(({ row, pair }) => pair?.stored ?? (row as Question)),
    notices: Object.entries(counts).flatMap(([text, count]) =>
      count > 0 ? `${text}: ${count} of the answers in ${name}.` : [],
    ),
  };
}
