import { groupBy, mean } from "@surgkit/base/internal";
import type { Classes } from "../checkpoint/source.js";

/** Accuracies in percent, to watch a run by. `eval` gives the full scores of a finished model. */
export function accuraciesOf(
  clips: readonly { labels: readonly string[]; logits: number[] }[],
  { names, multiLabel }: Classes,
): Record<string, number> {
  const meanRecall = (outcomes: { truth: string; right: boolean }[]): number => {
    const byTruth = [...groupBy(outcomes, ({ truth }) => truth).values()];
    return 100 * mean(byTruth.map((own) => mean(own.map(({ right }) => Number(right)))));
  };
  if (multiLabel) {
    const outcomes = clips.flatMap(({ labels, logits }) =>
      names.map((name, i) => ({
        truth: `${i} ${labels.includes(name)}`,
        right: labels.includes(name) === logits[i]! > 0,
      })),
    );
    return { balancedAccuracy: meanRecall(outcomes) };
  }
  // A tie counts against the true class, so that a model that scores all classes alike gets nothing.
  const ranks = clips.map(
    ({ labels, logits }) => logits.filter((logit) => logit >= logits[names.indexOf(labels[0]!)]!).length,
  );
  const within = (k: number): number => 100 * mean(ranks.map((rank) => Number(rank <= k)));
  const outcomes = clips.map(({ labels }, i) => ({ truth: labels[0]!, right: ranks[i] === 1 }));
  return { top1: within(1), top3: within(3), balancedAccuracy: meanRecall(outcomes) };
}
