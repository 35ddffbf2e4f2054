// What a mouse, a wheel and fingers do on the timeline.
import type { PlaybackRef } from "./use-playback.js";
import { lengthOf, type Zoom } from "./zoom.js";

/** A finger that moves less has tapped. */
const TAP_PIXELS = 8;
const ZOOM_A_PIXEL = 0.003;
const PIXELS_A_LINE = 30;

/** Listens on `timeline` until `signal` aborts. `ruler` is as wide as each lane. */
export function listenForGestures(
  { timeline, ruler }: { timeline: HTMLElement; ruler: HTMLElement },
  zoom: Zoom,
  playback: PlaybackRef,
  signal: AbortSignal,
): void {
  const secondsOf = (pixels: number): number => (pixels * lengthOf(zoom.span)) / ruler.clientWidth;
  const timeAt = (x: number): number =>
    zoom.span.from + secondsOf(Math.min(Math.max(x - ruler.getBoundingClientRect().left, 0), ruler.clientWidth));
  const seek = (x: number): void => playback.current.seek(timeAt(x));
  const pointers = new Map<number, { x: number; start: number; does: "scrub" | "tap" | "pan" | "slide" }>();

  function down({ target, pointerId, pointerType, clientX: x, button }: PointerEvent): void {
    const part = (target as Element).closest(".in-sight, .ruler, .lane");
    if (!part || button !== 0) return;
    // A finger may be the first of two, or be about to scroll, so it does nothing yet.
    const does = part.matches(".in-sight") ? "slide" : pointerType === "touch" ? "tap" : "scrub";
    pointers.set(pointerId, { x, start: x, does });
    if (pointers.size > 1) for (const own of pointers.values()) own.does = "pan";
    else if (does === "scrub") seek(x);
  }

  function move({ target, pointerId, clientX: x }: PointerEvent): void {
    const own = pointers.get(pointerId);
    if (!own || (own.does === "tap" && Math.abs(x - own.start) < TAP_PIXELS)) return;
    if (own.does === "tap") own.does = ruler.contains(target as Node) ? "scrub" : "pan";
    const other = [...pointers.values()].find((one) => one !== own);
    if (other) {
      const apart = (from: number): number => Math.max(Math.abs(from - other.x), 4 * TAP_PIXELS);
      zoom.scale(apart(own.x) / apart(x), timeAt(other.x));
    } else if (own.does === "scrub") seek(x);
    else if (own.does === "pan") zoom.pan(secondsOf(own.x - x));
    else zoom.pan(((x - own.x) * zoom.duration) / ruler.clientWidth);
    own.x = x;
  }

  function up({ type, pointerId, clientX }: PointerEvent): void {
    if (type === "pointerup" && pointers.get(pointerId)?.does === "tap") seek(clientX);
    pointers.delete(pointerId);
  }

  function wheel(event: WheelEvent): void {
    const { deltaX, deltaY, deltaMode, shiftKey, ctrlKey, metaKey, clientX } = event;
    const target = event.target as Element;
    const unit = deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_A_LINE;
    const scroller = ruler.contains(target) ? null : target.closest(".scroller");
    if (shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) zoom.pan(secondsOf(unit * (deltaX || deltaY)));
    else if (scroller && scroller.scrollHeight > scroller.clientHeight && !ctrlKey && !metaKey) return;
    // A pinch on a touchpad comes as a wheel with Ctrl, in small steps.
    else {
      const pixels = unit * deltaY * (ctrlKey && Math.abs(deltaY) < 50 ? 4 : 1);
      zoom.scale(Math.exp(pixels * ZOOM_A_PIXEL), target.closest(".overview") ? undefined : timeAt(clientX));
    }
    event.preventDefault();
  }

  timeline.addEventListener("pointerdown", down, { signal });
  timeline.addEventListener("wheel", wheel, { signal, passive: false });
  addEventListener("pointermove", move, { signal, capture: true });
  for (const name of ["pointerup", "pointercancel"] as const) addEventListener(name, up, { signal, capture: true });
}
