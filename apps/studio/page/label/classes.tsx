// The active task's classes, which are also its keys, and what they are doing.
import { formatClock } from "@surgkit/base";
import { secondsIn, without } from "@surgkit/timeline/spans";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { settledIn } from "../../src/labels/agree.js";
import { listed } from "../../src/learning/words.js";
import { submitting } from "../parts.js";
import { usePlaybackState } from "../player/use-playback.js";
import { Action } from "./action.js";
import { declareSought, unsoughtBy } from "./commands.js";
import type { Editor } from "./editor.js";
import { choose, DIGITS, keyOf } from "./keys.js";
import { holds } from "./marks.js";
import { isReached, wouldFill } from "./pens.js";
import { Swatch } from "./segment.js";

/** Those of the person's that hold at the playhead. */
function labelsNow(editor: Editor): (string | null)[] {
  const { question, marks, pens, time, rules } = editor;
  if (question?.about === "prediction") return question.labels;
  const open = pens.filter((pen) => wouldFill(marks, pen, time + rules.frame, rules));
  return [...marks.filter((mark) => holds(mark, time)), ...open].map(({ label }) => label);
}

export function Classes({ editor }: { editor: Editor }): VNode {
  const { task } = editor;
  const [typed, setTyped] = useState("");
  const now = JSON.parse(usePlaybackState(editor.playback, () => JSON.stringify(labelsNow(editor)))) as string[];
  const sought = typed.trim().toLowerCase();
  const found = task.classes.filter((label) => label.toLowerCase().includes(sought));
  const pick = (label: string | undefined): void => {
    if (label === undefined) return;
    editor.turns.take(() => choose(editor, label));
    setTyped("");
    document.getElementById("class-finder")?.blur();
  };
  return (
    <>
      {task.classes.length > DIGITS && (
        <form onSubmit={submitting(() => pick(found.find((label) => label.toLowerCase() === sought) ?? found[0]))}>
          <input
            id="class-finder"
            aria-label="Find a class"
            placeholder="Find a class (F), then press Enter"
            autocomplete="off"
            value={typed}
            onInput={({ currentTarget }) => setTyped(currentTarget.value)}
          />
        </form>
      )}
      <div class="classes" role="group" aria-label={`Classes of ${task.name}`}>
        {found.map((label) => {
          const key = keyOf(task.classes.indexOf(label));
          return (
            <button
              key={label}
              type="button"
              title={label}
              aria-pressed={now.includes(label)}
              onClick={() => pick(label)}
            >
              {key && <kbd aria-hidden="true">{key}</kbd>}
              <Swatch task={task} label={label} />
              <span>{label}</span>
            </button>
          );
        })}
      </div>
    </>
  );
}

function markingInWords(editor: Editor): string {
  const { task, pens, marks, time, rules, marker } = editor;
  if (task.classes.length === 0) return "This task has no classes yet. Add them under Tasks.";
  if (pens.length === 0) {
    return task.multiLabel
      ? "Play, and press a class's key when it appears, and again when it goes."
      : "Play, and press a class's key where it starts.";
  }
  const names = pens.flatMap(({ label }) => label ?? []).join(", ");
  const here = marker.seen ?? { from: time, to: time };
  const behind = pens.filter((pen) => !isReached(pen, here, rules));
  if (behind.length === 0) {
    return task.multiLabel ? "Watching: a class that is off counts as absent." : `Marking ${names} as it plays.`;
  }
  const offered = behind.find((pen) => wouldFill(marks, pen, time, rules));
  return offered
    ? `${offered.label} stops at ${formatClock(offered.at)}. The next key fills it up to here.`
    : `Marking waits at ${formatClock(behind[0]!.at)}, since you skipped ahead.`;
}

export function Marking({ editor }: { editor: Editor }): VNode {
  const words = usePlaybackState(editor.playback, () => markingInWords(editor));
  const { pens, task, marker } = editor;
  return (
    <div class="marking">
      <p class={pens.length > 0 ? "" : "muted"}>{words}</p>
      {task.multiLabel && (pens.length === 0 || words.startsWith("Marking waits")) && (
        <Action keys="W" run={() => marker.watch()}>
          Watch
        </Action>
      )}
      {pens.length > 0 && (
        <>
          <Action keys="E" run={() => marker.end()}>
            End here
          </Action>
          <Action run={() => marker.stop()}>Stop</Action>
        </>
      )}
    </div>
  );
}

export function Unsought({ editor }: { editor: Editor }): VNode | null {
  const names = listed(unsoughtBy(editor));
  return names ? (
    <div class="marking">
      <p>Some of your watched time says nothing of {names}, so nothing learns from it. Mark any that you see.</p>
      <Action run={() => declareSought(editor)}>I have looked</Action>
    </div>
  ) : null;
}

/** How much of the footage that is not excluded the person has labelled, or watched. */
export function progressInWords({ marks, rules }: Editor): string {
  const { multiLabel, duration, hidden } = rules;
  const all = secondsIn(without([{ from: 0, to: duration }], hidden));
  const done = secondsIn(without(settledIn(marks, rules), hidden));
  const share = all > 0 ? Math.min(100, Math.floor((100 * done) / all + 0.01)) : 0;
  return `${share}% ${multiLabel ? "watched" : "labelled"} by you`;
}
