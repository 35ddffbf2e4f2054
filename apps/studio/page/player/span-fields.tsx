import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { endsOf, type SpanInput } from "../time.js";
import type { PlaybackRef } from "./player.js";

const ENDS = [
  ["from", "From", "start"],
  ["to", "To", "end"],
] as const;

/** A span's two ends, typed or taken from the player. */
export function SpanFields({
  ends,
  onChange,
  playback,
}: {
  ends: SpanInput;
  onChange: (ends: SpanInput) => void;
  playback: PlaybackRef;
}): VNode {
  // The other end may be typed while the frame's time is fetched.
  const latest = useRef(ends);
  latest.current = ends;
  async function take(key: keyof SpanInput): Promise<void> {
    const frame = await playback.current.shownFrame();
    if (frame) onChange((latest.current = { ...latest.current, [key]: endsOf(frame)[key] }));
  }
  return (
    <>
      {ENDS.map(([key, label, blank]) => (
        <div class="joined">
          <label class="field">
            <span>{label}</span>
            <input
              placeholder={blank}
              value={ends[key]}
              onInput={({ currentTarget }) => onChange({ ...ends, [key]: currentTarget.value })}
            />
          </label>
          <button
            type="button"
            aria-label={`${label} here`}
            title="Include the frame on screen"
            onClick={() => void take(key)}
          >
            Here
          </button>
        </div>
      ))}
    </>
  );
}
