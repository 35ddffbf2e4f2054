import { createContext, type ComponentChildren, type VNode } from "preact";
import { useContext } from "preact/hooks";
import type { Span } from "../../src/schemas.js";

export interface TimeWindow extends Span {
  /** Each lane's width in pixels. */
  pixels: number;
  /** Moves or zooms the timeline as far as it must for this span to be in sight. */
  reveal: (span: Span) => void;
}

export const TimeWindowContext = createContext<TimeWindow>({ from: 0, to: 1, pixels: 1000, reveal: () => undefined });

/** The stretch of the recording that the lanes show now. */
export const useTimeWindow = (): TimeWindow => useContext(TimeWindowContext);

/** A row of the timeline. A pointer event that its contents stop does not seek. */
export function Lane({ name, children }: { name: ComponentChildren; children: ComponentChildren }): VNode {
  return (
    <>
      <span class="lane-name">{name}</span>
      <div class="lane">{children}</div>
    </>
  );
}

/** Where a span lies along a lane that stands for `range`. */
export function laneStyle({ from, to }: Span, range: Span): { left: string; width: string } {
  const share = (time: number): number =>
    (100 * (Math.min(Math.max(time, range.from), range.to) - range.from)) / (range.to - range.from);
  return { left: `${share(from)}%`, width: `${share(to) - share(from)}%` };
}

/** The chosen span, and what is excluded, along something that stands for `range`. */
export function Marks({ hidden, chosen, range }: { hidden: Span[]; chosen?: Span; range: Span }): VNode {
  return (
    <>
      {chosen && <span class="chosen" style={laneStyle(chosen, range)} />}
      {hidden
        .filter(({ from, to }) => from < range.to && to > range.from)
        .map((span) => (
          <span class="excluded" title="Excluded" style={laneStyle(span, range)} />
        ))}
    </>
  );
}
