import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Span } from "../../src/schemas.js";
import { useAddressedMoment } from "./address.js";
import { Controls } from "./controls.js";
import { TimeWindowContext } from "./lanes.js";
import { Picture } from "./picture.js";
import { Timeline } from "./timeline.js";
import type { PlaybackRef } from "./use-playback.js";
import type { LiveDetails } from "./watch.js";
import { useZoom } from "./zoom.js";

interface Props {
  details: LiveDetails;
  playback: PlaybackRef;
  /** Marked along the timeline. */
  chosen?: Span;
  /** Drawn over the picture. */
  overlay?: ComponentChildren;
  /** `Lane`s, under the ruler. */
  lanes?: ComponentChildren;
  /** The panel beside the picture. It scrolls by itself, and may use `useTimeWindow` too. */
  children: ComponentChildren;
}

/** A click leaves the keys with the player, so that Space plays and does not press the button again. */
function keepKeys(event: MouseEvent): void {
  if (!(event.target as Element).closest("button:not(dialog *)")) return;
  event.preventDefault();
  (document.activeElement as HTMLElement | null)?.blur();
}

/** A view of one recording: its picture, a panel beside it, and its timeline across the bottom. */
export function Workspace({ details, playback, chosen, overlay, lanes, children }: Props): VNode {
  const zoom = useZoom(details, playback);
  const [pixels, setPixels] = useState(1000);
  const shown = useMemo(() => ({ ...zoom.span, pixels, reveal: zoom.reveal }), [zoom.span, pixels]);
  useAddressedMoment(playback, zoom);
  return (
    <TimeWindowContext.Provider value={shown}>
      <div class="workspace">
        <div class="screen" tabIndex={-1}>
          <Picture details={details} playback={playback} overlay={overlay} />
          <Controls playback={playback} zoom={zoom} />
        </div>
        <Timeline details={details} playback={playback} zoom={zoom} chosen={chosen} onResize={setPixels}>
          {lanes}
        </Timeline>
        <div class="panel stack" onMouseDown={keepKeys}>
          {children}
        </div>
      </div>
    </TimeWindowContext.Provider>
  );
}
