// The panel beside the picture.
import type { VNode } from "preact";
import { useFailedAttempts } from "../outbox.js";
import { Notices, Problem } from "../parts.js";
import { useParam } from "../route.js";
import { Asked, Compare, Predictions } from "./checking.js";
import { Classes, Marking, Unsought } from "./classes.js";
import { comparable } from "./differences.js";
import type { Editor, PartName } from "./editor.js";
import { Files, Import } from "./files.js";
import { KeyReference } from "./keys.js";
import { TASKS } from "./ledger.js";
import { doubtsOf, predictedMarks } from "./predictions.js";
import { Segments, useTypedTimes } from "./segments.js";
import { NewTask, Tasks } from "./tasks.js";

const PARTS = {
  segments: { title: "Segments", Part: Segments },
  predictions: { title: "Predictions", Part: Predictions },
  compare: { title: "Compare", Part: Compare },
  tasks: { title: "Tasks", Part: Tasks },
  files: { title: "Files", Part: Files },
  keys: { title: "Keys", Part: KeyReference },
} satisfies Record<PartName, object>;

function SaveState({ editor }: { editor: Editor }): VNode {
  const [typed] = useTypedTimes(editor);
  const isLacking = useFailedAttempts(TASKS).length > 0 || Object.keys(typed).length > 0;
  const state = isLacking ? "failed" : editor.ledger.state;
  const isComing = editor.marker.seen !== undefined || editor.turns.waiting > 0;
  const words = state === "failed" ? "Not saved" : state === "saving" || isComing ? "Saving…" : "Saved";
  return (
    <span class={`save-state ${state}`} role="status" aria-label="Whether your labels are saved">
      {words}
    </span>
  );
}

function Travel({ editor, way, name }: { editor: Editor; way: "undo" | "redo"; name: string }): VNode {
  const step = editor.history.next(way);
  return (
    <button type="button" class="quiet" disabled={!step} title={step?.what} onClick={() => editor.travel(way)}>
      {name}
    </button>
  );
}

export function Panel({ editor, notices }: { editor: Editor; notices: string[] }): VNode {
  const [chosen] = useParam("part");
  const { tasks } = editor.ledger;
  if (tasks.length === 0) {
    return (
      <div class="labelling first">
        <h2>What do you want to label?</h2>
        <p class="muted">A task is a set of classes, such as an operation's phases. You can change it later.</p>
        <Notices notices={notices} />
        <Problem failure={editor.said.isProblem ? { message: editor.said.words } : undefined} />
        <NewTask editor={editor} />
        <Import editor={editor} />
      </div>
    );
  }
  const isOffered: Partial<Record<PartName, boolean>> = {
    predictions: predictedMarks(editor).length > 0 || doubtsOf(editor).length > 0,
    compare: comparable(editor).some((track) => !editor.isMine(track)),
  };
  const names = (Object.keys(PARTS) as PartName[]).filter((name) => isOffered[name] ?? true);
  const first = isOffered.predictions && editor.pens.length === 0 ? "predictions" : "segments";
  const current = names.find((name) => name === chosen) ?? first;
  const { title, Part } = PARTS[current];
  return (
    <div class="labelling">
      <div class="heading">
        <div class="task-names" role="group" aria-label="Task">
          {tasks.map(({ name }) => (
            <button
              type="button"
              class="quiet"
              aria-pressed={name === editor.task.name}
              onClick={() => editor.activate(name)}
            >
              {name}
            </button>
          ))}
        </div>
        <Travel editor={editor} way="undo" name="Undo" />
        <Travel editor={editor} way="redo" name="Redo" />
        <SaveState editor={editor} />
      </div>
      <Classes key={editor.task.name} editor={editor} />
      {editor.question ? <Asked editor={editor} /> : <Marking editor={editor} />}
      {!editor.question && <Unsought editor={editor} />}
      <p class={`said${editor.said.isProblem ? " refused" : ""}`} role="status">
        {editor.said.words}
      </p>
      <div class="parts" role="group" aria-label="Show">
        {names.map((name) => (
          <button type="button" class="quiet" aria-pressed={name === current} onClick={() => editor.show(name)}>
            {PARTS[name].title}
          </button>
        ))}
      </div>
      <section key={current} class="part" aria-label={title} tabIndex={current === "keys" ? 0 : undefined}>
        <Notices notices={notices} />
        <Part editor={editor} />
      </section>
    </div>
  );
}
