import type { TargetedPointerEvent, VNode } from "preact";
import { useRef } from "preact/hooks";
import type { RecordingDetails } from "../../src/schemas.js";

export type Region = RecordingDetails["visible"];

export const regionText = ({ x, y, width, height }: Region): string => `${width} × ${height} at ${x}, ${y}`;

/** Over the picture: shows the masks, and takes a drag as a new one. Regions are in pixels of the whole frame. */
export function RegionLayer({
  details: { visible, masks },
  draft,
  onDraft,
}: {
  details: RecordingDetails;
  draft?: Region;
  onDraft: (region: Region) => void;
}): VNode {
  const corner = useRef<{ x: number; y: number } | undefined>(undefined);
  const pointOf = ({
    currentTarget,
    clientX,
    clientY,
  }: TargetedPointerEvent<SVGSVGElement>): { x: number; y: number } => {
    const box = currentTarget.getBoundingClientRect();
    const within = (share: number): number => Math.min(Math.max(share, 0), 1);
    return {
      x: visible.x + Math.round(visible.width * within((clientX - box.left) / box.width)),
      y: visible.y + Math.round(visible.height * within((clientY - box.top) / box.height)),
    };
  };
  const drag = (event: TargetedPointerEvent<SVGSVGElement>): void => {
    const [start, { x, y }] = [corner.current, pointOf(event)];
    if (!start || x === start.x || y === start.y) return;
    onDraft({
      x: Math.min(x, start.x),
      y: Math.min(y, start.y),
      width: Math.abs(x - start.x),
      height: Math.abs(y - start.y),
    });
  };
  return (
    <svg
      class="regions"
      aria-hidden="true"
      viewBox={`${visible.x} ${visible.y} ${visible.width} ${visible.height}`}
      preserveAspectRatio="none"
      onPointerDown={(event) => (
        event.currentTarget.setPointerCapture(event.pointerId),
        (corner.current = pointOf(event))
      )}
      onPointerMove={drag}
      onLostPointerCapture={() => (corner.current = undefined)}
    >
      {masks.map((mask) => (
        <rect {...mask} />
      ))}
      {draft && <rect class="draft" {...draft} />}
    </svg>
  );
}

const SIDES = [
  ["x", "Left"],
  ["y", "Top"],
  ["width", "Width"],
  ["height", "Height"],
] as const;

export function RegionFields({ draft, onDraft }: { draft?: Region; onDraft: (region: Region) => void }): VNode {
  const change = (key: keyof Region, value: number): void =>
    onDraft({ x: 0, y: 0, width: 0, height: 0, ...draft, [key]: value || 0 });
  return (
    <div class="row">
      {SIDES.map(([key, label]) => (
        <label class="field">
          <span>{label}</span>
          <input
            type="number"
            min={0}
            value={draft?.[key] ?? ""}
            onInput={({ currentTarget }) => change(key, currentTarget.valueAsNumber)}
          />
        </label>
      ))}
    </div>
  );
}
