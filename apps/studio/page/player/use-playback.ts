import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Playback } from "./playback.js";

export interface PlaybackRef {
  current: Playback | undefined;
  listeners: Set<() => void>;
}

export const usePlayback = (): PlaybackRef => useState<PlaybackRef>(() => ({ current: undefined, listeners: new Set() }))[0];

/** Draws its component again when what `read` gives has changed, and at no other frame. */
export function usePlaybackState<T>(playback: PlaybackRef, read: (own: Playback | undefined) => T): T {
  const [, redraw] = useState({});
  const value = read(playback.current);
  const shown = useRef({ read, value });
  shown.current = { read, value };
  useLayoutEffect(() => {
    const look = (): void => {
      if (!Object.is(shown.current.read(playback.current), shown.current.value)) redraw({});
    };
    look();
    playback.listeners.add(look);
    return () => playback.listeners.delete(look);
  }, [playback]);
  return value;
}

/** It changes at every frame, so use it in the smallest component that needs it. */
export const useTime = (playback: PlaybackRef): number => usePlaybackState(playback, (own) => own?.time ?? 0);
