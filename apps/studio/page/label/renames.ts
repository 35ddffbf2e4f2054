// Anyone may rename a task or a class while a page still holds the earlier name.
import { renamed } from "../../src/labels/apply.js";
import type { Change, Mark, Rename } from "../../src/labels/schemas.js";

export const taskNow = (renames: readonly Rename[], name: string): string =>
  renames.find(({ label, was }) => label === undefined && was === name)?.task ?? name;

export function classesNow<Item extends Pick<Mark, "label" | "sought">>(
  renames: readonly Rename[],
  task: string,
  items: readonly Item[],
): Item[] {
  const own = renames.filter((rename) => rename.task === taskNow(renames, task));
  return items.map((item) => own.reduce((last, { was, label }) => (label ? renamed(last, was, label) : last), item));
}

export const changeNow = <Own extends Change>(renames: readonly Rename[], change: Own): Own => ({
  ...change,
  task: taskNow(renames, change.task),
  before: classesNow(renames, change.task, change.before),
  after: classesNow(renames, change.task, change.after),
});
