import { Fragment, type VNode } from "preact";
import type { Track } from "../../src/labels/schemas.js";
import { Lane, laneStyle, useTimeWindow } from "../player/lanes.js";
import { comparisonOf, showDifference, type Comparison } from "./differences.js";
import type { Editor } from "./editor.js";
import { inSight } from "./layout.js";
import { TrackLane } from "./track-lane.js";

export const authorOf = (editor: Editor, track: Track): string =>
  editor.isMine(track) ? "You" : track.kind === "model" ? "Predicted" : track.author;

function Differences({ editor, comparison: { spans } }: { editor: Editor; comparison: Comparison }): VNode {
  const shown = useTimeWindow();
  return (
    <Lane name={<span class="track-name">Differences</span>}>
      <div class="marks differences" role="img" aria-label={`${spans.length} differences`}>
        {inSight(spans, shown).map((span) => (
          <span
            style={laneStyle(span, shown)}
            onPointerDown={(event) => event.stopPropagation()}
            onClick={() =>
              showDifference(
                editor,
                spans.find(({ from }) => from === span.from),
              )
            }
          />
        ))}
      </div>
    </Lane>
  );
}

export function Lanes({ editor }: { editor: Editor }): VNode {
  editor.reveal = useTimeWindow().reveal;
  const comparison = comparisonOf(editor);
  return (
    <>
      {editor.ledger.tasks.map((task) => {
        const isActive = task.name === editor.task.name;
        return (
          <Fragment key={task.name}>
            {editor.tracksOf(task.name).map((track, i) => {
              const author = authorOf(editor, track);
              const name = (
                <span class={`track-name${isActive && i === 0 ? " active" : ""}`} title={`${task.name}: ${author}`}>
                  {i === 0 ? <strong>{task.name}</strong> : track.kind === "model" ? <em>{author}</em> : author}
                </span>
              );
              return (
                <Lane key={`${track.kind} ${track.author}`} name={name}>
                  <TrackLane editor={editor} task={task} track={track} />
                </Lane>
              );
            })}
            {isActive && comparison && <Differences editor={editor} comparison={comparison} />}
          </Fragment>
        );
      })}
    </>
  );
}
