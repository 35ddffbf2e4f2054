import { formatClock } from "@surgkit/base";
import type { VNode } from "preact";
import type { Footage, Span } from "../../src/schemas.js";
import { Notices, Problem } from "../parts.js";
import { spanText } from "../time.js";
import { PlayButton, PlayerButton } from "./controls.js";
import { Picture } from "./picture.js";
import { SLACK } from "./frames.js";
import { Track } from "./track.js";
import { useTime, type PlaybackRef } from "./use-playback.js";
import { useRecording, type LiveDetails } from "./watch.js";

export { usePlayback, useTime, type PlaybackRef } from "./use-playback.js";

interface Props {
  details: LiveDetails;
  playback: PlaybackRef;
  /** All that is played, from the moment that it is shown. */
  clip: Span;
}

function ClipPlayer({ details, playback, clip }: Props): VNode {
  const range = { from: clip.from, to: Math.min(clip.to, details.duration) };
  return (
    <div class="player">
      <Picture details={details} playback={playback} clip={clip} />
      <div class="transport">
        <div class="buttons">
          <PlayerButton name="A frame back" icon="before" onClick={() => playback.current.step(-1)} />
          <PlayButton playback={playback} />
          <PlayerButton name="A frame on" icon="after" onClick={() => playback.current.step(1)} />
        </div>
        <Track details={details} playback={playback} range={range} />
        <Clock playback={playback} end={range.to} />
      </div>
    </div>
  );
}

function Clock({ playback, end }: { playback: PlaybackRef; end: number }): VNode {
  return (
    <span class="time" role="timer">
      {formatClock(useTime(playback))} / {formatClock(end)}
    </span>
  );
}

/** What it wraps stays through a failure, with no pictures, so that nothing that was typed is lost. */
export function WithRecording({ path, children }: { path: string; children: (details: LiveDetails) => VNode }): VNode {
  const { details, failure } = useRecording(path);
  return (
    <div class="stack recording">
      <Problem failure={failure} />
      {details
        ? children(details)
        : !failure && (
            <p class="muted" role="status">
              Opening the recording…
            </p>
          )}
    </div>
  );
}

/** The player passes over what is excluded, so unless this is said, other footage would pass for the clip. */
function AllowedClip({ details, clip, playback }: Props): VNode {
  const [start, end] = [clip.from + SLACK, Math.min(clip.to, details.duration) - SLACK];
  const hidden = details.hidden.filter(({ from, to }) => from < end && to > start);
  // A clip that starts between two frames holds only the later one.
  if (hidden.some(({ from, to }) => from - 1 / details.preview.fps < clip.from - SLACK && to >= end)) {
    return <Notices notices={[`All of this clip, ${spanText(clip)}, is excluded, so it cannot be shown.`]} />;
  }
  const passed = hidden.map(({ from, to }) => spanText({ from: Math.max(from, clip.from), to: Math.min(to, clip.to) }));
  return (
    <>
      <ClipPlayer details={details} playback={playback} clip={clip} />
      <Notices
        notices={passed.length > 0 ? [`Part of this clip is excluded, and is passed over: ${passed.join(", ")}.`] : []}
      />
    </>
  );
}

/** The footage that a question is about. */
export function Clip({ footage: { recording, span }, playback }: { footage: Footage; playback: PlaybackRef }): VNode {
  if (recording === null) {
    return (
      <Problem
        failure={{
          message: "Its video was not found. Serve a folder that holds both the question set and its recordings.",
        }}
      />
    );
  }
  return (
    <WithRecording key={recording} path={recording}>
      {(details) => (
        <AllowedClip details={details} playback={playback} clip={span ?? { from: 0, to: details.duration }} />
      )}
    </WithRecording>
  );
}
