// Turns a change of tasks into the journal's steps, or refuses it.
import { distinct, some } from "@surgkit/base/internal";
import { classKey } from "@surgkit/datasets";
import { ApiError, invalid } from "../api-error.js";
import type { Step } from "./journal.js";
import type { Task, TaskEdit } from "./schemas.js";
import type { Vocabulary } from "./vocabulary.js";

const MOST = { tasks: 100, classes: 500 };

const refuse = (code: string, message: string): ApiError => new ApiError(409, code, message);

export const noTask = (name: string): ApiError =>
  refuse("NO_SUCH_TASK", `There is no task called “${name}”. Add it first.`);
export const noClass = ({ name }: Task, label: string): ApiError =>
  refuse("NO_SUCH_CLASS", `“${name}” has no class called “${label}”. Add it first.`);

function checkNames(names: readonly string[]): void {
  const wrong = names.find((name) => name in Object.prototype || /\p{Cc}/u.test(name));
  if (wrong !== undefined) throw invalid(`“${wrong}” cannot be used as a name. Choose another.`);
}

/** Puts a task's present classes in the ledger, so that its marks still make sense without the file or model that brought it. */
export function define({ ledger, tasks }: Vocabulary, task: Task): Step[] {
  const stored = ledger.taskNamed(task.name);
  const isStored = stored?.name === task.name && !stored.isRemoved;
  if (isStored && task.classes.every((label) => stored.classes.includes(label))) return [];
  checkNames([task.name, ...task.classes]);
  if (tasks.length > MOST.tasks || task.classes.length > MOST.classes)
    throw invalid(`A study may have ${MOST.tasks} tasks, each of ${MOST.classes} classes. Remove some first.`);
  return [{ do: "define", ...task, classes: [...task.classes] }];
}

function checkNotInFiles(vocabulary: Vocabulary, task: Task, label?: string): void {
  const same = vocabulary.inFiles.filter(({ name }) => vocabulary.task(name) === task);
  if (same.some(({ classes }) => label === undefined || classes.some((own) => vocabulary.label(task, own) === label)))
    throw refuse("IN_USE", `“${label ?? task.name}” is in a file of labels, which the studio never changes.`);
}

function checkUnused({ ledger }: Vocabulary, task: Task, label?: string): void {
  const stored = ledger.taskNamed(task.name);
  const places = [...ledger.footage.values()].flatMap(({ recording, tracks }) =>
    [...((stored && tracks.get(stored)?.values()) ?? [])]
      .filter(({ marks }) => marks.some((mark) => label === undefined || mark.label === label))
      .map(({ author }) => `${recording} by ${author}`),
  );
  if (places.length === 0) return;
  const problem = `“${label ?? task.name}” is marked in ${some(distinct(places), 5)}`;
  throw refuse("IN_USE", `${problem}. Remove or change those marks first, or rename it instead.`);
}

/** Predictions, files and edits that still wait may use an earlier name, so it must never come to mean another. */
function nameTaken(name: string, now: string): ApiError {
  const cause =
    name.toLowerCase() === now.toLowerCase()
      ? `There is already one called “${now}”.`
      : `“${name}” is an earlier name, or another spelling, of “${now}”.`;
  return refuse("NAME_TAKEN", `${cause} Choose another name.`);
}

/** A file of labels cannot be asked about a new class, which would count as absent wherever the file speaks. */
export function checkNotSilenced(vocabulary: Vocabulary, name: string, classes: readonly string[]): void {
  const task = vocabulary.task(name);
  if (!task?.multiLabel || !vocabulary.inFiles.some((own) => vocabulary.task(own.name) === task)) return;
  const added = classes.find((label) => vocabulary.label(task, label) === undefined);
  if (added === undefined) return;
  const problem = `“${task.name}” comes from a file of labels, which does not say where “${added}” is absent`;
  throw refuse("IN_USE", `${problem}. Give that class a task of its own.`);
}

function addTask(vocabulary: Vocabulary, given: Task): Step[] {
  const { name, multiLabel, classes } = given;
  const same = vocabulary.task(name);
  if (same && (same.multiLabel !== multiLabel || same.name.toLowerCase() !== name.toLowerCase()))
    throw nameTaken(name, same.name);
  for (const label of classes) {
    const now = same && vocabulary.label(same, label);
    if (now !== undefined && classKey(now) !== classKey(label)) throw nameTaken(label, now);
  }
  checkNotSilenced(vocabulary, name, classes);
  return define(vocabulary, vocabulary.add(given));
}

/** Adding what is there, or removing what is not, is no fault: another tab or person has done it. */
export function planTaskEdit(vocabulary: Vocabulary, change: TaskEdit["change"]): Step[] {
  if (change.do === "add task") return addTask(vocabulary, change);
  const task = vocabulary.task(change.task);
  if (!task && (change.do === "remove task" || change.do === "remove class")) return [];
  if (!task) throw noTask(change.task);
  if (change.do === "add class") return addTask(vocabulary, { ...task, classes: [change.label] });

  const label = "label" in change ? vocabulary.label(task, change.label) : undefined;
  const defined = define(vocabulary, task);
  if (change.do === "remove task" || change.do === "remove class") {
    if (change.do === "remove class" && label === undefined) return [];
    checkNotInFiles(vocabulary, task, label);
    checkUnused(vocabulary, task, label);
    const step = label === undefined ? { do: "remove task" as const } : { do: "remove class" as const, label };
    return [...defined, { ...step, task: task.name }];
  }

  const { to } = change;
  checkNames([to]);
  if (change.do === "rename task") {
    const other = vocabulary.task(to) ?? task;
    if (other !== task) throw nameTaken(to, other.name);
    return [...defined, { do: "rename task", task: task.name, to }];
  }
  if (label === undefined) throw noClass(task, change.label);
  const other = vocabulary.label(task, to) ?? label;
  if (other !== label) throw nameTaken(to, other);
  return [...defined, { do: "rename class", task: task.name, label, to }];
}
