import type { MergeDrift } from "./merge.js";
import type { Adapter } from "./read.js";

/** What a loaded model knows of its adapter. */
export interface Tuning {
  /** The folder or Hub name that it was loaded from. */
  name: string;
  /** The operations that it was trained on, as pseudonyms unless this user trained it. Absent where another program wrote it. */
  trainedOn?: readonly string[];
  /** Those that it was validated on, which may have chosen its checkpoint. */
  validatedOn?: readonly string[];
  /** Present if it was trained to read what timelines of these tasks know of the span. */
  contextTasks?: readonly string[];
  /** Present if it was merged. */
  drift?: MergeDrift;
}

export function tuningOf({ name, seen, record }: Adapter, drift: MergeDrift | undefined): Tuning {
  const operations = seen?.operations;
  return {
    name,
    trainedOn: operations?.trained,
    validatedOn: operations?.validated,
    contextTasks: record?.contextTasks,
    drift,
  };
}

const UNTUNED =
  "This model has had no surgical training. Its answer may be fluent and wrong, and its frame scores are no better than chance.";

/** What to tell whoever reads an answer. */
export function tuningNotices(tuning: Tuning | undefined): string[] {
  if (!tuning) return [UNTUNED];
  const { trainedOn, drift } = tuning;
  const count = `${trainedOn?.length} ${trainedOn?.length === 1 ? "operation" : "operations"}`;
  const training = trainedOn
    ? `This model was tuned on ${count}. Its answer may be fluent and wrong, above all on footage or questions unlike those.`
    : "This adapter does not record what it was trained on. Its answer may be fluent and wrong.";
  if (!drift) return [training];
  const [lost, moved] = [(100 * drift.weights).toPrecision(2), drift.logits.toPrecision(2)];
  return [training, `Merging the adapter rounded its update by ${lost}%, and moved logits by up to ${moved}.`];
}
