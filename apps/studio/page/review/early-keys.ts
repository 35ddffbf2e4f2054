import { useLayoutEffect, useRef } from "preact/hooks";
import { isTyping } from "../hooks.js";

async function replay(events: KeyboardEvent[]): Promise<void> {
  for (const { key, code, shiftKey } of events) {
    // The last key's outcome is drawn in a microtask, so no later key can come between these.
    await Promise.resolve();
    const target = document.activeElement!;
    const isFree = target.dispatchEvent(
      new KeyboardEvent("keydown", { key, code, shiftKey, bubbles: true, cancelable: true }),
    );
    if (!isFree || !(target instanceof HTMLTextAreaElement) || target.readOnly) continue;
    const { selectionStart: start, selectionEnd: end } = target;
    if (key.length === 1) target.setRangeText(key, start, end, "end");
    else if (key === "Backspace") target.setRangeText("", start < end ? start : Math.max(0, start - 1), end, "end");
    else continue;
    target.dispatchEvent(new Event("input", { bubbles: true }));
  }
}

/** Keys wait for the list. If only the first few were dropped, the rest would rate the wrong things. */
export function useEarlyKeys(state: "loading" | "ready" | "failed"): void {
  const held = useRef<KeyboardEvent[]>([]);
  useLayoutEffect(() => {
    const events = held.current.splice(0);
    if (state === "ready") void replay(events);
    if (state !== "loading") return undefined;
    const hold = (event: KeyboardEvent): void => {
      const { ctrlKey, metaKey, altKey, repeat, target } = event;
      const isMine = !isTyping(event) && !(target as Element).closest("a, button");
      if (isMine && !ctrlKey && !metaKey && !altKey && !repeat) held.current.push(event);
    };
    addEventListener("keydown", hold);
    return () => removeEventListener("keydown", hold);
  }, [state]);
}
