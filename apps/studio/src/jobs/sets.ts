import { getOrInsert, idKey, Queue } from "@surgkit/base/internal";
import { applyReviews, readReviews, reviewProgress } from "@surgkit/datasets";
import { Folder } from "../folder/folder.js";
import type { Config } from "../options.js";
import { pairByPosition } from "../reviews/by-position.js";
import { marksOf, queueOf, show } from "../reviews/reading.js";
import { saveChange, saveSettlement, saveWhole } from "../reviews/saving.js";
import type * as Api from "../reviews/schemas.js";
import { QuestionSets } from "./question-sets.js";

/** With the names of all the folder's sets. */
type AmongSets<Input> = Input & { sets: string[] };

export type SetJobs = {
  queue: (input: { set: string }) => Promise<Api.Queue>;
  marks: (input: AmongSets<Api.MarksQuery>) => Promise<Api.Marks>;
  show: (input: Api.ShownQuery) => Promise<Api.Shown>;
  pair: (input: AmongSets<Api.PairQuery>) => Promise<Api.ReviewPosition>;
  change: (input: AmongSets<Api.ReviewChange>) => Promise<void>;
  settle: (input: Api.Settlement) => Promise<void>;
  save: (input: AmongSets<Api.ReviewRequest>) => Promise<void>;
  apply: (input: { set: string }) => Promise<Api.Applied>;
  progress: (input: { set: string }) => Promise<Api.ReviewProgress>;
};

export function createJobs(config: Config): SetJobs {
  const sets = new QuestionSets(new Folder(config.folder));
  const queues = new Map<string, Queue>();

  /** A save builds on the one before. Each reviewer has a queue of their own, so a stale lock holds up nobody else. */
  const inTurn =
    <Input extends { reviewer: string }>(save: (sets: QuestionSets, input: Input) => Promise<void>) =>
    (input: Input): Promise<void> =>
      getOrInsert(queues, idKey(input.reviewer), () => new Queue()).run(undefined, () => save(sets, input));

  return {
    queue: ({ set }) => queueOf(sets, set),
    marks: (query) => marksOf(sets, query),
    show: (query) => show(sets, query),
    pair: (query) => pairByPosition(sets, query),
    change: inTurn(saveChange),
    settle: inTurn(saveSettlement),
    save: inTurn(saveWhole),

    async apply({ set }) {
      const { warnings, ...counts } = await applyReviews((await sets.get(set)).path);
      // The page leads to the disputes itself, and has no use for the command that draws them.
      return { ...counts, warnings: warnings.filter((text) => !text.includes("--disputed")) };
    },

    async progress({ set }) {
      const { path, pairs } = await sets.get(set);
      return reviewProgress(
        pairs.map(({ stored }) => stored),
        await readReviews(path),
      );
    },
  };
}
