import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { PhaseTimeline, RecordingDetails, Span } from "../../src/schemas.js";
import { useJob } from "../hooks.js";
import { lookOf } from "../looks.js";
import { Problem, JobProgress } from "../parts.js";
import { Lane, laneStyle, useTimeWindow } from "../player/lanes.js";
import { spanText } from "../time.js";

/** The classifier's timeline, as lanes of a player. */
export function Phases({
  details: { recording },
  onChoose,
}: {
  details: RecordingDetails;
  onChoose: (span: Span) => void;
}): VNode {
  const job = useJob<PhaseTimeline>("api/timeline");
  const [timeline, setTimeline] = useState<PhaseTimeline>();
  const shown = useTimeWindow();
  const start = (): void => void job.start({ recording }).then(setTimeline);
  useEffect(start, [recording]);
  if (!timeline) {
    return (
      <div class="beside-lanes" onPointerDown={(event) => event.stopPropagation()}>
        <Problem failure={job.failure} />
        {job.progress ? (
          <JobProgress progress={job.progress} cancel={job.cancel} />
        ) : (
          <button type="button" onClick={start}>
            Draw the timeline
          </button>
        )}
      </div>
    );
  }
  const { task, classes, segments, multiLabel, smoothing, notices } = timeline;
  const found = classes.filter((name) => segments.some(({ label }) => label === name));
  const lanes = multiLabel
    ? found.map((name) => ({ name, own: segments.filter(({ label }) => label === name) }))
    : [{ name: task, own: segments }];
  const caveats = notices.filter((notice) => !notice.startsWith(recording));
  return (
    <>
      {lanes.map(({ name, own }) => (
        <Lane key={name} name={`${name} (predicted)`}>
          {own
            .filter(({ span }) => span.from < shown.to && span.to > shown.from)
            .map(({ span, label, confidence, source }) => {
              const title = `${label}, ${spanText(span)}, ${source} at ${Math.round(100 * confidence)}%`;
              return (
                <button
                  type="button"
                  class="classified"
                  title={title}
                  aria-label={title}
                  style={{ ...laneStyle(span, shown), background: lookOf(classes.indexOf(label)) }}
                  onPointerDown={(event) => event.stopPropagation()}
                  onClick={() => onChoose(span)}
                >
                  <span>{label}</span>
                </button>
              );
            })}
        </Lane>
      ))}
      <details class="beside-lanes muted" onPointerDown={(event) => event.stopPropagation()}>
        <summary>Choose a stretch to ask about it</summary>
        It is smoothed over {smoothing.seconds} s. {caveats.join(" ")}
      </details>
    </>
  );
}
