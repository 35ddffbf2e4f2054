import { useLayoutEffect } from "preact/hooks";
import { isTyping } from "../hooks.js";
import { SPEEDS, type Playback } from "./playback.js";
import type { Zoom } from "./zoom.js";

interface Target {
  playback: Playback;
  zoom: Zoom;
  /** The field for a typed time. */
  clock: { current: HTMLInputElement | null };
}

/** Plays that way, or doubles the speed if it is doing so. */
export function shuttle(playback: Playback, backwards: boolean): void {
  const isGoing = playback.playing && playback.backwards === backwards;
  playback.drive({ playing: true, backwards, speed: isGoing ? Math.min(2 * playback.speed, SPEEDS.at(-1)!) : 1 });
}

const ACTIONS: Record<string, (target: Target, isShifted: boolean) => void> = {
  " ": ({ playback }) => playback.toggle(),
  j: ({ playback }) => shuttle(playback, true),
  k: ({ playback }) => playback.drive({ playing: false, speed: 1 }),
  l: ({ playback }) => shuttle(playback, false),
  ",": ({ playback }) => playback.step(-1),
  ".": ({ playback }) => playback.step(1),
  arrowleft: ({ playback }, isShifted) => playback.jump(isShifted ? -10 : -1),
  arrowright: ({ playback }, isShifted) => playback.jump(isShifted ? 10 : 1),
  home: ({ playback }) => playback.seek(0),
  end: ({ playback, zoom }) => playback.seek(zoom.duration),
  g: ({ clock }) => clock.current?.focus(),
  "+": ({ zoom }) => zoom.scale(1 / 2),
  "=": ({ zoom }) => zoom.scale(1 / 2),
  "-": ({ zoom }) => zoom.scale(2),
  "0": ({ zoom }) => zoom.scale(Infinity),
};
const ONCE_WHILE_HELD = [" ", "j", "k", "l"];

export const KEY_REFERENCE = [
  ["Space", "Play or pause"],
  ["L", "Play, and again for twice the speed"],
  ["J", "The same, backwards"],
  ["K", "Pause, and return to normal speed"],
  [", .", "A frame back or on"],
  ["← →", "A second back or on. With Shift, ten"],
  ["Home End", "The start or the end"],
  ["G", "Type a time to go to"],
  ["+ -", "Zoom the timeline, as the wheel or a pinch does"],
  ["0", "Show the whole recording"],
] as const;

/** What the focused element does with a key is its own. */
function isTaken(event: KeyboardEvent): boolean {
  const target = event.target as Element;
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || isTyping(event)) return true;
  if (target.closest("dialog")) return true;
  if (event.key === " ") return target.matches("button, summary, input:not([type=range]), [role=button]");
  return /^(Arrow|Home|End)/.test(event.key) && target.matches("input:not(.track input, [type=checkbox])");
}

export function usePlayerKeys(target: Target): void {
  useLayoutEffect(() => {
    const stop = new AbortController();
    function act(event: KeyboardEvent): void {
      const key = event.key.toLowerCase();
      if (!Object.hasOwn(ACTIONS, key) || isTaken(event)) return;
      event.preventDefault();
      if (!event.repeat || !ONCE_WHILE_HELD.includes(key)) ACTIONS[key]!(target, event.shiftKey);
    }
    // It joins the window's listeners only as a key is on its way there, and so comes after every view's.
    document.addEventListener(
      "keydown",
      () => addEventListener("keydown", act, { once: true, signal: stop.signal }),
      stop,
    );
    return () => stop.abort();
  }, [target.playback, target.zoom]);
}
