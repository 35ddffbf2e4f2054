// The tasks and tracks as they will be once the outbox is empty: the server's, with the edits that they lack.
import { applyChange } from "../../src/labels/apply.js";
import type { Change, LabelEdit, RecordingLabels, Task, TaskEdit, Track } from "../../src/labels/schemas.js";
import { post } from "../api.js";
import { refresh } from "../hooks.js";
import { enqueue, isRefused, makeId, unsaved, type Unsaved } from "../outbox.js";

export const TASKS = "api/tasks";
export const LABELS = "api/labels";
/** By then a reply that lacks an edit has only forgotten its id. */
const LINGER_MILLISECONDS = 20_000;

export type TaskChange = TaskEdit["change"];

/** Doing it twice is harmless, since the server's tasks may have it already. */
function changeTasks(tasks: readonly Task[], change: TaskChange): readonly Task[] {
  if (change.do === "add task") {
    const { name, multiLabel, classes } = change;
    return tasks.some((task) => task.name === name) ? tasks : [...tasks, { name, multiLabel, classes }];
  }
  return tasks.map((task) => {
    if (task.name !== change.task) return task;
    const labels = renamedClasses(
      task.classes.map((label) => ({ label })),
      task.name,
      change,
    ).map(({ label }) => label);
    const classes = [...new Set(change.do === "add class" ? [...labels, change.label] : labels)];
    return { ...task, name: renamedTask(task.name, change), classes };
  });
}

/** The server takes "dr. ng" for "Dr Ng". */
const spelling = (name: string): string =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/\s/g, "")
    .match(/[\p{L}\p{M}]+|[1-9]\d*|\p{S}/gu)
    ?.join("-") ?? name;
export const isSamePerson = (a: string, b: string): boolean => a === b || spelling(a) === spelling(b);

export const renamedTask = (task: string, change: TaskChange): string =>
  change.do === "rename task" && change.task === task ? change.to : task;

export const renamedClasses = <Item extends { label: string | null }>(
  items: Item[],
  task: string,
  change: TaskChange,
): Item[] =>
  change.do === "rename class" && change.task === task
    ? items.map((item) => (item.label === change.label ? { ...item, label: change.to } : item))
    : items;

export class Ledger {
  tasks: readonly Task[] = [];
  tracks: readonly Track[] = [];
  /** Also of the edits that have left the outbox, until a reply has them. Otherwise they would flicker. */
  readonly #edits = new Map<string, { save: Unsaved<LabelEdit | TaskEdit>; left?: number }>();
  #drawn: unknown[] = [];

  constructor(
    readonly recording: string,
    readonly person: string,
    public served: { tasks: readonly Task[]; labels: RecordingLabels },
  ) {
    this.update();
  }

  #saves(): Unsaved<LabelEdit | TaskEdit>[] {
    return unsaved<LabelEdit | TaskEdit>().filter(
      ({ url, body }) => url === TASKS || (url === LABELS && (body as LabelEdit).recording === this.recording),
    );
  }

  get state(): "saved" | "saving" | "failed" {
    const waiting = this.#saves().filter(({ sent }) => !sent);
    return waiting.some(({ failure }) => failure) ? "failed" : waiting.length > 0 ? "saving" : "saved";
  }

  /** Once all is on disk. */
  async saved(): Promise<void> {
    while (this.state === "saving") await new Promise((resolve) => setTimeout(resolve, 50));
    if (this.state === "failed") throw new Error("Some of your changes are not saved. Put that right first.");
  }

  update(): void {
    const { tasks, labels } = this.served;
    const saves = new Map(this.#saves().map((save) => [save.key, save]));
    for (const [key, save] of saves) this.#edits.set(key, { save });
    const included = new Set(labels.edits);
    for (const [key, edit] of this.#edits) {
      if (saves.has(key)) continue;
      const { url, body, failure } = edit.save;
      edit.left ??= Date.now();
      const isForgotten = labels !== this.#drawn[1] && Date.now() - edit.left > LINGER_MILLISECONDS;
      // One that left while it was failing has been given up.
      if (url === TASKS || failure || included.has(body.id) || isForgotten) this.#edits.delete(key);
    }
    const lacking = [...this.#edits.values()]
      .filter(({ save }) => !isRefused(save) && !included.has(save.body.id))
      .map(({ save }) => save.body);
    const drawn = [tasks, labels, lacking.map(({ id }) => id).join()];
    if (drawn.every((part, i) => part === this.#drawn[i])) return;
    this.#drawn = drawn;
    this.tasks = tasks;
    this.tracks = labels.tracks;
    for (const edit of lacking) {
      if ("change" in edit) this.#drawTaskChange(edit.change);
      else for (const change of edit.changes) this.#drawChange(change, edit.person ?? edit.author);
    }
  }

  #drawTaskChange(change: TaskChange): void {
    this.tasks = changeTasks(this.tasks, change);
    this.tracks = this.tracks.map((track) => ({
      ...track,
      task: renamedTask(track.task, change),
      marks: renamedClasses(track.marks, track.task, change),
    }));
  }

  #drawChange(change: Change, author: string): void {
    const task = this.tasks.find(({ name }) => name === change.task);
    if (!task) return;
    const track = this.trackOf(task.name, author);
    const changed = { ...track, marks: applyChange(track.marks, change, task.multiLabel) };
    const index = this.tracks.indexOf(track);
    this.tracks = index < 0 ? [...this.tracks, changed] : this.tracks.with(index, changed);
  }

  /** A person's track, which is empty until they have marked something. */
  trackOf(task: string, author = this.person): Track {
    const found = this.tracks.find(
      (track) => track.task === task && track.kind === "person" && isSamePerson(track.author, author),
    );
    return found ?? { task, kind: "person", author, marks: [] };
  }

  save(change: Change, person: string): void {
    const { recording } = this;
    const body: LabelEdit = { id: makeId(), recording, author: this.person, person, changes: [change] };
    enqueue({ url: LABELS, body, what: `Your labels of ${recording}`, after: [TASKS], outdates: [LABELS] });
  }

  saveTasks(change: TaskChange): void {
    const body: TaskEdit = { id: makeId(), author: this.person, change };
    enqueue({ url: TASKS, body, what: "Your tasks and classes", outdates: [TASKS, LABELS] });
  }

  /** Not by the outbox, since nothing would be lost, and the server refuses to remove what is in use. */
  async remove(change: TaskChange): Promise<void> {
    await this.saved();
    await post(TASKS, { id: makeId(), author: this.person, change } satisfies TaskEdit);
    await refresh(TASKS, LABELS);
  }
}
