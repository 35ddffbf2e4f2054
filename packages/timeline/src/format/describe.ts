// What a timeline knows of a span, in words for a language model. Adapters are trained on this wording, so it must not change.
import { byCodeUnit, distinct } from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";
import { coverageOf } from "./segments.js";
import { intersect, within, without } from "./spans.js";
import type { Timeline } from "./timeline.js";

/** One task over one operation. A `Timeline` fits, and so does a study's `KnownTask`. */
export type DescribedTask = Pick<Timeline, "segments"> & Partial<Pick<Timeline, "covered" | "steps" | "unknown">>;

function classesIn(task: DescribedTask, spans: readonly Span[]): string | undefined {
  const names = distinct(within(task.segments, spans).map(({ label }) => label)).sort(byCodeUnit);
  if (names.length > 0) return names.join(", ");
  const known = without(coverageOf({ ...task, steps: task.steps ?? [] }) ?? [], task.unknown ?? []);
  return intersect(known, spans).length > 0 ? "none" : undefined;
}

/**
 * Lists the classes of each task in `names` that hold at any time in `spans`, as in
 * `Timeline: instrument: grasper, hook; phase: Preparation.` It is undefined where nothing is known of that time.
 */
export function describeSpan(
  tasks: Readonly<Record<string, DescribedTask>>,
  spans: readonly Span[],
  names: readonly string[] = Object.keys(tasks),
): string | undefined {
  const parts = names.toSorted(byCodeUnit).flatMap((name) => {
    const classes = Object.hasOwn(tasks, name) ? classesIn(tasks[name]!, spans) : undefined;
    return classes === undefined ? [] : `${name}: ${classes}`;
  });
  return parts.length > 0 ? `Timeline: ${parts.join("; ")}.` : undefined;
}
