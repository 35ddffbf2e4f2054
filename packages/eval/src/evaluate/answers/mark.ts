// Scores each answer alone, in all three ways. Everything after this only adds up.
import type { TaskOptions } from "@surgkit/base";
import type { Chat } from "@surgkit/chat";
import { judgeAnswers, type Verdict } from "../../judge.js";
import { counted } from "../../listing.js";
import type { AnswerOverlap } from "../../metrics/overlap/pool.js";
import { scoreOverlap } from "../../metrics/overlap/score.js";
import { mean } from "../../statistics/summary.js";
import { verbalize } from "../../verbalizer/verbalize.js";
import type { Item, TestSet } from "./test-set.js";
import type { ScoredAnswer } from "./types.js";

export interface Marked extends Pick<ScoredAnswer, "prediction" | "label" | "verdict"> {
  item: Item;
  operation: string;
  overlap: AnswerOverlap;
  /** One for each judge. */
  verdicts: (Verdict | null)[];
}

export interface Markers extends TaskOptions {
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
export async function markAnswers(
  { items, codebook }: TestSet,
  { owner, predictions }: { owner: string; predictions: readonly string[] },
  { judges, verbalizer: chat, warnings, ...task }: Markers,
): Promise<{ marked: Marked[]; variants: Record<string, string> }> {
  const pairs = items.map(({ question, references }, i) => ({ question, references, prediction: predictions[i]! }));
  const overlap = await scoreOverlap(pairs, task);
  for (const warning of overlap.warnings) warnings.add(warning);

  const statements = items.flatMap(({ label, question }, i) =>
    label ? { finding: label.finding, question, answer: predictions[i]! } : [],
  );
  const { labels, fallbacks } = await verbalize(statements, { codebook, chat, ...task });
  if (fallbacks > 0) {
    warnings.add(
      `The verbalizer gave no usable reply for ${counted(fallbacks, "answer")} of ${owner}, so the rules read them.`,
    );
  }

  const byJudge: (Verdict | null)[][] = [];
  for (const judge of judges) {
    byJudge.push(await judgeAnswers(pairs, judge, task));
    const unscored = byJudge.at(-1)!.filter((verdict) => !verdict).length;
    if (unscored === 0) continue;
    warnings.add(`${judge.model} left ${counted(unscored, "answer")} of ${owner} unscored. Its means leave them out.`);
  }

  let labelled = 0;
  const marked = items.map((item, i): Marked => {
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
  return { marked, variants: overlap.variants };
}

export function toScoredAnswer({ item, prediction, overlap, label, verdict }: Marked): ScoredAnswer {
  const { id, question, references, operation, task, level, subset } = item;
  const { meteor, rougeL, cider, answerBleu } = overlap;
  return {
    id,
    question,
    references,
    prediction,
    operation,
    task,
    level,
    subset,
    meteor,
    rougeL,
    cider,
    answerBleu,
    label,
    verdict,
  };
}
