import type { VNode } from "preact";
import { usePlaybackState, type PlaybackRef } from "./use-playback.js";

export function PlayButton({ playback }: { playback: PlaybackRef }): VNode {
  return (
    <button type="button" class="play" onClick={() => playback.current?.toggle()}>
      {usePlaybackState(playback, (own) => own?.playing) ? "Pause" : "Play"}
    </button>
  );
}
