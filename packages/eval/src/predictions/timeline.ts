// The timelines that `mae classify` writes.
import { SurgkitError } from "@surgkit/base";
import { badData, FileFormat } from "@surgkit/base/internal";
import { spanSchema } from "@surgkit/datasets/internal";
import { isProvenance, whyWithdrawn, type Provenance } from "@surgkit/video";
import { z } from "zod";
import { plural } from "../phrases.js";
import { classificationRowSchema, type ClassificationRow } from "./row.js";

const timelineSchema = z.object({
  operation: z.string(),
  footage: z.custom<Provenance>(isProvenance, "this is not what mae classify writes").optional(),
  task: z.string(),
  smoothing: z.object({ seconds: z.number(), lookedAhead: z.boolean() }),
  steps: z.array(
    classificationRowSchema
      .pick({ scores: true, labels: true, trueSpans: true })
      .partial({ labels: true })
      .extend({ span: spanSchema }),
  ),
  notices: z.array(z.string()).optional(),
});

const NAME = "surgkit-timeline";
const FORMAT = new FileFormat({ name: NAME, version: 2, schema: timelineSchema, handWritten: true });

export const isTimeline = (document: unknown): boolean => (document as { format?: unknown } | null)?.format === NAME;

/** A row for each step that has true labels. */
export async function timelineRows(
  file: string,
  document: unknown,
  warnings: Set<string>,
): Promise<ClassificationRow[]> {
  const { operation, footage, task, smoothing, steps, notices: caveats } = FORMAT.parse(document, { file });
  const withdrawal = footage && (await whyWithdrawn(footage));
  if (withdrawal) {
    const problem = `${file} was made from footage that has since been ${withdrawal}`;
    throw new SurgkitError("EXCLUDED_FOOTAGE", `${problem}. Run "surgkit mae classify" on its recording again.`);
  }
  const { lookedAhead } = smoothing;
  const rows = steps.flatMap(({ labels, ...step }) =>
    labels ? { id: `${operation}@${step.span.from}`, operation, task, ...step, labels, lookedAhead, caveats } : [],
  );
  if (rows.length === 0) {
    throw badData(
      { file },
      "This timeline has no true labels to be scored against.",
      'Give "mae classify" a dataset with --labels.',
    );
  }
  const unlabelled = steps.length - rows.length;
  if (unlabelled > 0) warnings.add(`${file} has ${plural(unlabelled, "step")} with no true label, left out.`);
  return rows;
}
