// One track along the timeline. Its marks are drawn once, and what moves is drawn over them.
import type { VNode } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { isLapsed } from "../../src/labels/agree.js";
import type { Mark, Task, Track } from "../../src/labels/schemas.js";
import type { Span } from "../../src/schemas.js";
import { laneStyle, useTimeWindow } from "../player/lanes.js";
import { useTime } from "../player/use-playback.js";
import { spanText } from "../time.js";
import { draw, place } from "./commands.js";
import { dragged, gripAt, type Grip, type Preview } from "./drag.js";
import { isSameTrack, type Editor } from "./editor.js";
import { inSight, rowsOf } from "./layout.js";
import { isLasting, labelled } from "./marks.js";
import { isReached, limitOf, wouldFill, type Pen } from "./pens.js";
import { Segment } from "./segment.js";

const REACH_PIXELS = { mouse: 6, touch: 16 };
const TAP_PIXELS = { mouse: 3, touch: 8 };

interface Point {
  time: number;
  row: number;
  kind: keyof typeof REACH_PIXELS;
  /** In seconds. */
  reach: number;
}

interface Props {
  editor: Editor;
  task: Task;
  track: Track;
}

/** From a pen to the playhead: solid while it is being played, and an outline where only a key would fill it. */
function PenTrail({ editor, pen, row }: { editor: Editor; pen: Pen; row: number }): VNode | null {
  const time = useTime(editor.playback);
  const shown = useTimeWindow();
  const { marks, rules, task, marker } = editor;
  const isGrowing = marker.seen !== undefined && isReached(pen, marker.seen, rules);
  if (time <= pen.at || !(isGrowing || wouldFill(marks, pen, time, rules))) return null;
  const mark = labelled({ from: pen.at, to: Math.min(time, limitOf(marks, pen, rules)) }, pen.label);
  if (pen.label === null) return <span class="watched" style={laneStyle(mark, shown)} />;
  return <Segment mark={mark} task={task} shown={shown} row={row} class={isGrowing ? "growing" : "offered"} />;
}

/** Of what is being dragged, on the side of it that has more room. */
function Times({ span }: { span: Span }): VNode {
  const { left, width } = laneStyle(span, useTimeWindow());
  const place = parseFloat(left) > 30 ? `calc(${left} - 13rem)` : `min(${left} + ${width} + 1rem, 100% - 13rem)`;
  return <output style={{ left: place }}>{spanText(span, 2)}</output>;
}

export function TrackLane({ editor, task, track }: Props): VNode {
  const shown = useTimeWindow();
  const [preview, setPreview] = useState<Preview & { row: number }>();
  const held = useRef<{ grip: Grip; row: number; x: number; pointer: number; preview?: Preview } | undefined>(
    undefined,
  );
  const isMine = editor.isMine(track);
  const isActive = task.name === editor.task.name;
  const isWatching = (mark: Mark): boolean => task.multiLabel && mark.label === null;
  const rows = useMemo(() => rowsOf(track.marks.filter((mark) => !isWatching(mark))), [track.marks, task.multiLabel]);
  const drawn = useMemo(
    () => (
      <>
        {inSight(
          track.marks.filter((mark) => isWatching(mark) && !isLapsed(mark, task)),
          shown,
        ).map((mark) => (
          <span class="watched" style={laneStyle(mark, shown)} />
        ))}
        {rows.map((marks, row) =>
          inSight(marks, shown).map((mark) => <Segment mark={mark} task={task} shown={shown} row={row} />),
        )}
      </>
    ),
    [rows, shown, task],
  );
  // A spare row leaves room to draw a class beside the others.
  const count = Math.max(1, rows.length + Number(task.multiLabel && isMine));
  const segments = rows.reduce((sum, row) => sum + row.length, 0);
  const rowOf = (isIt: (mark: Mark) => boolean): number => rows.findIndex((row) => row.some(isIt));
  const selected = editor.selection && isSameTrack(editor.selection.track, track) ? editor.selection.mark : undefined;

  function pointAt({ currentTarget, clientX, clientY, pointerType }: PointerEvent): Point {
    const box = (currentTarget as Element).getBoundingClientRect();
    const scale = (shown.to - shown.from) / box.width;
    const kind = pointerType === "touch" ? "touch" : "mouse";
    const row = Math.min(Math.max(Math.floor((count * (clientY - box.top)) / box.height), 0), count - 1);
    const time = shown.from + Math.min(Math.max(clientX - box.left, 0), box.width) * scale;
    return { time, row, kind, reach: REACH_PIXELS[kind] * scale };
  }

  function down(event: PointerEvent): void {
    if (event.button !== 0 || !event.isPrimary) return;
    editor.marker.flush();
    const { time, row, kind, reach } = pointAt(event);
    const near = event.shiftKey ? [] : (rows[row] ?? []);
    // Where two meet, the selected one's end is meant.
    const own = gripAt(selected && near.includes(selected) ? [selected] : [], time, reach);
    const grip = own.mark ? own : gripAt(near, time, reach);
    held.current = { grip, row, x: event.clientX, pointer: event.pointerId };
    // A finger on a segment that it has not selected moves the timeline, so that a swipe changes nothing.
    if (!isMine || (kind === "touch" && grip.mark && !own.mark)) return;
    event.stopPropagation();
    (event.currentTarget as Element).setPointerCapture(event.pointerId);
  }

  function move(event: PointerEvent): void {
    const lane = event.currentTarget as HTMLElement;
    const { time, row, kind, reach } = pointAt(event);
    const hold = held.current;
    if (!hold || event.buttons === 0) {
      const { mark, part } = gripAt(rows[row] ?? [], time, reach);
      const cursor = !isMine ? "pointer" : !mark ? "crosshair" : part === "whole" ? "grab" : "ew-resize";
      (lane.lastElementChild as HTMLElement).style.cursor = cursor;
      return;
    }
    if (hold.pointer !== event.pointerId) return;
    if (!hold.preview && Math.abs(event.clientX - hold.x) < TAP_PIXELS[kind]) return;
    const { mark } = hold.grip;
    const isHeld =
      isMine && lane.hasPointerCapture(event.pointerId) && (kind === "mouse" || !mark || mark === selected);
    if (!isHeld) {
      cancel();
      return;
    }
    editor.activate(task.name);
    const { marks, rules, time: playhead, brush } = editor;
    // A reply from the server brings new objects.
    hold.grip.mark = mark && marks.find(({ from, label }) => from === mark.from && label === mark.label);
    if (mark ? !hold.grip.mark : !brush) {
      cancel();
      return;
    }
    hold.preview = dragged(hold.grip, time, { marks, rules, playhead, reach, brush: brush! });
    setPreview({ ...hold.preview, row: hold.row });
  }

  function cancel(): void {
    held.current = undefined;
    setPreview(undefined);
  }

  function up(): void {
    const hold = held.current;
    if (!hold) return;
    cancel();
    const { mark, time } = hold.grip;
    const [result] = hold.preview?.after ?? [];
    editor.select(mark ?? track.marks.find((own) => own.label === null && own.from <= time && time < own.to), track);
    if (!result) editor.playback.current.seek(time);
    else if (mark) place(editor, () => result);
    else if (isLasting(result)) draw(editor, result, result.label!);
  }

  return (
    <div
      class={`marks ${track.kind}${isMine ? " mine" : ""}${task.multiLabel ? " several" : ""}`}
      style={{ "--rows": count }}
      role="img"
      aria-label={`${task.name} by ${track.kind === "model" ? "prediction" : track.author}: ${segments} segment${segments === 1 ? "" : "s"}`}
      onPointerDown={down}
      onPointerMove={move}
      onPointerUp={up}
      onPointerCancel={cancel}
    >
      <div class="still">{drawn}</div>
      <div class="moving">
        {isMine &&
          isActive &&
          editor.pens.map((pen) => (
            <PenTrail editor={editor} pen={pen} row={rowOf(({ label, to }) => label === pen.label && to === pen.at)} />
          ))}
        {preview?.before.map((mark) => (
          <Segment mark={mark} task={task} shown={shown} row={rowOf((own) => own === mark)} class="lifted" />
        ))}
        {preview?.after.map((mark, i) => {
          const row = i === 0 ? preview.row : rowOf((own) => own === preview.before[i]);
          return <Segment mark={mark} task={task} shown={shown} row={row} class={i === 0 ? "selected" : ""} />;
        })}
        {preview && <Times span={preview.after[0]!} />}
        {selected && !preview && selected.to > shown.from && selected.from < shown.to && (
          <Segment
            mark={selected}
            task={task}
            shown={shown}
            row={isWatching(selected) ? count - 1 : rowOf((own) => own === selected)}
            class="selected"
          />
        )}
      </div>
    </div>
  );
}
