import type { ComponentChildren, VNode } from "preact";
import type { Span } from "../../src/schemas.js";
import { TimeWindowContext } from "./lanes.js";
import { Player, type PlaybackRef } from "./player.js";
import type { LiveDetails } from "./watch.js";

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

/** A view of one recording: its picture, a panel beside it, and its timeline across the bottom. */
export function Workspace({ lanes, children, ...player }: Props): VNode {
  return (
    <TimeWindowContext.Provider value={{ from: 0, to: player.details.duration, pixels: 1000, reveal: () => undefined }}>
      <div class="columns">
        <Player {...player}>{lanes}</Player>
        <div class="stack">{children}</div>
      </div>
    </TimeWindowContext.Provider>
  );
}
