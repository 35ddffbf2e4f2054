// The tracks as they will be once the outbox is empty: the server's, with the edits that they lack.
import { applyChange } from "../../src/labels/apply.js";
import { isSamePerson } from "../../src/labels/person.js";
import type { Change, LabelEdit, RecordingLabels, Task, TaskEdit, Track } from "../../src/labels/schemas.js";
import { post } from "../api.js";
import { refresh } from "../hooks.js";
import { attempt, enqueue, isRefused, makeId, unsaved, type Unsaved } from "../outbox.js";
import { changeNow } from "./renames.js";

export const TASKS = "api/tasks";
export const LABELS = "api/labels";
/** By then a reply that lacks an edit has only forgotten its id. */
const LINGER_MILLISECONDS = 20_000;

export type TaskChange = TaskEdit["change"];

/** Not by the outbox: marks would follow it under a name that the server may refuse, or take for another's. */
export async function editTasks(author: string, change: TaskChange): Promise<void> {
  const send = (): Promise<unknown> => post(TASKS, { id: makeId(), author, change } satisfies TaskEdit);
  const task = change.do === "add task" ? change.name : change.task;
  await attempt({ about: TASKS, what: `Your change to the task ${task}`, ownsRefusal: true }, send);
  await refresh(TASKS, LABELS);
}

export function saveEdit(edit: Omit<LabelEdit, "id"> & { footage: string }): void {
  const { recording, footage } = edit;
  const body: LabelEdit = { id: makeId(), ...edit };
  enqueue({ url: LABELS, body, what: `Your labels of ${recording}`, queue: `labels ${footage}`, outdates: [LABELS] });
}

export class Ledger {
  readonly recording: string;
  readonly footage: string;
  tracks: readonly Track[] = [];
  /** Also of the edits that have left the outbox, until a reply has them. Otherwise they would flicker. */
  readonly #edits = new Map<string, { save: Unsaved<LabelEdit>; left?: number }>();
  #drawn: unknown[] = [];

  constructor(
    readonly person: string,
    public served: RecordingLabels,
  ) {
    this.recording = served.recording;
    this.footage = served.footage;
    this.update();
  }

  get tasks(): readonly Task[] {
    return this.served.tasks;
  }

  #saves(): Unsaved<LabelEdit>[] {
    return unsaved<LabelEdit>(LABELS).filter(({ body }) => body.footage === this.footage);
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
    const labels = this.served;
    const saves = new Map(this.#saves().map((save) => [save.key, save]));
    for (const [key, save] of saves) this.#edits.set(key, { save });
    const included = new Set(labels.edits);
    for (const [key, edit] of this.#edits) {
      if (saves.has(key)) continue;
      const { body, failure } = edit.save;
      edit.left ??= Date.now();
      const isForgotten = labels !== this.#drawn[0] && Date.now() - edit.left > LINGER_MILLISECONDS;
      // One that left while it was failing has been given up.
      if (failure || included.has(body.id) || isForgotten) this.#edits.delete(key);
    }
    const lacking = [...this.#edits.values()]
      .filter(({ save }) => !isRefused(save) && !included.has(save.body.id))
      .map(({ save }) => save.body);
    const drawn = [labels, lacking.map(({ id }) => id).join()];
    if (drawn.every((part, i) => part === this.#drawn[i])) return;
    this.#drawn = drawn;
    this.tracks = labels.tracks;
    for (const { changes, person, author } of lacking)
      for (const change of changes) this.#drawChange(changeNow(labels.renames, change), person ?? author);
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
    const { recording, footage } = this;
    saveEdit({ recording, footage, author: this.person, person, changes: [change] });
  }
}
