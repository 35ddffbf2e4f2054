import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { isTyping } from "../hooks.js";
import { keyRows } from "../parts.js";
import { session } from "../session.js";
import { endHere, merge, moveHere, relabel, remove, split, startHere, step } from "./commands.js";
import { nextDifference, settle } from "./differences.js";
import type { Editor } from "./editor.js";
import { confirm, correct, nextDoubt } from "./predictions.js";

export const DIGITS = 9;
export const keyOf = (index: number): string | undefined =>
  index < DIGITS ? String(index + 1) : index < 2 * DIGITS ? `⇧${index + 1 - DIGITS}` : undefined;

/** What a class's key or button does. */
export function choose(editor: Editor, label: string | undefined): void {
  if (label === undefined) return;
  const { isRelabelling, question } = editor;
  editor.isRelabelling = false;
  if (isRelabelling) relabel(editor, label);
  else if (question?.about === "prediction") correct(editor, label);
  else {
    editor.question = undefined;
    editor.marker.press(label);
  }
}

function nextTask(editor: Editor): void {
  const { tasks } = editor.ledger;
  editor.activate(tasks[(tasks.indexOf(editor.task) + 1) % tasks.length]!.name);
}

function startRelabelling(editor: Editor): void {
  editor.isRelabelling = true;
  editor.say("Now choose the segment's new class.");
}

/** One thing at a time, the latest first. */
export function leave(editor: Editor): void {
  if (editor.isRelabelling) editor.isRelabelling = false;
  else if (editor.question) editor.question = undefined;
  else if (editor.selection) editor.select(undefined);
  else {
    editor.marker.stop();
    return;
  }
  editor.say("");
}

/** As it is shown, what it does, and its action by the names that the browser gives it. */
type Key = [string, string, Record<string, (editor: Editor) => unknown>?];

const KEYS: Record<string, Key[]> = {
  Marking: [
    ["1–9", "Start that class here, or switch it on or off"],
    ["⇧1–9", "The tenth to the eighteenth class"],
    ["F", "Find a class by its name, among more than nine"],
    ["E", "End marking at the playhead", { e: (editor) => editor.marker.end() }],
    ["W", "Start watching, with no class switched on", { w: (editor) => editor.marker.watch() }],
    ["T", "Go to the next task", { t: nextTask }],
    ["Esc", "Leave a question or a selection, or stop marking", { escape: leave }],
    ["Ctrl Z", "Undo. With Shift, redo"],
  ],
  Segments: [
    [
      "↑ ↓",
      "Select the previous or next",
      { arrowup: (editor) => step(editor, -1), arrowdown: (editor) => step(editor, 1) },
    ],
    ["I O", "Move its start or its end to the playhead", { i: startHere, o: endHere }],
    ["V", "Move all of it to the playhead", { v: moveHere }],
    ["S", "Split it at the playhead", { s: split }],
    ["M", "Merge it with the next", { m: merge }],
    ["R", "Change its class, with a class's key after it", { r: startRelabelling }],
    ["Del", "Delete it", { delete: remove, backspace: remove }],
  ],
  Checking: [
    ["U", "Play the least certain prediction, or skip to the next", { u: nextDoubt }],
    ["C", "Confirm it. A class's key corrects it", { c: confirm }],
    ["D", "Play the next difference", { d: (editor) => nextDifference(editor) }],
    [
      "A B",
      "Settle it with the first or second answer",
      { a: (editor) => settle(editor, 0), b: (editor) => settle(editor, 1) },
    ],
  ],
};

const ACTIONS = new Map(Object.values(KEYS).flatMap((keys) => keys.flatMap(([, , own = {}]) => Object.entries(own))));

/** Shift gives other characters on each keyboard, and on some it gives the digits. */
function classIndexOf({ key, code, shiftKey }: KeyboardEvent): number {
  if (/^[1-9]$/.test(key)) return Number(key) - 1;
  return shiftKey && /^Digit[1-9]$/.test(code) ? Number(code.at(-1)) - 1 + DIGITS : -1;
}

function actionOf(event: KeyboardEvent): ((editor: Editor) => unknown) | undefined {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey) {
    const way = key === "y" || event.shiftKey ? "redo" : "undo";
    return key === "z" || key === "y" ? (editor) => editor.travel(way) : undefined;
  }
  const index = classIndexOf(event);
  return index < 0 ? ACTIONS.get(key) : (editor) => choose(editor, editor.task.classes[index]);
}

export function useEditorKeys(editor: Editor): void {
  useLayoutEffect(() => {
    const listen = (event: KeyboardEvent): void => {
      const { key, target, repeat, altKey, ctrlKey, metaKey, defaultPrevented } = event;
      if (key === "Escape" && document.querySelector(":popover-open")) return;
      if (isTyping(event)) {
        if (key === "Escape" && (target as Element).closest(".labelling")) (target as HTMLElement).blur();
        return;
      }
      // Without a session the editor is out of sight.
      if (!session || editor.ledger.tasks.length === 0 || altKey || defaultPrevented) return;
      const action = actionOf(event);
      // At once, since the next keys are letters of the name.
      if (key.toLowerCase() === "f" && !ctrlKey && !metaKey) document.getElementById("class-finder")?.focus();
      else if (!action) return;
      else if (!repeat || ctrlKey || metaKey || key.startsWith("Arrow")) editor.turns.take(() => action(editor));
      event.preventDefault();
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  }, [editor]);
}

export function KeyReference(): VNode {
  return (
    <>
      {Object.entries(KEYS).map(([title, keys]) => (
        <>
          <h2>{title}</h2>
          <dl class="key-reference">{keyRows(keys)}</dl>
        </>
      ))}
    </>
  );
}
