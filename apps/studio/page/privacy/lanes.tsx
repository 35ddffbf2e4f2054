// The timeline's rows. All that they offer is in the panel too, for the keyboard.
import type { TargetedPointerEvent, VNode } from "preact";
import type { Suggestion } from "../../src/privacy/schemas.js";
import type { Span } from "../../src/schemas.js";
import { Lane, laneStyle, useTimeWindow } from "../player/lanes.js";
import type { PlaybackRef } from "../player/player.js";
import { spanText } from "../time.js";

/** As finely as a time is typed. */
const LEAST_SECONDS = 0.001;

interface SuggestedProps {
  name: string;
  suggestions: readonly Suggestion[];
  current?: Suggestion;
  choose: (suggestion: Suggestion) => void;
}

export function SuggestedLane({ name, suggestions, current, choose }: SuggestedProps): VNode | null {
  const shown = useTimeWindow();
  if (suggestions.length === 0) return null;
  return (
    <Lane name={name}>
      {suggestions.map((own) => {
        const span = own.span ?? own.seen!;
        if (span.to <= shown.from || span.from >= shown.to) return null;
        return (
          <span
            key={own.id}
            class={`suggested-span ${own.status} ${own.id === current?.id ? "current" : ""}`}
            title={`${spanText(span)}: ${own.status}`}
            style={laneStyle(span, shown)}
            onClick={() => own.status === "waiting" && own.id !== current?.id && choose(own)}
          />
        );
      })}
    </Lane>
  );
}

interface DraftProps {
  span?: Span;
  onDrag: (end: keyof Span, time: number) => void;
  playback: PlaybackRef;
}

/** The span that is being worked on. The picture follows the end that is dragged. */
export function DraftLane({ span, onDrag, playback }: DraftProps): VNode {
  const shown = useTimeWindow();
  function drag(end: keyof Span, { currentTarget, pointerId, clientX }: TargetedPointerEvent<HTMLElement>): void {
    if (!span || !currentTarget.hasPointerCapture(pointerId)) return;
    const { left, width } = currentTarget.parentElement!.getBoundingClientRect();
    const at = shown.from + Math.min(Math.max((clientX - left) / width, 0), 1) * (shown.to - shown.from);
    const time = end === "from" ? Math.min(at, span.to - LEAST_SECONDS) : Math.max(at, span.from + 2 * LEAST_SECONDS);
    onDrag(end, Math.max(0, time));
    playback.current.seek(time);
  }
  const grip = (end: keyof Span, time: number): VNode | false =>
    time >= shown.from - LEAST_SECONDS &&
    time <= shown.to + LEAST_SECONDS && (
      <span
        key={end}
        class={`draft-grip ${end}`}
        title={`Drag its ${end === "from" ? "start" : "end"}`}
        style={{ left: laneStyle({ from: time, to: time }, shown).left }}
        onPointerDown={(event) => {
          event.stopPropagation();
          event.currentTarget.setPointerCapture(event.pointerId);
        }}
        onPointerMove={(event) => drag(end, event)}
      />
    );
  return (
    <Lane name="To hide">
      {span && <span class="draft-span" style={laneStyle(span, shown)} />}
      {span && grip("from", span.from)}
      {span && grip("to", span.to)}
    </Lane>
  );
}
