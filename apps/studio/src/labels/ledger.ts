// What the journal's edits come to. Each process keeps one, and reads only the lines that are new.
import { getOrInsert, hasCode, Queue, withLock } from "@surgkit/base/internal";
import { classKey, taskKey } from "@surgkit/datasets";
import { ApiError } from "../api-error.js";
import { inOrder, renamed } from "./apply.js";
import { Journal, journalOf, type Entry, type Step } from "./journal.js";
import { perStudio } from "./per-studio.js";
import { personKey } from "./person.js";
import type { Mark, Task } from "./schemas.js";

/** Enough for a page to tell which of its own edits have arrived. */
const LISTED_EDITS = 200;

export interface StoredTask extends Task {
  isRemoved: boolean;
  /** By the key of each name that a class has had, what it is called now, or was when it was removed. */
  names: Map<string, string>;
  /** As they were spelt, oldest first: its own earlier names, and its classes'. */
  former: Record<"task" | "class", Set<string>>;
}

/** One person's marks of one task in one recording. */
export class PersonTrack {
  author = "";
  changed = "";
  readonly #marks = new Map<string, Mark>();
  #ordered: Mark[] | undefined;

  get marks(): Mark[] {
    return (this.#ordered ??= inOrder([...this.#marks.values()]));
  }

  change(removed: readonly Mark[], added: readonly Mark[]): void {
    const placeOf = ({ from, label }: Mark): string => `${from} ${label ?? ""}`;
    for (const mark of removed) this.#marks.delete(placeOf(mark));
    for (const mark of added) this.#marks.set(placeOf(mark), mark);
    this.#ordered = undefined;
  }
}

export interface MarkedFootage {
  key: string;
  /** Its path and size at the latest edit, which only say where to look for it. */
  recording: string;
  bytes: number;
  /** By task, and then by `personKey`. */
  tracks: Map<StoredTask, Map<string, PersonTrack>>;
  edits: string[];
}

export function notSaved(error: unknown): unknown {
  if (!hasCode(error, "DISK_FULL", "WRITE_FAILED", "FILE_NOT_FOUND")) return error;
  const message =
    error.code === "DISK_FULL"
      ? "Nothing was saved, because the disk is full. Free some space on the computer that runs the studio."
      : "Nothing was saved, because the studio cannot write to its folder. Check that the drive is connected, and is not read-only.";
  return new ApiError(500, error.code, message);
}

export class Ledger {
  /** In the order in which they were made. Those that were removed are still here. */
  tasks: StoredTask[] = [];
  /** By `footageOf` their recording. */
  readonly footage = new Map<string, MarkedFootage>();
  /** Whoever has made any edit, even only of a class's name, or has had marks. */
  readonly people = new Set<string>();
  /** By the key of each name that a task has had. */
  readonly #names = new Map<string, StoredTask>();
  readonly #reports = new Map<string, Entry["report"]>();
  readonly #saving = new Queue();

  constructor(readonly journal: Journal) {}

  refresh(): this {
    const { entries, isAnew } = this.journal.read();
    if (isAnew) {
      this.tasks = [];
      for (const map of [this.footage, this.people, this.#names, this.#reports]) map.clear();
    }
    for (const entry of entries) {
      this.#reports.set(entry.id, entry.report);
      this.people.add(entry.author);
      for (const step of entry.steps) {
        if (step.do === "define") this.#define(step);
        else this.#apply(step, entry);
      }
    }
    return this;
  }

  /** By its name now, or any earlier one. */
  taskNamed(name: string): StoredTask | undefined {
    return this.#names.get(taskKey(name));
  }

  has(id: string): boolean {
    return this.#reports.has(id);
  }

  /** Saves what `plan` makes of the latest state, unless an edit with this id has been saved. Returns its report. */
  save(
    { id, author }: Pick<Entry, "id" | "author">,
    plan: () => Pick<Entry, "steps" | "report">,
  ): Promise<Entry["report"]> {
    const write = (): Promise<Entry["report"]> => {
      if (!this.refresh().has(id)) this.journal.append({ id, author, time: new Date().toISOString(), ...plan() });
      return Promise.resolve(this.refresh().#reports.get(id));
    };
    return this.#saving
      .run(undefined, () => withLock(this.journal.file, {}, write))
      .catch((error: unknown) => {
        throw notSaved(error);
      });
  }

  #apply(step: Exclude<Step, { do: "define" }>, { id, time }: Entry): void {
    // Where a damaged line defined it, its marks are still worth having.
    if (step.do === "mark" && this.journal.damaged.length > 0) {
      const classes = step.add.flatMap(({ label }) => label ?? []);
      this.#define({ name: step.task, multiLabel: step.add.some(({ label }) => label === null), classes });
    }
    const task = this.taskNamed(step.task);
    if (!task) return;
    if (step.do === "remove task") task.isRemoved = true;
    else if (step.do === "rename task") this.#renameTask(task, step.to);
    else if (step.do === "remove class") task.classes = task.classes.filter((own) => own !== step.label);
    else if (step.do === "rename class") this.#renameClass(task, step.label, step.to);
    else {
      const { recording, bytes, person } = step;
      this.people.add(person);
      const footage = getOrInsert(this.footage, step.footage, () => ({
        key: step.footage,
        recording,
        bytes,
        tracks: new Map(),
        edits: [],
      }));
      Object.assign(footage, { recording, bytes });
      if (footage.edits.at(-1) !== id && footage.edits.push(id) > LISTED_EDITS) footage.edits.shift();
      const people = getOrInsert(footage.tracks, task, () => new Map<string, PersonTrack>());
      const track = getOrInsert(people, personKey(person), () => new PersonTrack());
      const added = step.add.map((mark) =>
        task.multiLabel && mark.label === null ? { ...mark, sought: mark.sought ?? [...task.classes] } : mark,
      );
      Object.assign(track, { author: person, changed: time }).change(step.remove, added);
    }
  }

  #define({ name, multiLabel, classes }: Task): void {
    let task = this.taskNamed(name);
    if (task?.name !== name || task.isRemoved) {
      const former = { task: new Set<string>(), class: new Set<string>() };
      task = { name, multiLabel, classes: [], isRemoved: false, names: new Map(), former };
      this.tasks.push(task);
      this.#names.set(taskKey(name), task);
    }
    for (const label of classes) {
      if (task.classes.includes(label)) continue;
      task.classes.push(label);
      task.names.set(classKey(label), label);
    }
  }

  #renameTask(task: StoredTask, to: string): void {
    task.former.task.add(task.name);
    task.name = to;
    this.#names.set(taskKey(to), task);
  }

  #renameClass(task: StoredTask, label: string, to: string): void {
    task.former.class.add(label);
    task.classes = task.classes.map((own) => (own === label ? to : own));
    for (const [key, now] of task.names) if (now === label) task.names.set(key, to);
    task.names.set(classKey(to), to);
    for (const { tracks } of this.footage.values()) {
      for (const track of tracks.get(task)?.values() ?? []) {
        const marks = track.marks.map((mark) => renamed(mark, label, to));
        track.change(track.marks, marks);
      }
    }
  }
}

const kept = perStudio((config) => new Ledger(new Journal(journalOf(config))));

/** With every edit that is on disk now. */
export const ledgerOf: typeof kept = (config) => kept(config).refresh();
