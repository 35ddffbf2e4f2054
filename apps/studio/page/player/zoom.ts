// The stretch of the recording that the timeline shows.
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Span } from "../../src/schemas.js";
import { currentRoute } from "../route.js";
import type { PlaybackRef } from "./use-playback.js";
import type { LiveDetails } from "./watch.js";

const FEWEST_FRAMES = 10;
/** How much of the window lies behind the playhead when it has turned a page. */
const BEHIND = 0.1;

export interface Zoom {
  /** Of the whole recording. */
  duration: number;
  /** Always the latest, even before it is drawn. */
  span: Span;
  show: (span: Span) => void;
  /** A factor below one zooms in. `around` stays where it is, and by default that is the playhead, if in sight. */
  scale: (factor: number, around?: number) => void;
  pan: (seconds: number) => void;
  reveal: (span: Span) => void;
}

export const lengthOf = ({ from, to }: Span): number => to - from;
const holds = ({ from, to }: Span, time: number): boolean => from <= time && time <= to;

/** From the address's `zoom`, which is `FROM-TO` in seconds. */
export function readZoom(text = ""): Span | undefined {
  const [from = NaN, to = NaN] = text.split("-").map(Number);
  return from < to ? { from, to } : undefined;
}

function createZoom(duration: number, fps: number, playback: PlaybackRef, onChange: () => void): Zoom {
  const allowed = (length: number): number => Math.min(Math.max(length, FEWEST_FRAMES / fps), duration);
  const fit = (span: Span): Span => {
    const length = allowed(lengthOf(span));
    const from = Math.max(0, Math.min(span.from, duration - length));
    return { from, to: from + length };
  };
  const zoom: Zoom = {
    duration,
    span: fit(readZoom(currentRoute().params.zoom) ?? { from: 0, to: duration }),
    show(span) {
      const next = fit(span);
      if (next.from === zoom.span.from && next.to === zoom.span.to) return;
      zoom.span = next;
      onChange();
    },
    scale(factor, around) {
      const { span } = zoom;
      const time = playback.current.time;
      const fixed = around ?? (holds(span, time) ? time : (span.from + span.to) / 2);
      const length = allowed(lengthOf(span) * factor);
      const from = fixed - ((fixed - span.from) * length) / lengthOf(span);
      zoom.show({ from, to: from + length });
    },
    pan: (seconds) => zoom.show({ from: zoom.span.from + seconds, to: zoom.span.to + seconds }),
    reveal(span) {
      if (holds(zoom.span, span.from) && holds(zoom.span, span.to)) return;
      const length = Math.max(lengthOf(zoom.span), lengthOf(span) * (1 + 2 * BEHIND));
      const from = (span.from + span.to - length) / 2;
      zoom.show({ from, to: from + length });
    },
  };
  return zoom;
}

/** It follows the playhead by whole pages, so that lanes are not drawn at every frame. */
export function useZoom({ duration, preview }: LiveDetails, playback: PlaybackRef): Zoom {
  const [, redraw] = useState({});
  const zoom = useMemo(() => createZoom(duration, preview.fps, playback, () => redraw({})), [duration, preview.fps]);
  useLayoutEffect(() => {
    let last = playback.current.time;
    let lastSeeks = playback.current.seeks;
    return playback.current.subscribe(() => {
      const { time, seeks } = playback.current;
      const length = lengthOf(zoom.span);
      if (!holds(zoom.span, time)) {
        if (seeks !== lastSeeks) zoom.reveal({ from: time, to: time });
        // Someone who has panned away from what is playing is left there.
        else if (holds(zoom.span, last)) zoom.pan(time - length * (time > last ? BEHIND : 1 - BEHIND) - zoom.span.from);
      }
      last = time;
      lastSeeks = seeks;
    });
  }, [zoom]);
  return zoom;
}
