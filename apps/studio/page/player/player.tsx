import { formatClock } from "@surgkit/base";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Footage, Span } from "../../src/schemas.js";
import { Notices, Problem } from "../parts.js";
import { spanText } from "../time.js";
import { Playback, SLACK } from "./playback.js";
import { useRecording, type LiveDetails } from "./watch.js";

export interface PlaybackRef {
  current: Playback | undefined;
}
export const usePlayback = (): PlaybackRef => useRef<Playback | undefined>(undefined);

/** Where a span lies along a lane that stands for `range`. */
export function laneStyle({ from, to }: Span, range: Span): { left: string; width: string } {
  const share = (time: number): number =>
    (100 * (Math.min(Math.max(time, range.from), range.to) - range.from)) / (range.to - range.from);
  return { left: `${share(from)}%`, width: `${share(to) - share(from)}%` };
}

interface Props {
  details: LiveDetails;
  playback: PlaybackRef;
  /** All that is played, from the moment that it is shown. */
  clip?: Span;
  /** Marked along the track. */
  chosen?: Span;
  /** Drawn over the picture. */
  overlay?: ComponentChildren;
  /** Lanes under the track. */
  children?: ComponentChildren;
}

export function Player({ details, playback, clip, chosen, overlay, children }: Props): VNode {
  const [video, [, redraw]] = [useRef<HTMLVideoElement>(null), useState({})];
  const range = { from: clip?.from ?? 0, to: Math.min(clip?.to ?? Infinity, details.duration) };
  useLayoutEffect(() => {
    if (details.stale) return undefined;
    const start = clip ? range.from : (playback.current?.time ?? 0);
    const own = (playback.current = new Playback(video.current!, details, () => redraw({})));
    own.span = clip;
    own.playing = clip !== undefined && !matchMedia("(prefers-reduced-motion: reduce)").matches;
    own.seek(start);
    return () => {
      own.dispose();
      redraw({});
    };
  }, [details.recording, details.version, details.direct, details.stale, clip?.from, clip?.to]);

  const { time = 0, playing, waiting, failure } = playback.current ?? {};
  const { width, height } = details.visible;
  return (
    <div class="player">
      <div class="stage">
        <div class="picture" style={{ "--shape": width / height }}>
          <video
            ref={video}
            muted
            playsInline
            aria-label={details.recording}
            onClick={() => playback.current?.toggle()}
          />
          {overlay}
        </div>
        {waiting && <p class="badge">{details.stale ? "Hidden until the recording has been checked" : "Loading…"}</p>}
      </div>
      <Problem failure={failure} retry={() => playback.current?.seek(time)} />
      <div class="lanes">
        <button type="button" onClick={() => playback.current?.toggle()}>
          {playing ? "Pause" : "Play"}
        </button>
        <div class="track">
          {chosen && <span class="chosen" style={laneStyle(chosen, range)} />}
          {details.hidden
            .filter(({ from, to }) => from < range.to && to > range.from)
            .map((span) => (
              <span class="excluded" title="Excluded" style={laneStyle(span, range)} />
            ))}
          <input
            type="range"
            aria-label="Position"
            aria-valuetext={formatClock(time)}
            min={range.from}
            max={range.to}
            step="any"
            value={time}
            onInput={({ currentTarget }) => playback.current?.seek(currentTarget.valueAsNumber)}
          />
        </div>
        <span class="time" role="timer">
          {formatClock(time)} / {formatClock(range.to)}
        </span>
        {children}
      </div>
    </div>
  );
}

/** What it wraps stays through a failure, with no pictures, so that nothing that was typed is lost. */
export function WithRecording({ path, children }: { path: string; children: (details: LiveDetails) => VNode }): VNode {
  const { details, failure } = useRecording(path);
  return (
    <div class="stack">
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
function AllowedClip({ details, clip, playback }: Pick<Props, "details" | "playback"> & { clip: Span }): VNode {
  const [start, end] = [clip.from + SLACK, Math.min(clip.to, details.duration) - SLACK];
  const hidden = details.hidden.filter(({ from, to }) => from < end && to > start);
  // A clip that starts between two frames holds only the later one.
  if (hidden.some(({ from, to }) => from - 1 / details.preview.fps < clip.from - SLACK && to >= end)) {
    return <Notices notices={[`All of this clip, ${spanText(clip)}, is excluded, so it cannot be shown.`]} />;
  }
  const passed = hidden.map(({ from, to }) => spanText({ from: Math.max(from, clip.from), to: Math.min(to, clip.to) }));
  return (
    <>
      <Player details={details} playback={playback} clip={clip} />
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
