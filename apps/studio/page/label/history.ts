// What can be undone and redone. It is kept in the browser, so that it outlasts a reload.
import { changeOf } from "../../src/labels/apply.js";
import type { Change } from "../../src/labels/schemas.js";
import { historyKey, parseStored, store, stored } from "../storage.js";
import type { Pen } from "./pens.js";

export interface Step {
  /** For a person: "Split Dissection". */
  what: string;
  task: string;
  /** Each with the person whose track it changes. */
  changes: (Change & { author: string })[];
  /** Present if it was marked by key. */
  pens?: { before: readonly Pen[]; after: readonly Pen[] };
}

type Stacks = Record<"undo" | "redo", Step[]>;

const MOST_STEPS = 200;
const MOST_CHARACTERS = 400_000;

const reversed = ({ changes, pens, ...rest }: Step): Step => ({
  ...rest,
  changes: changes.map((change) => ({ ...change, before: change.after, after: change.before })),
  pens: pens && { before: pens.after, after: pens.before },
});

/** Two steps of marking, each of one change at most, as one. */
function joined(first: Step, second: Step): Step {
  const changes = [...first.changes, ...second.changes];
  const [a, b] = changes;
  const pens = { before: first.pens!.before, after: second.pens!.after };
  if (!a || !b) return { ...first, changes, pens };
  const change = changeOf(a.task, [...a.before, ...b.before], [...a.after, ...b.after]);
  return { ...first, changes: [{ ...change, author: a.author }], pens };
}

export class History {
  readonly #key: string;
  #last: { text: string | null; stacks?: Stacks } = { text: null };

  constructor(name: string) {
    this.#key = historyKey(name);
  }

  get #stacks(): Stacks {
    const text = stored(this.#key);
    if (text !== this.#last.text) this.#last = { text, stacks: parseStored(text) };
    return this.#last.stacks ?? { undo: [], redo: [] };
  }

  #keep({ undo, redo }: Stacks): void {
    const stacks = { undo: undo.slice(-MOST_STEPS), redo };
    let text = JSON.stringify(stacks);
    while (text.length > MOST_CHARACTERS && stacks.undo.length > 1) {
      stacks.undo = stacks.undo.slice(Math.ceil(stacks.undo.length / 4));
      text = JSON.stringify(stacks);
    }
    this.#last = { text, stacks };
    store(this.#key, text);
  }

  next(way: keyof Stacks): Step | undefined {
    return this.#stacks[way].at(-1);
  }

  add(step: Step): void {
    this.#keep({ undo: [...this.#stacks.undo, step], redo: [] });
  }

  /** A mark's growth is undone with the key that started it. */
  extend(step: Step): void {
    const { undo } = this.#stacks;
    const last = undo.at(-1);
    const isSame = last?.task === step.task && JSON.stringify(last.pens?.after) === JSON.stringify(step.pens!.before);
    this.#keep({ undo: isSame ? undo.with(-1, joined(last, step)) : [...undo, step], redo: [] });
  }

  /** The step to make now. */
  take(way: keyof Stacks): Step | undefined {
    const stacks = this.#stacks;
    const step = stacks[way].at(-1);
    if (!step) return undefined;
    const other = way === "undo" ? "redo" : "undo";
    this.#keep({ ...stacks, [way]: stacks[way].slice(0, -1), [other]: [...stacks[other], step] });
    return way === "undo" ? reversed(step) : step;
  }

  /** When a task or class has a new name, the steps that tell of it must too. */
  rewrite(change: (step: Step) => Step): void {
    const { undo, redo } = this.#stacks;
    this.#keep({ undo: undo.map(change), redo: redo.map(change) });
  }

  drop(way: keyof Stacks): void {
    this.#keep({ ...this.#stacks, [way]: this.#stacks[way].slice(0, -1) });
  }
}
