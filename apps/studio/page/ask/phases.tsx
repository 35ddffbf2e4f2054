import { Fragment, type VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { PhaseTimeline, RecordingDetails, Span } from "../../src/schemas.js";
import { useJob } from "../hooks.js";
import { Notices, Problem, JobProgress } from "../parts.js";
import { laneStyle } from "../player/player.js";
import { spanText } from "../time.js";

const COLOURS = 8;

/** The classifier's timeline, as lanes of a player. */
export function Phases({
  details: { recording, duration },
  onChoose,
}: {
  details: RecordingDetails;
  onChoose: (span: Span) => void;
}): VNode {
  const [job, [timeline, setTimeline]] = [useJob<PhaseTimeline>("api/timeline"), useState<PhaseTimeline>()];
  const start = (): void => void job.start({ recording }).then(setTimeline);
  useEffect(start, [recording]);
  if (!timeline) {
    return (
      <div class="across">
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
  const colourOf = (label: string): string => `var(--class-${classes.indexOf(label) % COLOURS})`;
  const lanes = multiLabel
    ? found.map((name) => ({ name, own: segments.filter(({ label }) => label === name) }))
    : [{ name: task, own: segments }];
  return (
    <>
      {lanes.map(({ name, own }) => (
        <Fragment key={name}>
          <span class="lane-name">{name}</span>
          <div class="lane phases" role="group" aria-label={`Timeline of ${name}`}>
            {own.map(({ span, label, confidence, source }) => {
              const title = `${label}, ${spanText(span)}, ${source} at ${Math.round(100 * confidence)}%`;
              const style = { ...laneStyle(span, { from: 0, to: duration }), background: colourOf(label) };
              return (
                <button type="button" title={title} aria-label={title} style={style} onClick={() => onChoose(span)} />
              );
            })}
          </div>
        </Fragment>
      ))}
      <div class="across">
        <p class="legend">
          {found.map((name) => (
            <span>
              <i style={{ background: colourOf(name) }} />
              {name}
            </span>
          ))}
          <span class="muted">Predicted, and smoothed over {smoothing.seconds} s. Click one to ask about it.</span>
        </p>
        <Notices notices={notices.filter((notice) => !notice.startsWith(recording))} />
      </div>
    </>
  );
}
