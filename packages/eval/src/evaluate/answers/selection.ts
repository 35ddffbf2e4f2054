import { byCodeUnit, groupBy } from "@surgkit/base/internal";
import { rocAuc } from "../../metrics/ranking.js";
import { scoreSelection, supportOf, type FrameSelection } from "../../metrics/selection.js";
import type { AnswerRow } from "../../predictions/row.js";
import { mean } from "../../statistics/summary.js";
import type { TestItem } from "./test-set.js";
import type { SelectionReport } from "./types.js";

function pooledAuc(questions: readonly FrameSelection[]): number | null {
  const scores = questions.flatMap(({ frames }) => frames.map(({ score }) => score));
  return rocAuc(questions.flatMap(supportOf), scores);
}

/** Null unless some question has supporting spans, and its answer scored frames. */
export function reportSelection(
  items: readonly TestItem[],
  rows: ReadonlyMap<string, AnswerRow>,
): SelectionReport | null {
  const questions = items.flatMap(({ id, support, operation = id }) => {
    const frames = rows.get(id)?.frames;
    return support && frames?.length ? { ...support, frames, operation } : [];
  });
  if (questions.length === 0) return null;
  const subjects = [...groupBy(questions, ({ subject }) => subject)]
    .sort(([a], [b]) => byCodeUnit(a, b))
    .map(([name, own]) => ({
      name,
      count: own.length,
      auc: mean([...groupBy(own, ({ operation }) => operation).values()].map(pooledAuc)),
    }));
  return { ...scoreSelection(questions), subjects, meanSubjectAuc: mean(subjects.map(({ auc }) => auc)) };
}
