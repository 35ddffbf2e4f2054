// The study's tasks and classes: those that were defined here, and those that files and models bring.
import { classKey, taskKey } from "@surgkit/datasets";
import type { Ledger } from "./ledger.js";
import type { Rename, Task } from "./schemas.js";

export class Vocabulary {
  readonly tasks: Task[] = [];
  readonly #byKey = new Map<string, Task>();

  constructor(
    readonly ledger: Ledger,
    readonly inFiles: readonly Task[],
    predicted: readonly Task[],
  ) {
    const stored = ledger.tasks.filter(({ isRemoved }) => !isRemoved);
    const own = stored.map(({ name, multiLabel, classes }) => ({ name, multiLabel, classes: [...classes] }));
    for (const task of own) this.#byKey.set(taskKey(task.name), task);
    // Files come first, so that a task keeps its place when somebody first marks it.
    for (const task of [...inFiles, ...own]) this.add(task);
    this.offer(predicted);
  }

  /** Adds a model's tasks and classes, except those that were removed. */
  offer(predicted: readonly Task[]): void {
    for (const task of predicted) {
      const known = this.ledger.taskNamed(task.name);
      const classes = task.classes.filter((label) => !known?.names.has(classKey(label)));
      if (!known?.isRemoved) this.add({ ...task, classes });
    }
  }

  /** By any spelling of its name, or of an earlier one. */
  task(name: string): Task | undefined {
    const exact = this.tasks.find((own) => own.name === name);
    if (exact) return exact;
    const renamed = (): string => this.ledger.taskNamed(name)?.name ?? name;
    return this.#byKey.get(taskKey(name)) ?? this.#byKey.get(taskKey(renamed()));
  }

  /** What a class is called now. */
  label(task: Task, name: string): string | undefined {
    if (task.classes.includes(name)) return name;
    const key = classKey(name);
    const renamed = this.ledger.taskNamed(task.name)?.names.get(key);
    return task.classes.find((own) => classKey(own) === key) ?? task.classes.find((own) => own === renamed);
  }

  get renames(): Rename[] {
    return this.tasks.flatMap((own) => {
      const { name: task } = own;
      const former = this.ledger.taskNamed(task)?.former;
      const classes = [...(former?.class ?? [])].map((was) => ({ task, was, label: this.label(own, was) ?? was }));
      return [
        ...[...(former?.task ?? [])].flatMap((was) => (was !== task && this.task(was) === own ? { task, was } : [])),
        ...classes.filter(({ label, was }) => label !== was),
      ];
    });
  }

  /** Adds whatever of it is new, though not to the ledger. */
  add({ name, multiLabel, classes }: Task): Task {
    const task = this.task(name) ?? { name, multiLabel, classes: [] };
    if (!this.tasks.includes(task)) this.tasks.push(task);
    this.#byKey.set(taskKey(task.name), task);
    for (const label of classes) if (this.label(task, label) === undefined) task.classes.push(label);
    return task;
  }
}
