import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Playback } from "./playback.js";

export interface PlaybackRef {
  readonly current: Playback;
}

export const usePlayback = (): PlaybackRef => useState(() => ({ current: new Playback() }))[0];

/** Draws its component again when what `read` gives has changed, and at no other frame. */
export function usePlaybackState<T>({ current: playback }: PlaybackRef, read: (own: Playback) => T): T {
  const [, redraw] = useState({});
  const value = read(playback);
  const shown = useRef({ read, value });
  shown.current = { read, value };
  useLayoutEffect(() => {
    const look = (): void => {
      if (!Object.is(shown.current.read(playback), shown.current.value)) redraw({});
    };
    look();
    return playback.subscribe(look);
  }, [playback]);
  return value;
}

/** It changes at every frame, so use it in the smallest component that needs it. */
export const useTime = (playback: PlaybackRef): number => usePlaybackState(playback, ({ time }) => time);
