// Grades each answer by overlap, by its label and by the judges. All later scores are sums over these grades.
import type { TaskOptions } from "@surgkit/base";
import type { Chat } from "@surgkit/chat";
import { judgeAnswers, type Verdict } from "../../judge.js";
import type { AnswerOverlap } from "../../metrics/overlap/pool.js";
import { scoreOverlap } from "../../metrics/overlap/score.js";
import { plural } from "../../phrases.js";
import { mean } from "../../statistics/summary.js";
import { verbalize } from "../../verbalizer/verbalize.js";
import type { TestItem, TestSet } from "./test-set.js";
import type { ScoredAnswer } from "./types.js";

export interface GradedAnswer extends Pick<ScoredAnswer, "prediction" | "label" | "verdict"> {
  item: TestItem;
  operation: string;
  overlap: AnswerOverlap;
  /** One for each judge. */
  verdicts: (Verdict | null)[];
}

/** The test set, and who grades the answers to it. */
export interface Grading extends TestSet, TaskOptions {
  judges: readonly Chat[];
  verbalizer: Chat | undefined;
  warnings: Set<string>;
}

function consensus(verdicts: readonly (Verdict | null)[]): Verdict | null {
  const given = verdicts.filter((verdict) => verdict !== null);
  if (given.length === 0) return null;
  const of = (key: keyof Verdict): number => mean(given.map((verdict) => verdict[key]))!;
  return { correctness: of("correctness"), relevance: of("relevance"), linguisticQuality: of("linguisticQuality") };
}

/** `predictions` follow the test set's items. `owner` names them in warnings. */
export async function gradeAnswers(
  owner: string,
  predictions: readonly string[],
  { items, codebook, judges, verbalizer: chat, warnings, ...task }: Grading,
): Promise<GradedAnswer[]> {
  const pairs = items.map(({ question, references }, i) => ({ question, references, prediction: predictions[i]! }));
  const overlap = await scoreOverlap(pairs, task);
  for (const warning of overlap.warnings) warnings.add(warning);

  const statements = items.flatMap(({ label, question }, i) =>
    label ? { finding: label.finding, question, answer: predictions[i]! } : [],
  );
  const { labels, fallbacks } = await verbalize(statements, { codebook, chat, ...task });
  if (fallbacks > 0) {
    warnings.add(
      `The verbalizer gave no usable reply for ${plural(fallbacks, "answer")} of ${owner}, so the rules read them.`,
    );
  }

  const byJudge: (Verdict | null)[][] = [];
  for (const judge of judges) {
    byJudge.push(await judgeAnswers(pairs, judge, task));
    const unscored = byJudge.at(-1)!.filter((verdict) => !verdict).length;
    if (unscored === 0) continue;
    warnings.add(`${judge.model} left ${plural(unscored, "answer")} of ${owner} unscored. Its means leave them out.`);
  }

  let labelled = 0;
  return items.map((item, i): GradedAnswer => {
    const verdicts = byJudge.map((own) => own[i]!);
    return {
      item,
      operation: item.operation ?? "",
      prediction: predictions[i]!,
      overlap: overlap.answers[i]!,
      label: item.label && {
        finding: item.label.finding,
        reference: item.label.values,
        prediction: labels[labelled++]!,
      },
      verdicts,
      verdict: judges.length > 0 ? consensus(verdicts) : undefined,
    };
  });
}

export function toScoredAnswer({ item, prediction, overlap, label, verdict }: GradedAnswer): ScoredAnswer {
  const { id, question, references, operation, task, level, subset } = item;
  const { meteor, rougeL, cider, answerBleu } = overlap;
  const scores = { meteor, rougeL, cider, answerBleu, label, verdict };
  return { id, question, references, prediction, operation, task, level, subset, ...scores };
}
