// The names by which a question may mean a task or a class.
import { append, distinct } from "@surgkit/base/internal";
import type { Finding } from "@surgkit/datasets";
import { nameKey, taskNamed } from "@surgkit/datasets/internal";
import type { TaskClasses } from "@surgkit/timeline/format";
import type { Query, Term } from "../query.js";
import { termsIn } from "../terms.js";
import { isEvent, isInstrument, isStage, saysAbsent } from "../words.js";
import { splitWords } from "./split.js";
import { EVENTS, INSTRUMENTS, STAGES, TASK_WORDS } from "./synonyms.js";

/** With neither a task nor a class, it is a surgical word that these labels do not track. */
export interface Name {
  task?: string;
  label?: string;
  /** 0 for the labels' and the codebook's own words, 1 for a common synonym, and 2 for a looser word or a part of a name. */
  distance: number;
}

const GLUE = new Set(["of", "the", "and", "&", "+", "/", "n"]);
const MOST_WORDS = 12;
/** A word of a phase's name that says what is done, and so may stand for it. */
const ACTIVITY = /.{3}(ing|ion|ment|ure|sis|omy|aphy|copy)$/;

const singular = (word: string): string => word.replace(/(?<=...)(?<![su])s$/, "");
const stem = (word: string): string =>
  singular(word)
    .replace(/(?<=...)(ion|ing)$/, "")
    .replace(/(?<=...)(ate?|e)$/, "")
    .replace(/(\D)\1$/, "$1");

/** "Dissection of the gallbladder" and "dissecting gallbladder" share one. A single word keeps its ending: a clip is not clipping. */
function keyOf(words: readonly string[]): string {
  const own = words.filter((word) => !GLUE.has(word));
  if (own.length === 1) return singular(own[0]!);
  // In "grade 1 of 2", the order matters.
  return (own.filter((word) => /\d/.test(word)).length > 1 ? own : own.map(stem).sort()).join(" ");
}

const wordsOf = (name: string): string[] => splitWords(name).map(({ text }) => text);

export class Names {
  /** Every word of a name, for correcting slips. */
  readonly words = new Set<string>();
  readonly #byKey = new Map<string, Name[]>();
  readonly #rated = new Set<string>();

  constructor(
    readonly tasks: Readonly<Record<string, TaskClasses>>,
    findings: readonly Finding[] = [],
  ) {
    for (const [task, { classes }] of Object.entries(tasks)) {
      const own = findings.filter(({ name }) => nameKey(taskNamed(name)) === nameKey(task));
      const isUsual = isStage(task) || isInstrument(task) || isEvent(task);
      const isScale = own.some(({ kind, multiple }) => kind !== "other" && !multiple);
      if (!isUsual && (isScale || classes.some((label) => saysAbsent(task, label) || /^(yes|true|\d+)$/i.test(label))))
        this.#rated.add(task);
      this.#addTask(task, own);
      for (const label of classes) this.#addClass(task, label, own);
    }
    const known = [...INSTRUMENTS, ...STAGES, ...EVENTS].flatMap(({ names, looser }) => [...names, ...looser]);
    for (const name of [...known, ...Object.values(TASK_WORDS).flat()]) this.#add(name, { distance: 3 });
  }

  /** Whether its values are ratings of a span, such as a grade of bleeding, which do not say when within it something happened. */
  isRated(task: string): boolean {
    return this.#rated.has(task);
  }

  /** Whether a rated task has a value for "absent", so that any other value means that it was there. */
  hasAbsence(task: string): boolean {
    return this.tasks[task]!.classes.some((label) => saysAbsent(task, label));
  }

  /** Whether every task and class of a query is one of these. */
  tracks(query: Query): boolean {
    const isTracked = ({ task, label }: Term): boolean =>
      task === undefined ||
      (Object.hasOwn(this.tasks, task) && (label === undefined || this.tasks[task]!.classes.includes(label)));
    return termsIn(query).every(isTracked);
  }

  /** The longest name that the words begin with, and all that it may mean. */
  match(words: readonly string[]): { length: number; names: Name[] } | undefined {
    if (GLUE.has(words[0]!)) return undefined;
    for (let length = Math.min(words.length, MOST_WORDS); length > 0; length--) {
      const names = GLUE.has(words[length - 1]!) ? undefined : this.#byKey.get(keyOf(words.slice(0, length)));
      if (names) return { length, names };
    }
    return undefined;
  }

  #add(text: string, name: Name): void {
    const words = wordsOf(text);
    for (const word of words) this.words.add(word).add(singular(word));
    for (const key of distinct([keyOf(words), singular(words.join(""))])) append(this.#byKey, key, name);
  }

  #addTask(task: string, findings: readonly Finding[]): void {
    const titles = [task, ...findings.flatMap(({ title }) => title?.replace(/ criterion$/, "") ?? [])];
    for (const title of titles) this.#add(title, { task, distance: 0 });
    const others = isStage(task) ? TASK_WORDS.stage : isInstrument(task) ? TASK_WORDS.instrument : [];
    for (const word of others) this.#add(word, { task, distance: task === "phase" || task === "instrument" ? 1 : 2 });
  }

  #addClass(task: string, label: string, findings: readonly Finding[]): void {
    const synonyms = findings.flatMap(({ synonyms: all = {} }) =>
      Object.entries(all).flatMap(([value, words]) => (nameKey(value) === nameKey(label) ? words : [])),
    );
    const own = [label, ...synonyms];
    if (this.isRated(task)) {
      // "Mild" and "yes" mean nothing without their finding.
      const titles = [task, ...findings.flatMap(({ title }) => title ?? [])];
      for (const word of saysAbsent(task, label) ? [] : own)
        for (const title of titles) this.#add(`${title} ${word}`, { task, label, distance: 0 });
      return;
    }
    // Departments number their classes, as in "P3 Clipping", and put the task in their names.
    const bare = label.replace(/^\p{L}?\d+[\s._:)-]+(?=\p{L})|[\s_-]+(phase|step|stage)$/giu, "");
    for (const name of [...own, bare])
      this.#add(name, { task, label, distance: name === bare && bare !== label ? 1 : 0 });
    const keys = [...own, bare].map((name) => keyOf(wordsOf(name)));
    for (const { names, looser } of isInstrument(task)
      ? INSTRUMENTS
      : isStage(task)
        ? STAGES
        : isEvent(task)
          ? EVENTS
          : []) {
      if (!names.some((name) => keys.includes(keyOf(wordsOf(name))))) continue;
      for (const name of [...names, ...looser]) {
        // "Stapler" is a usual name of the linear stapler, and fits a circular one as well.
        const kin = this.tasks[task]!.classes.filter((other) => ` ${wordsOf(other).join(" ")}`.endsWith(` ${name}`));
        for (const one of isInstrument(task) ? [label, ...kin] : [label])
          this.#add(name, { task, label: one, distance: names.includes(name) ? 1 : 2 });
      }
    }
    if (!isStage(task)) return;
    for (const word of wordsOf(bare)) if (ACTIVITY.test(word)) this.#add(word, { task, label, distance: 2 });
  }
}
