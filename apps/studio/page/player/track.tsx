import { formatClock } from "@surgkit/base";
import type { ComponentChildren, VNode } from "preact";
import type { Span } from "../../src/schemas.js";
import { Marks } from "./lanes.js";
import { useTime, type PlaybackRef } from "./use-playback.js";
import type { LiveDetails } from "./watch.js";

interface Props {
  details: LiveDetails;
  playback: PlaybackRef;
  range: Span;
  chosen?: Span;
  children?: ComponentChildren;
}

function Slider({ playback, range }: Pick<Props, "playback" | "range">): VNode {
  const time = useTime(playback);
  return (
    <input
      type="range"
      aria-label="Position"
      aria-valuetext={formatClock(time)}
      min={range.from}
      max={range.to}
      step="any"
      value={time}
      onInput={({ currentTarget }) => playback.current.seek(currentTarget.valueAsNumber)}
    />
  );
}

/** All of `range` as a slider. */
export function Track({ details, playback, range, chosen, children }: Props): VNode {
  return (
    <div class="track">
      <Marks hidden={details.hidden} chosen={chosen} range={range} />
      <Slider playback={playback} range={range} />
      {children}
    </div>
  );
}
