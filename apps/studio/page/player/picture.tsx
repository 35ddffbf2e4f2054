import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Span } from "../../src/schemas.js";
import { Problem } from "../parts.js";
import { usePlaybackState, type PlaybackRef } from "./use-playback.js";
import type { LiveDetails } from "./watch.js";

interface Props {
  details: LiveDetails;
  playback: PlaybackRef;
  /** All that is played, from the moment that it is shown. */
  clip?: Span;
  overlay?: ComponentChildren;
}

export function Picture({ details, playback, clip, overlay }: Props): VNode {
  const video = useRef<HTMLVideoElement>(null);
  const cover = useRef<HTMLCanvasElement>(null);
  useLayoutEffect(() => {
    if (details.stale) return undefined;
    return playback.current.attach({ video: video.current!, cover: cover.current! }, details, clip);
  }, [details.recording, details.version, details.direct, details.stale, clip?.from, clip?.to]);

  const waiting = usePlaybackState(playback, (own) => own.waiting);
  const failure = usePlaybackState(playback, (own) => own.failure);
  const { width, height } = details.visible;
  return (
    <>
      <div class="stage">
        <div class="picture" style={{ "--shape": width / height }}>
          <video
            ref={video}
            muted
            playsInline
            aria-label={details.recording}
            onClick={() => playback.current.toggle()}
          />
          <canvas ref={cover} class="cover" hidden />
          {overlay}
        </div>
        {(details.stale || waiting) && (
          <p class="badge">{details.stale ? "Hidden until the recording has been checked" : "Loading…"}</p>
        )}
      </div>
      <Problem failure={failure} retry={() => playback.current.seek(playback.current.time)} />
    </>
  );
}
