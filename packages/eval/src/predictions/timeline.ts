import { badData } from "@surgkit/base/internal";
import { readTimelines } from "@surgkit/timeline/format";
import { plural } from "../phrases.js";
import type { ClassificationRow } from "./row.js";

export const noTruthIn = (file: string): Error =>
  badData(
    { file },
    "It has no true labels to be scored against.",
    "Give them with --labels, as in --labels table=phases.csv.",
  );

/** A row for each step that has true labels. */
export async function timelineRows(file: string, warnings: Set<string>): Promise<ClassificationRow[]> {
  const timelines = await readTimelines(file, { predictions: true });
  const rows = timelines.flatMap(({ operation, task, smoothing, steps, notices: caveats }) =>
    steps.flatMap(({ span, scores, labels, trueSpans }) => {
      const pieces = trueSpans?.map((piece) => ({ ...piece, labels: [...piece.labels] }));
      const own = { span, scores, trueSpans: pieces, lookedAhead: smoothing?.lookedAhead, caveats };
      return labels ? { id: `${operation}@${span.from}`, operation, task, labels, ...own } : [];
    }),
  );
  if (rows.length === 0) throw noTruthIn(file);
  const unlabelled = timelines.reduce((count, { steps }) => count + steps.length, 0) - rows.length;
  if (unlabelled > 0) warnings.add(`${file} has ${plural(unlabelled, "step")} with no true label, left out.`);
  return rows;
}
