import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Span } from "../../src/schemas.js";
import { PlayerButton } from "./controls.js";
import { listenForGestures } from "./gestures.js";
import { Glimpse } from "./glimpse.js";
import { laneStyle, Marks, useTimeWindow } from "./lanes.js";
import { showsFrames, ticksOf } from "./ticks.js";
import { Track } from "./track.js";
import { useTime, type PlaybackRef } from "./use-playback.js";
import type { LiveDetails } from "./watch.js";
import { lengthOf, type Zoom } from "./zoom.js";

interface Props {
  details: LiveDetails;
  playback: PlaybackRef;
  zoom: Zoom;
  chosen?: Span;
  onResize: (pixels: number) => void;
  children: ComponentChildren;
}

const leftOf = (time: number, span: Span): { left: string } => ({
  left: `${(100 * (time - span.from)) / lengthOf(span)}%`,
});

function Playhead({ playback }: Pick<Props, "playback">): VNode {
  return <span class="playhead" style={leftOf(useTime(playback), useTimeWindow())} />;
}

/** Close up, the small marks are where each frame starts. */
function Ticks({ details, playback }: Pick<Props, "details" | "playback">): VNode {
  const shown = useTimeWindow();
  const [starts, setStarts] = useState<number[]>([]);
  const isClose = showsFrames(shown, shown.pixels, details.preview.fps);
  useEffect(() => {
    let isWanted = isClose;
    if (isClose) void playback.current.timesIn(shown).then((times) => isWanted && setStarts(times));
    return () => void (isWanted = false);
  }, [shown, isClose, details.version, details.stale]);
  const { labelled, small } = ticksOf(shown, shown.pixels);
  return (
    <>
      {(isClose ? starts : small).map((time) => (
        <span class="tick" style={leftOf(time, shown)} />
      ))}
      {labelled.map(({ time, label }) => (
        <span class="tick" style={leftOf(time, shown)}>
          {label}
        </span>
      ))}
    </>
  );
}

/** The whole recording as a slider, and under it the ruler and lanes of the stretch that is in sight. */
export function Timeline({ details, playback, zoom, chosen, onResize, children }: Props): VNode {
  const timeline = useRef<HTMLElement>(null);
  const ruler = useRef<HTMLDivElement>(null);
  const shown = useTimeWindow();
  const whole = { from: 0, to: details.duration };
  useLayoutEffect(() => {
    const stop = new AbortController();
    listenForGestures({ timeline: timeline.current!, ruler: ruler.current! }, zoom, playback, stop.signal);
    const sizes = new ResizeObserver(() => ruler.current?.clientWidth && onResize(ruler.current.clientWidth));
    sizes.observe(ruler.current!);
    return () => {
      stop.abort();
      sizes.disconnect();
    };
  }, [zoom]);
  const marks = <Marks hidden={details.hidden} chosen={chosen} range={shown} />;
  return (
    <section class="timeline" aria-label="Timeline" ref={timeline}>
      <div class="overview">
        <span class="lane-name">Whole recording</span>
        <Track details={details} playback={playback} range={whole} chosen={chosen}>
          {lengthOf(shown) < details.duration && (
            <span class="in-sight" title="Drag to move along" style={laneStyle(shown, whole)} />
          )}
        </Track>
      </div>
      <div class="scroller">
        <div class="lanes">
          <div class="corner zoom">
            <PlayerButton name="Zoom out" keys="-" text="−" onClick={() => zoom.scale(2)} />
            <PlayerButton name="Zoom in" keys="+" text="+" onClick={() => zoom.scale(1 / 2)} />
            <PlayerButton name="Fit the whole recording" keys="0" text="Fit" onClick={() => zoom.show(whole)} />
          </div>
          <div class="ruler" aria-hidden="true" ref={ruler}>
            {marks}
            <Ticks details={details} playback={playback} />
          </div>
          {children}
          <div class="veil">
            {marks}
            <Playhead playback={playback} />
          </div>
        </div>
      </div>
      <Glimpse details={details} playback={playback} timeline={timeline} />
    </section>
  );
}
