// Turns a change of tasks into the journal's steps, or refuses it.
import { distinct, some } from "@surgkit/base/internal";
import { classKey, taskKey } from "@surgkit/datasets";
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

function addTask(vocabulary: Vocabulary, { name, multiLabel, classes }: Task): Step[] {
  const same = vocabulary.tasks.find((own) => taskKey(own.name) === taskKey(name));
  if (same && same.multiLabel !== multiLabel)
    throw refuse("NAME_TAKEN", `There is already a task called “${same.name}”. Choose another name.`);
  // An earlier name of another task or class is free again.
  const task = same ?? { name, multiLabel, classes: [] };
  if (!same) vocabulary.tasks.push(task);
  for (const label of classes)
    if (!task.classes.some((own) => classKey(own) === classKey(label))) task.classes.push(label);
  return define(vocabulary, task);
}

/** What a file of labels calls one class must never come to mean another. */
function checkFreeInFiles(vocabulary: Vocabulary, change: TaskEdit["change"]): void {
  const refuseIf = (name: string, now: string | undefined, own?: string): void => {
    if (now === undefined || now === own) return;
    throw refuse("NAME_TAKEN", `“${name}” is what a file of labels calls “${now}”. Choose another name.`);
  };
  for (const filed of vocabulary.inFiles) {
    const task = vocabulary.task(filed.name)!;
    const name = change.do === "add task" ? change.name : change.do === "rename task" ? change.to : "";
    const meant = "task" in change ? vocabulary.task(change.task) : undefined;
    if (taskKey(name) === taskKey(filed.name) && taskKey(name) !== taskKey(task.name))
      refuseIf(name, task.name, meant?.name);
    const label = change.do === "add class" ? change.label : change.do === "rename class" ? change.to : "";
    const now =
      meant === task && filed.classes.some((own) => classKey(own) === classKey(label))
        ? vocabulary.label(task, label)
        : undefined;
    const renamed = change.do === "rename class" ? vocabulary.label(task, change.label) : undefined;
    if (now !== undefined && classKey(now) !== classKey(label)) refuseIf(label, now, renamed);
  }
}

/** Adding what is there, or removing what is not, is no fault: another tab or person has done it. */
export function planTaskEdit(vocabulary: Vocabulary, change: TaskEdit["change"]): Step[] {
  checkFreeInFiles(vocabulary, change);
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
  const taken = refuse("NAME_TAKEN", `The name “${to}” is taken. Choose another.`);
  if (change.do === "rename task") {
    if (vocabulary.tasks.some((own) => own !== task && taskKey(own.name) === taskKey(to))) throw taken;
    return [...defined, { do: "rename task", task: task.name, to }];
  }
  if (label === undefined) throw noClass(task, change.label);
  if (task.classes.some((own) => own !== label && classKey(own) === classKey(to))) throw taken;
  return [...defined, { do: "rename class", task: task.name, label, to }];
}
