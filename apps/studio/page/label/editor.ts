// The editor's state lives outside the drawing, so that each key acts on what the last one left, however fast it comes.
import { outside } from "@surgkit/timeline/spans";
import { changeOf, marksWithin } from "../../src/labels/apply.js";
import { isSamePerson } from "../../src/labels/person.js";
import type { Mark, Task, Track } from "../../src/labels/schemas.js";
import type { Span } from "../../src/schemas.js";
import type { PlaybackRef } from "../player/use-playback.js";
import type { LiveDetails } from "../player/watch.js";
import { currentRoute, setParams } from "../route.js";
import { inStudy, parseStored, store, stored } from "../storage.js";
import { History, type Step } from "./history.js";
import { editTasks, type Ledger, type TaskChange } from "./ledger.js";
import { Marker } from "./marker.js";
import { holds, isEmpty, toMillisecond, type Rules } from "./marks.js";
import { livePens, type Pen } from "./pens.js";
import { changeNow, classesNow, taskNow } from "./renames.js";
import { Turns } from "./turns.js";

export type PartName = "segments" | "predictions" | "compare" | "tasks" | "files" | "keys";
export type TrackName = Pick<Track, "task" | "kind" | "author">;
export interface Selection {
  track: Track;
  mark: Mark;
}

/** A stretch that the person is being asked about. */
export type Question =
  { about: "prediction"; span: Span; labels: string[]; confidence: number } | { about: "difference"; span: Span };

export const isSameTrack = (a: TrackName, b: TrackName): boolean =>
  a.task === b.task && a.kind === b.kind && isSamePerson(a.author, b.author);

export class Editor {
  readonly history: History;
  readonly turns: Turns;
  readonly marker: Marker = new Marker(this);
  /** What has just happened, or why it has not. */
  said = { words: "", isProblem: false };
  question: Question | undefined;
  /** Whether the next class that is chosen is for the selected segment. */
  isRelabelling = false;
  /** The tracks that the person chose to compare. */
  compared: TrackName[] = [];
  listed: TrackName | undefined;
  redraw = (): void => undefined;
  reveal: (span: Span) => void = () => undefined;
  #selected: (TrackName & Pick<Mark, "label" | "from">) | undefined;
  #brush: string | undefined;
  #task = currentRoute().params.task;

  constructor(
    readonly ledger: Ledger,
    readonly playback: PlaybackRef,
    public details: LiveDetails,
  ) {
    this.turns = new Turns(playback, () => this.redraw());
    this.history = new History(`${ledger.person} ${ledger.footage}`);
  }

  /** The active one. */
  get task(): Task {
    const { tasks, renames } = this.ledger.served;
    const chosen = taskNow(renames, this.#task ?? "");
    return tasks.find(({ name }) => name === chosen) ?? tasks[0] ?? NO_TASK;
  }

  get rules(): Rules {
    return this.rulesOf(this.task);
  }

  rulesOf({ multiLabel, classes }: Task): Rules {
    const { duration, hidden, preview } = this.details;
    return { multiLabel, classes, duration, hidden, frame: Math.max(1 / preview.fps, 0.004) };
  }

  get time(): number {
    return toMillisecond(this.turns.time ?? this.playback.current.time);
  }

  /** The person's own, in the active task. */
  get marks(): readonly Mark[] {
    return this.ledger.trackOf(this.task.name).marks;
  }

  /** The person's own first, and a model's last. */
  tracksOf(task: string): Track[] {
    const others = this.ledger.tracks.filter(
      (track) => track.task === task && track.marks.length > 0 && !this.isMine(track),
    );
    return [
      this.ledger.trackOf(task),
      ...others.sort((a, b) => Number(a.kind === "model") - Number(b.kind === "model")),
    ];
  }

  isMine({ kind, author }: TrackName): boolean {
    return kind === "person" && isSamePerson(author, this.ledger.person);
  }

  /** The class that dragging draws: the last that was used. */
  get brush(): string | undefined {
    return this.task.classes.find((label) => label === this.#brush) ?? this.task.classes[0];
  }

  set brush(label: string | undefined) {
    this.#brush = label;
  }

  /** Of something that the browser keeps for this person, footage and task. */
  keyOf(name: string, task = this.task.name): string {
    return inStudy(`draft ${name} ${JSON.stringify([this.ledger.person, this.ledger.footage, task])}`);
  }

  get pens(): readonly Pen[] {
    const pens = parseStored<Pen[]>(stored(this.keyOf("pens"))) ?? [];
    return livePens({ marks: this.marks, pens }, this.rules);
  }

  set pens(pens: readonly Pen[]) {
    store(this.keyOf("pens"), pens.length > 0 ? JSON.stringify(pens) : undefined);
  }

  get selection(): Selection | undefined {
    const chosen = this.#selected;
    const track = chosen && this.tracksOf(this.task.name).find((own) => isSameTrack(own, chosen));
    const mark = track?.marks.find((own) => own.label === chosen!.label && holds(own, chosen!.from));
    return track && mark && { track, mark };
  }

  select(mark?: Mark, { task, kind, author }: TrackName = this.ledger.trackOf(this.task.name)): void {
    this.activate(task);
    this.listed = { task, kind, author };
    this.#selected = mark && { task, kind, author, label: mark.label, from: mark.from };
    if (mark?.label) this.#brush = mark.label;
    if (mark) this.show("segments");
    this.redraw();
  }

  activate(task: string): void {
    if (task === this.task.name) return;
    this.marker.flush();
    this.question = undefined;
    this.#choose(task);
    this.marker.recover();
    this.say("");
  }

  #choose(task: string): void {
    this.#task = task;
    setParams({ task });
  }

  show(part: PartName): void {
    if (currentRoute().params.part !== part) setParams({ part });
  }

  goTo(span: Span): void {
    this.playback.current.seek(span.from);
    this.reveal(span);
  }

  say(words: string, isProblem = false): void {
    this.said = { words, isProblem };
    this.redraw();
  }

  refuse(why: string): void {
    this.say(why, true);
  }

  /** What turns a person's track into `marks`. Nobody has seen excluded time, so nothing is said of it. */
  changesTo(marks: readonly Mark[], author = this.ledger.person): Step["changes"] {
    const { name } = this.task;
    const change = changeOf(name, this.ledger.trackOf(name, author).marks, marks);
    const { hidden } = this.rules;
    const seen = hidden.length > 0 ? changeOf(name, change.before, marksWithin(change.after, outside(hidden))) : change;
    return isEmpty(seen) ? [] : [{ ...seen, author }];
  }

  save({ changes, pens }: Step): void {
    for (const { author, ...change } of changes) this.ledger.save(change, author);
    this.ledger.update();
    if (pens) this.pens = pens.after;
  }

  /** Makes one step that can be undone. */
  commit(what: string, changes: Step["changes"], pens?: Step["pens"]): void {
    if (changes.length === 0 && JSON.stringify(pens?.before) === JSON.stringify(pens?.after)) return;
    const step = { what, task: this.task.name, changes, pens };
    this.save(step);
    this.history.add(step);
    this.say(`${what}.`);
  }

  /** Of the person's own track, after what has been marked by playing. */
  edit(what: string, change: (marks: readonly Mark[]) => readonly Mark[]): void {
    this.marker.flush();
    this.commit(what, this.changesTo(change(this.marks)));
  }

  travel(way: "undo" | "redo"): void {
    this.marker.flush();
    const next = this.history.next(way);
    if (!next) {
      this.say(`There is nothing to ${way}.`);
      return;
    }
    const task = this.ledger.tasks.find(({ name }) => name === next.task);
    const marks = next.changes.flatMap(({ before, after }) => [...before, ...after]);
    if (!task || marks.some(({ label }) => label !== null && !task.classes.includes(label))) {
      this.history.drop(way);
      this.refuse(`Cannot ${way} “${next.what}”, since its task or class has been removed.`);
      return;
    }
    this.activate(task.name);
    this.question = undefined;
    this.save(this.history.take(way)!);
    this.say(`${way === "undo" ? "Undone" : "Redone"}: ${next.what}.`);
  }

  /** Whether it was made. Otherwise it says why. */
  async changeTasks(change: TaskChange): Promise<boolean> {
    this.marker.flush();
    try {
      if (!change.do.startsWith("add")) await this.ledger.saved();
      await editTasks(this.ledger.person, change);
    } catch (failure) {
      this.refuse((failure as Error).message);
      return false;
    }
    if (change.do === "add task") this.#choose(change.name);
    this.question = undefined;
    this.say("");
    return true;
  }

  /** So that marking and undoing go on under the new names, whoever gave them. */
  followRenames(): void {
    const { tasks, renames } = this.ledger.served;
    if (renames.length === 0) return;
    for (const name of [...renames.flatMap(({ label, was }) => (label ? [] : was)), ...tasks.map((own) => own.name)]) {
      const pens = parseStored<Pen[]>(stored(this.keyOf("pens", name)));
      if (!pens) continue;
      store(this.keyOf("pens", name), undefined);
      store(this.keyOf("pens", taskNow(renames, name)), JSON.stringify(classesNow(renames, name, pens)));
    }
    this.history.rewrite(({ what, task, changes, pens }) => ({
      what,
      task: taskNow(renames, task),
      changes: changes.map((change) => changeNow(renames, change)),
      pens: pens && { before: classesNow(renames, task, pens.before), after: classesNow(renames, task, pens.after) },
    }));
    if (this.question?.about === "prediction") {
      const marks = classesNow(
        renames,
        this.task.name,
        this.question.labels.map((label) => ({ label })),
      );
      this.question = { ...this.question, labels: marks.map(({ label }) => label) };
    }
  }
}

const NO_TASK: Task = { name: "", multiLabel: false, classes: [] };
