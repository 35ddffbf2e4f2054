import { formatClock } from "@surgkit/base";
import type { RefObject, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useTimeWindow } from "./lanes.js";
import { fetchStills, paint, wipe } from "./stills.js";
import { usePlaybackState, type PlaybackRef } from "./use-playback.js";
import type { LiveDetails } from "./watch.js";
import { lengthOf } from "./zoom.js";

const WIDTH = 192;
/** A pointer that is passing by asks for nothing. */
const REST_MILLISECONDS = 40;

interface Props {
  details: LiveDetails;
  playback: PlaybackRef;
  timeline: RefObject<HTMLElement | null>;
}

/** Where the pointer is: in pixels along the timeline, and as a share of a lane or of the whole recording. */
interface Hover {
  left: number;
  share: number;
  isOfWhole: boolean;
}

function Still({ details, playback, time }: Omit<Props, "timeline"> & { time: number }): VNode {
  const canvas = useRef<HTMLCanvasElement>(null);
  // A seek comes first.
  const waiting = usePlaybackState(playback, (own) => own.waiting);
  useLayoutEffect(() => {
    const own = canvas.current!;
    const stop = new AbortController();
    const load = (): void =>
      void fetchStills(details, [time], WIDTH, stop.signal).then(
        ([first]) => {
          paint(own, first![1]);
          own.classList.remove("old");
        },
        () => stop.signal.aborted || wipe(own),
      );
    const timer = waiting ? undefined : setTimeout(load, REST_MILLISECONDS);
    own.classList.add("old");
    return () => {
      clearTimeout(timer);
      stop.abort();
    };
  }, [time, waiting]);
  return <canvas ref={canvas} hidden />;
}

/** The time and the picture under the pointer. */
export function Glimpse({ details, playback, timeline }: Props): VNode | null {
  const shown = useTimeWindow();
  const [hover, setHover] = useState<Hover>();
  useEffect(() => {
    const whole = timeline.current!;
    const stop = new AbortController();
    function onMove({ type, target, clientX, buttons, pointerType }: PointerEvent): void {
      const part = (target as Element).closest(".lane-name, .corner, .track, .lanes");
      const isPointing = type === "pointermove" && buttons === 0 && pointerType !== "touch";
      if (!isPointing || !part?.matches(".track, .lanes")) {
        setHover(undefined);
        return;
      }
      const { left, width } = (part.querySelector(".ruler") ?? part).getBoundingClientRect();
      setHover({
        left: Math.min(clientX - whole.getBoundingClientRect().left - WIDTH / 2, whole.clientWidth - WIDTH),
        share: Math.min(Math.max((clientX - left) / width, 0), 1),
        isOfWhole: part.matches(".track"),
      });
    }
    for (const name of ["pointermove", "pointerdown", "pointerleave"] as const)
      whole.addEventListener(name, onMove, { signal: stop.signal, capture: name !== "pointerleave" });
    // It would cover the picture that a key has just asked for.
    addEventListener("keydown", () => setHover(undefined), stop);
    return () => stop.abort();
  }, []);
  if (!hover || details.stale) return null;
  const span = hover.isOfWhole ? { from: 0, to: details.duration } : shown;
  const time = span.from + hover.share * lengthOf(span);
  const isHidden = details.hidden.some(({ from, to }) => from <= time && time < to);
  return (
    <div class="glimpse" aria-hidden="true" style={{ left: `${hover.left}px` }}>
      {!isHidden && <Still key={details.version} details={details} playback={playback} time={time} />}
      {formatClock(time, lengthOf(span) < 60 ? 2 : 0)}
      {isHidden && " · Excluded"}
    </div>
  );
}
