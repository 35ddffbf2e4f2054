import { nameKey } from "../tables/cells.js";

/** The tasks whose kind is known from their name, with the other names that people give them. */
export const USUAL_TASKS = {
  phase: { multiLabel: false, names: ["phase", "phases"] },
  step: { multiLabel: false, names: ["step", "steps"] },
  instrument: { multiLabel: true, names: ["instrument", "instruments", "tool", "tools"] },
  event: { multiLabel: true, names: ["event", "events"] },
} as const;
export type UsualTask = keyof typeof USUAL_TASKS;

/** A point in time labels this many seconds. */
export const POINT_SECONDS = 1;

const BY_NAME = new Map(
  Object.entries(USUAL_TASKS).flatMap(([task, { names }]) => names.map((name) => [name as string, task as UsualTask])),
);

/** `Tools` is the task `instrument`. Any other name stays as it is. */
export const taskNamed = (name: string): string => BY_NAME.get(nameKey(name)) ?? name;

/** Whether several classes may hold at once, where the name's last word says, as in `surgical phase`. */
export function multiLabelByName(task: string): boolean | undefined {
  const usual = BY_NAME.get(/\p{L}*$/u.exec(task.slice(-12))![0].toLowerCase());
  return usual && USUAL_TASKS[usual].multiLabel;
}
