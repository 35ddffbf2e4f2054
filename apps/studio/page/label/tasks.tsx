// Defining tasks and their classes, which every recording in the folder shares.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Task } from "../../src/labels/schemas.js";
import { Problem, submitting } from "../parts.js";
import { useDraft } from "../storage.js";
import { Action } from "./action.js";
import type { Editor } from "./editor.js";
import type { TaskChange } from "./ledger.js";
import { Swatch } from "./segment.js";

const LONGEST = 100;

/** The phases and tools of Cholec80. */
const STARTERS: (Task & { title: string })[] = [
  {
    title: "Phases of a cholecystectomy",
    name: "phase",
    multiLabel: false,
    classes: [
      "Preparation",
      "Calot triangle dissection",
      "Clipping and cutting",
      "Gallbladder dissection",
      "Gallbladder packaging",
      "Cleaning and coagulation",
      "Gallbladder retraction",
    ],
  },
  {
    title: "Instruments",
    name: "instrument",
    multiLabel: true,
    classes: ["Grasper", "Bipolar", "Hook", "Scissors", "Clipper", "Irrigator", "Specimen bag"],
  },
];

function problemWith(name: string, taken: readonly string[]): string | undefined {
  if (!name) return "Type a name first.";
  if (name.length > LONGEST) return `A name may have ${LONGEST} letters at most.`;
  const same = taken.find((own) => own.toLowerCase() === name.toLowerCase());
  return same && `There is already one called “${same}”. Choose another name.`;
}

const namesOf = ({ ledger }: Editor): string[] => ledger.tasks.map(({ name }) => name);

export function NewTask({ editor }: { editor: Editor }): VNode {
  const blank = { name: "", lines: "", multiLabel: false };
  const [draft, setDraft] = useDraft("new task", blank);
  const [message, setMessage] = useState<string>();
  async function add({ name, multiLabel, classes }: Task): Promise<boolean> {
    const isMade = await editor.changeTasks({ do: "add task", name, multiLabel, classes });
    if (isMade) editor.show("segments");
    return isMade;
  }
  function submit(): void {
    const name = draft.name.trim();
    const classes = draft.lines.split("\n").flatMap((line) => line.trim() || []);
    const problems = classes.map((label, i) => problemWith(label, classes.slice(0, i)));
    const lack = classes.length > 0 ? undefined : "Type at least one class.";
    const problem = [problemWith(name, namesOf(editor)), lack, ...problems].find(Boolean);
    setMessage(problem);
    if (problem) return;
    void add({ name, classes, multiLabel: draft.multiLabel }).then((isMade) => isMade && setDraft(blank));
  }
  return (
    <>
      {STARTERS.filter(({ name }) => !problemWith(name, namesOf(editor))).map((starter) => (
        <Action class="starter" run={() => add(starter)}>
          <strong>{starter.title}</strong> <small>{starter.classes.join(", ")}</small>
        </Action>
      ))}
      <form class="stack" onSubmit={submitting(submit)}>
        <label class="field">
          <span>Name of a task of your own</span>
          <input
            value={draft.name}
            onInput={({ currentTarget }) => setDraft({ ...draft, name: currentTarget.value })}
          />
        </label>
        <label class="field">
          <span>Its classes, one on each line</span>
          <textarea
            rows={4}
            value={draft.lines}
            onInput={({ currentTarget }) => setDraft({ ...draft, lines: currentTarget.value })}
          />
        </label>
        <label>
          <input
            type="checkbox"
            checked={draft.multiLabel}
            onChange={({ currentTarget }) => setDraft({ ...draft, multiLabel: currentTarget.checked })}
          />{" "}
          Several can hold at once, as instruments can
        </label>
        <Problem failure={message ? { message } : undefined} />
        <button class="primary">Add the task</button>
      </form>
    </>
  );
}

interface NameProps {
  editor: Editor;
  label: string;
  /** Empty for one that is to be added. */
  name: string;
  taken: readonly string[];
  /** Whether it was saved. Until then, what was typed stays. */
  onName: (name: string) => Promise<boolean>;
  onRemove?: () => void;
  swatch?: VNode;
}

function Name({ editor, label, name, taken, onName, onRemove, swatch }: NameProps): VNode {
  const [typed, setTyped] = useDraft(`name ${JSON.stringify([editor.task.name, label])}`, name);
  function submit(): void {
    const problem = problemWith(
      typed.trim(),
      taken.filter((own) => own !== name),
    );
    if (problem) {
      editor.refuse(problem);
      return;
    }
    if (typed.trim() === name) setTyped(name);
    else void onName(typed.trim()).then((isMade) => isMade && setTyped((now) => (now === typed ? name : now)));
  }
  return (
    <form class="named" onSubmit={submitting(submit)}>
      {swatch}
      <input
        aria-label={label}
        placeholder={label}
        value={typed}
        onInput={({ currentTarget }) => setTyped(currentTarget.value)}
      />
      {typed === name && onRemove ? (
        <button type="button" class="quiet" aria-label={`Remove ${name}`} onClick={onRemove}>
          Remove
        </button>
      ) : (
        <button class="quiet">{name ? "Rename" : "Add"}</button>
      )}
    </form>
  );
}

export function Tasks({ editor }: { editor: Editor }): VNode {
  const { name: task, classes, multiLabel } = editor.task;
  const remove = (change: TaskChange, name: string): void =>
    void editor.changeTasks(change).then((isMade) => isMade && editor.say(`Removed ${name}.`));
  return (
    <>
      <p class="muted">Tasks and classes are the same for everyone, and for every recording in this folder.</p>
      <Name
        editor={editor}
        label="Name of the task"
        name={task}
        taken={namesOf(editor)}
        onName={(to) => editor.changeTasks({ do: "rename task", task, to })}
        onRemove={() =>
          confirm(`Remove “${task}” and its classes, for everyone?`) && remove({ do: "remove task", task }, task)
        }
      />
      {classes.map((label) => (
        <Name
          key={label}
          editor={editor}
          label={`Name of ${label}`}
          name={label}
          taken={classes}
          swatch={<Swatch task={editor.task} label={label} />}
          onName={(to) => editor.changeTasks({ do: "rename class", task, label, to })}
          onRemove={() => remove({ do: "remove class", task, label }, label)}
        />
      ))}
      <Name
        editor={editor}
        label="New class"
        name=""
        taken={classes}
        onName={(label) => editor.changeTasks({ do: "add class", task, label })}
      />
      {multiLabel && (
        <p class="muted">
          Time that is already watched says nothing of a new class. It is left out of training until it has been checked
          for that too. A class in a task of its own needs no such check.
        </p>
      )}
      <h2>Add a task</h2>
      <NewTask editor={editor} />
    </>
  );
}
