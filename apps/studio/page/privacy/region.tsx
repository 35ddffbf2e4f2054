import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { regionText, type Region } from "./extent.js";

interface Point {
  x: number;
  y: number;
}

const CORNERS = [
  [0, 0],
  [1, 0],
  [0, 1],
  [1, 1],
] as const;
const ARROWS: Partial<Record<string, Point>> = {
  ArrowLeft: { x: -1, y: 0 },
  ArrowRight: { x: 1, y: 0 },
  ArrowUp: { x: 0, y: -1 },
  ArrowDown: { x: 0, y: 1 },
};
/** A finger that moves less has tapped, and must not replace the region with a speck. */
const TAP_PIXELS = 4;

const clamp = (value: number, least: number, most: number): number => Math.max(least, Math.min(value, most));

const between = (a: Point, b: Point): Region => ({
  x: Math.min(a.x, b.x),
  y: Math.min(a.y, b.y),
  width: Math.abs(a.x - b.x),
  height: Math.abs(a.y - b.y),
});

const movedTo = (region: Region, { x, y }: Point, visible: Region): Region => ({
  ...region,
  x: clamp(x, visible.x, visible.x + visible.width - region.width),
  y: clamp(y, visible.y, visible.y + visible.height - region.height),
});

/** Where a region starts for whoever cannot drag one out. */
export const firstRegion = ({ x, y, width, height }: Region): Region => ({
  x: x + (width >> 2),
  y: y + (height >> 2),
  width: Math.max(1, width >> 2),
  height: Math.max(1, height >> 3),
});

interface Props {
  visible: Region;
  saved: readonly Region[];
  suggested: readonly Region[];
  draft?: Region;
  /** Without it, nothing can be drawn. */
  onDraft?: (region: Region) => void;
}

/** Over the picture. A drag draws the draft anew, moves it, or moves one of its corners. */
export function RegionLayer({ visible, saved, suggested, draft, onDraft }: Props): VNode {
  const layer = useRef<HTMLDivElement>(null);
  const drag = useRef<{ start: PointerEvent; moved: boolean; shape: (to: Point) => Region } | undefined>(undefined);

  const place = ({ x, y, width, height }: Region): Record<string, string> => ({
    left: `${(100 * (x - visible.x)) / visible.width}%`,
    top: `${(100 * (y - visible.y)) / visible.height}%`,
    width: `${(100 * width) / visible.width}%`,
    height: `${(100 * height) / visible.height}%`,
  });

  function pointOf({ clientX, clientY }: PointerEvent): Point {
    const box = layer.current!.getBoundingClientRect();
    return {
      x: visible.x + Math.round(visible.width * clamp((clientX - box.left) / box.width, 0, 1)),
      y: visible.y + Math.round(visible.height * clamp((clientY - box.top) / box.height, 0, 1)),
    };
  }

  const begin =
    (shape: (from: Point, to: Point) => Region) =>
    (event: PointerEvent): void => {
      event.stopPropagation();
      if (event.button !== 0 || drag.current) return;
      const from = pointOf(event);
      layer.current!.setPointerCapture(event.pointerId);
      drag.current = { start: event, moved: false, shape: (to) => shape(from, to) };
    };

  function move(event: PointerEvent): void {
    const own = drag.current;
    if (own?.start.pointerId !== event.pointerId) return;
    own.moved ||= Math.hypot(event.clientX - own.start.clientX, event.clientY - own.start.clientY) >= TAP_PIXELS;
    const region = own.shape(pointOf(event));
    if (own.moved && region.width > 0 && region.height > 0) onDraft?.(region);
  }

  function nudge(event: KeyboardEvent): void {
    const arrow = ARROWS[event.key];
    if (!arrow || !draft) return;
    // The player has these keys too.
    event.preventDefault();
    event.stopPropagation();
    const step = Math.ceil(visible.width / 200);
    const { x, y, width, height } = draft;
    onDraft?.(
      event.shiftKey
        ? {
            ...draft,
            width: clamp(width + step * arrow.x, 1, visible.x + visible.width - x),
            height: clamp(height + step * arrow.y, 1, visible.y + visible.height - y),
          }
        : movedTo(draft, { x: x + step * arrow.x, y: y + step * arrow.y }, visible),
    );
  }

  return (
    <div
      ref={layer}
      class={`mask-layer ${onDraft ? "drawable" : ""}`}
      onPointerDown={begin(between)}
      onPointerMove={move}
      onPointerUp={() => (drag.current = undefined)}
      onPointerCancel={() => (drag.current = undefined)}
    >
      {saved.map((mask) => (
        <span class="saved-mask" style={place(mask)} />
      ))}
      {suggested.map((mask) => (
        <span class="suggested-mask" style={place(mask)} />
      ))}
      {draft && (
        <div
          key="draft"
          class="draft-mask"
          role="application"
          tabIndex={0}
          aria-label={`Region of ${regionText(draft)}. The arrows move it, and with Shift they resize it`}
          style={place(draft)}
          onKeyDown={nudge}
          onPointerDown={begin((from, to) =>
            movedTo(draft, { x: draft.x + to.x - from.x, y: draft.y + to.y - from.y }, visible),
          )}
        >
          {CORNERS.map(([right, low]) => {
            const opposite = { x: draft.x + (1 - right) * draft.width, y: draft.y + (1 - low) * draft.height };
            const style = { left: `${100 * right}%`, top: `${100 * low}%` };
            return <i style={style} onPointerDown={begin((_, to) => between(opposite, to))} />;
          })}
        </div>
      )}
    </div>
  );
}

/** Once it has been drawn. */
export const focusRegion = (): void =>
  void requestAnimationFrame(() => document.querySelector<HTMLElement>(".draft-mask")?.focus());

const SIDES = [
  ["x", "Left"],
  ["y", "Top"],
  ["width", "Width"],
  ["height", "Height"],
] as const;

export function RegionFields({ draft, onDraft }: { draft?: Region; onDraft: (region: Region) => void }): VNode {
  const change = (key: keyof Region, value: number): void =>
    onDraft({ x: 0, y: 0, width: 0, height: 0, ...draft, [key]: Math.max(0, Math.round(value)) || 0 });
  return (
    <div class="row">
      {SIDES.map(([key, label]) => (
        <label class="field">
          <span>{label}</span>
          <input
            type="number"
            min={0}
            placeholder={draft && "0"}
            value={draft?.[key] || ""}
            onInput={({ currentTarget }) => change(key, currentTarget.valueAsNumber)}
          />
        </label>
      ))}
    </div>
  );
}
