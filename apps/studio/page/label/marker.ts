// Follows the playhead, and saves what the pens draw as it moves.
import { formatClock } from "@surgkit/base";
import type { Mark, Task } from "../../src/labels/schemas.js";
import type { Span } from "../../src/schemas.js";
import type { PlaybackRef } from "../player/use-playback.js";
import { parseStored, store, stored } from "../storage.js";
import { spanText } from "../time.js";
import type { History, Step } from "./history.js";
import { NEAR, toMillisecond, type Rules } from "./marks.js";
import { endAt, frameEnd, grow, isOn, isReached, press, secondsBetween, watchFrom, wouldFill } from "./pens.js";
import type { Marking, Pen } from "./pens.js";

const SAVE_MILLISECONDS = 2000;
/** Between saves, how often the browser notes how far the video has played. A tab that is killed loses no more. */
const NOTE_MILLISECONDS = 200;
/** A person who goes this far from what they were asked about has moved on. */
const LEAVING_SECONDS = 10;

/** What marking needs of the editor. */
interface Editor {
  readonly playback: PlaybackRef;
  readonly history: History;
  readonly task: Task;
  readonly rules: Rules;
  readonly time: number;
  readonly marks: readonly Mark[];
  readonly pens: readonly Pen[];
  question: { span: Span } | undefined;
  brush: string | undefined;
  keyOf(name: string): string;
  changesTo(marks: readonly Mark[]): Step["changes"];
  save(step: Step): void;
  commit(what: string, changes: Step["changes"], pens: Step["pens"]): void;
  select(mark: undefined): void;
  redraw(): void;
}

export class Marker {
  /** Played without a break since the last save, with a pen in it. */
  seen: Span | undefined;
  #last: { time: number; seeks: number } | undefined;
  /** Whether the playhead has been sent somewhere, and has yet to get there. */
  #isSent = false;
  #timer: number | undefined;
  #noted = 0;

  constructor(private readonly editor: Editor) {}

  get #marking(): Marking {
    return { marks: this.editor.marks, pens: this.editor.pens };
  }

  /** At each change of the playback. */
  follow(): void {
    const { editor } = this;
    const { playing, waiting, seeks, time: exact } = editor.playback.current;
    const { rules, question } = editor;
    const time = toMillisecond(exact);
    const last = this.#last;
    const isSent = this.#isSent || seeks !== last?.seeks;
    this.#last = { time, seeks };
    this.#isSent = isSent && waiting;
    if (last && time !== last.time) {
      const isUnbroken = !isSent || secondsBetween(last.time, time, rules) <= 1.5 * rules.frame;
      // Nobody sees what plays in a tab that is out of sight.
      if (time > last.time && isUnbroken && !document.hidden && !question) this.#see(last.time, frameEnd(time, rules));
      else this.flush();
      const { from, to } = question?.span ?? { from: time, to: time };
      if (time < from - LEAVING_SECONDS || time > to + LEAVING_SECONDS) {
        editor.question = undefined;
        editor.redraw();
      }
    }
    if (!playing) this.flush();
  }

  #see(from: number, to: number): void {
    const { editor } = this;
    const span = { from, to };
    if (this.seen) this.seen = { from: this.seen.from, to };
    else if (editor.pens.some((pen) => pen.at < to - NEAR && isReached(pen, span, editor.rules))) {
      this.seen = span;
      this.#timer = setTimeout(() => this.flush(), SAVE_MILLISECONDS);
      editor.redraw();
    }
    if (!this.seen || performance.now() - this.#noted < NOTE_MILLISECONDS) return;
    this.#noted = performance.now();
    store(editor.keyOf("seen"), JSON.stringify({ seen: this.seen, pens: editor.pens }));
  }

  /** Saves what a tab had played when it was killed, unless marking has gone on since. */
  recover(): void {
    const { editor } = this;
    const noted = parseStored<{ seen: Span; pens: Pen[] }>(stored(editor.keyOf("seen")));
    if (!noted || JSON.stringify(noted.pens) !== JSON.stringify(editor.pens)) return;
    this.seen = noted.seen;
    this.flush();
  }

  flush(): void {
    const { editor, seen } = this;
    if (!seen) return;
    this.seen = undefined;
    clearTimeout(this.#timer);
    const before = this.#marking;
    const { marks, pens } = grow(before, seen, editor.rules);
    const changes = editor.changesTo(marks);
    const step = {
      what: "Marked while playing",
      task: editor.task.name,
      changes,
      pens: { before: before.pens, after: pens },
    };
    editor.save(step);
    store(editor.keyOf("seen"), undefined);
    editor.history.extend(step);
    editor.redraw();
  }

  #commit(what: string, { marks, pens }: Marking): void {
    const { editor } = this;
    editor.commit(what, editor.changesTo(marks), { before: editor.pens, after: pens });
  }

  /** So that time which was skipped is never labelled without a word. */
  #filled({ marks, pens }: Marking): string {
    const { time, rules } = this.editor;
    return pens
      .filter((pen) => wouldFill(marks, pen, time, rules) && time - pen.at > rules.frame)
      .map(({ label, at }) => `, and filled ${spanText({ from: at, to: time }, 0)} with ${label}`)
      .join("");
  }

  press(label: string): void {
    this.flush();
    const { time, rules } = this.editor;
    const marking = this.#marking;
    const what = !rules.multiLabel ? "Started" : isOn(marking, label, time, rules) ? "Switched off" : "Switched on";
    this.editor.brush = label;
    this.editor.select(undefined);
    this.#commit(
      `${what} ${label} at ${formatClock(time, 1)}${this.#filled(marking)}`,
      press(marking, label, time, rules),
    );
  }

  watch(): void {
    this.flush();
    const { time, rules } = this.editor;
    if (rules.multiLabel) this.#commit(`Started watching at ${formatClock(time, 1)}`, watchFrom(this.#marking, time));
  }

  /** At the playhead. */
  end(): void {
    this.flush();
    const { time, rules } = this.editor;
    const marking = this.#marking;
    this.#commit(`Ended marking at ${formatClock(time, 1)}${this.#filled(marking)}`, endAt(marking, time, rules));
  }

  /** Where the marks have got to. */
  stop(): void {
    this.flush();
    this.#commit("Stopped marking", { marks: this.editor.marks, pens: [] });
  }
}
