// Marks as an ordinary timeline, and back.
import { STAMP, type Segment, type Timeline } from "@surgkit/timeline/format";
import { byStart, unite } from "@surgkit/timeline/spans";
import { partialIn, settledIn } from "./agree.js";
import type { Mark, Task } from "./schemas.js";

export const segmentsIn = (marks: readonly Mark[]): Segment[] =>
  marks.flatMap(({ from, to, label, source, confidence = 1 }) =>
    label === null ? [] : { span: { from, to }, label, source, confidence },
  );

/** `predicted` is what a model says of the time that is still open. */
export function timelineOf(
  names: Pick<Timeline, "operation" | "recording">,
  task: Task,
  marks: readonly Mark[],
  predicted?: Timeline,
): Timeline {
  const { name, classes, multiLabel } = task;
  const segments = [...segmentsIn(marks), ...(predicted?.segments ?? [])].sort(byStart);
  const timeline: Timeline = {
    notices: [],
    ...predicted,
    ...STAMP,
    ...names,
    task: name,
    classes,
    multiLabel,
    segments,
    steps: [],
  };
  const blank = unite(marks.filter(({ label }) => label === null));
  if (!multiLabel) return blank.length > 0 ? { ...timeline, watched: blank } : timeline;
  const partial = partialIn(marks, task);
  return { ...timeline, watched: settledIn(marks, task), ...(partial.length > 0 && { partial }) };
}
