// A timeline's steps as a classifier's rows, so that its probabilities are scored as theirs are.
import { truthIn, type TimelineStep } from "@surgkit/timeline/format";
import { spansOf, without } from "@surgkit/timeline/format/internal";
import type { Span } from "@surgkit/video";
import { lastInRank, type Clip } from "../classifications/tasks.js";
import type { Case, TimelineTask } from "./pair.js";

/** Labelled time with no step is cut into no more rows than this, however short the steps. */
const MOST_MISSING = 100_000;

/** Labelled time that has no step, such as unknown footage, in pieces as long as a step. */
function missingSteps({ reference }: Case, steps: readonly TimelineStep[]): Span[] {
  const gaps = without(spansOf(reference), spansOf(steps));
  const lengths = Float64Array.from(steps, ({ span }) => span.to - span.from).sort();
  const length = Math.max(
    lengths[lengths.length >> 1] ?? 1,
    gaps.reduce((sum, { from, to }) => sum + to - from, 0) / MOST_MISSING,
  );
  return gaps.flatMap(({ from, to }) =>
    Array.from({ length: Math.round((to - from) / length) }, (_, i) => ({
      from: from + i * length,
      to: Math.min(to, from + (i + 1) * length),
    })),
  );
}

/** A step's class is its segment's, which after decoding may not be its likeliest. */
export function clipsOf({ cases, classes, single }: TimelineTask, place: number): Clip[] {
  return cases.flatMap((own) => {
    const { operation, reference } = own;
    const { timeline, fold } = own.said[place] ?? {};
    const { steps = [], segments = [] } = timeline ?? {};
    const [spans, missing, clips]: [Span[], Span[], Clip[]] = [spansOf(steps), missingSteps(own, steps), []];
    let at = 0;
    for (const [i, truth] of truthIn(spans, reference, !single).entries()) {
      if (!truth) continue;
      const { span, scores } = steps[i]!;
      const middle = (span.from + span.to) / 2;
      while (single && at < segments.length && segments[at]!.span.to <= middle) at++;
      const predicted = single && segments[at] && segments[at]!.span.from <= middle ? segments[at]!.label : null;
      clips.push({
        id: "",
        operation,
        fold,
        labels: truth.labels,
        predicted,
        scores: classes.map((name) => scores[name] ?? -1),
      });
    }
    for (const truth of truthIn(missing, reference, !single))
      if (truth)
        clips.push({
          id: "",
          operation,
          fold,
          labels: truth.labels,
          predicted: null,
          scores: lastInRank(classes, truth.labels),
        });
    return clips;
  });
}
