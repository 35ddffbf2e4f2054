import type { VNode } from "preact";
import type { Comparison } from "../../src/reviews/schemas.js";
import { Table } from "../parts.js";

const TOTALS = {
  bleu: "BLEU",
  meteor: "METEOR",
  rougeL: "ROUGE-L",
  cider: "CIDEr",
  balancedAccuracy: "Balanced accuracy",
};

/** Each run's scores for one task, or over all its answers. */
export function Scores({ comparison: { runs, taskTitles }, task }: { comparison: Comparison; task?: string }): VNode {
  const shown = Object.entries(TOTALS).filter(([key]) => runs.some(({ metrics }) => key in metrics));
  return (
    <Table
      caption={task === undefined ? "Scores over all answers" : (new Map(taskTitles).get(task) ?? task)}
      columns={["Run", "Answers", ...shown.map(([, name]) => name)]}
      rows={runs.map((run) => {
        const own = task === undefined ? run : run.byTask.find((scores) => scores.task === task);
        return [run.label, own?.count ?? 0, ...shown.map(([key]) => own?.metrics[key]?.toFixed(1) ?? "–")];
      })}
    />
  );
}
