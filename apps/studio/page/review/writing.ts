import type { RefObject } from "preact";
import { useLayoutEffect } from "preact/hooks";

const FIELDS = "textarea, select, input:not([type=radio], [type=range])";

export const isInClip = (target: EventTarget | null): boolean =>
  target instanceof Element && target.closest(".review-clip") !== null;

/**
 * While somebody is writing in `box`, every letter is text. It goes there even after a click on the video, and is never
 * taken for a shortcut. Alt with P plays the clip.
 */
export function useWriting(box: RefObject<HTMLTextAreaElement | null> | undefined, play: () => void): void {
  useLayoutEffect(() => {
    if (!box) return undefined;
    const stop = new AbortController();
    const onKey = (event: KeyboardEvent): void => {
      const { key, code, altKey, ctrlKey, metaKey } = event;
      const target = event.target as Element;
      if (ctrlKey || metaKey) return;
      if (altKey && code === "KeyP") {
        event.preventDefault();
        play();
      }
      const isPress = key === " " && target.matches("button, summary");
      const isText = key.length === 1 || ["Backspace", "Dead", "Process"].includes(key);
      if (isText && !isPress && !event.defaultPrevented && !target.matches(FIELDS)) box.current?.focus();
    };
    addEventListener("keydown", onKey, { capture: true, signal: stop.signal });
    // A key that presses the Play button has no `detail`, and leaves the focus where its user put it.
    addEventListener("click", ({ target, detail }) => detail > 0 && isInClip(target) && box.current?.focus(), stop);
    return () => stop.abort();
  });
}
