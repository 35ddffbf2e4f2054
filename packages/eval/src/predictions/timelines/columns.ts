// Which column of a table of predictions is which, by the names that papers' code and label tables give them.
import { badData, type Origin } from "@surgkit/base/internal";
import { columnsNamed, nameKey, taskNamed, USUAL_NAMES, USUAL_TASKS } from "@surgkit/datasets/internal";
import { quoteList } from "../../phrases.js";

/** `score:hook`, `scores.hook` or `prob_hook` */
const SCORE_COLUMN = /^(?:scores?|prob(?:ability|abilities|s)?)\s*[:._]\s*(.+)$/i;

const TASKS = Object.values(USUAL_TASKS).flatMap(({ names }) => [...names]);
const CLASSES = [...TASKS, "label", "labels", "class"];
const both = (sides: readonly string[]): string[] =>
  sides.flatMap((side) => [side, ...CLASSES.flatMap((noun) => [`${side} ${noun}`, `${noun} ${side}`])]);

const NAMES = {
  operation: [...USUAL_NAMES.operation, ...USUAL_NAMES.recording],
  task: ["task"],
  from: [...USUAL_NAMES.from, "start frame", "first frame"],
  to: [...USUAL_NAMES.to, "end frame", "last frame"],
  time: ["time", "timestamp", "second", "seconds", "sec"],
  frame: ["frame", "frames", "frame id", "frame index", "frame idx", "frame number", "frame num"],
  predicted: [...both(["predicted", "prediction", "predictions", "pred", "preds"]), "y pred"],
  truth: [...both(["truth", "true", "gt", "ground truth", "target", "reference", "actual"]), "y true"],
  confidence: ["confidence", "probability", "score"],
};
type Role = keyof typeof NAMES;

/** A row that has one of these is a header. */
export const HEADER_NAMES = [...CLASSES, ...NAMES.predicted, ...NAMES.frame, ...NAMES.time, ...NAMES.from];

/** Each column by its place. */
export interface Columns extends Partial<Record<Exclude<Role, "predicted">, number>> {
  /** The columns of predicted classes. One that is named for its task, such as `phase`, gives it. */
  said: { column: number; task?: string }[];
  scores: { column: number; name: string }[];
  /** How many of the time columns' units make a second, unless they count frames. */
  rate: number | undefined;
  /** Those that have none of these roles. */
  others: number[];
}

const taskIn = (name: string): string | undefined =>
  TASKS.filter((task) => nameKey(name).includes(task)).map(taskNamed)[0];

function rateOf(name: string): number | undefined {
  if (/frame/i.test(name)) return undefined;
  return /[([]\s*(ms|millis\w*)\s*[)\]]/i.test(name) ? 1000 : /[([]\s*min\w*\s*[)\]]/i.test(name) ? 1 / 60 : 1;
}

export function findColumns(header: readonly string[], origin: Origin): Columns {
  const found: Partial<Record<Role, number>> = {};
  for (const [role, names] of Object.entries(NAMES) as [Role, string[]][]) {
    const [name, another] = new Set(columnsNamed(header, names));
    const isTwice = name !== undefined && header.indexOf(name) !== header.lastIndexOf(name);
    if (isTwice || (another !== undefined && ["predicted", "truth", "from", "to"].includes(role)))
      throw badData(
        origin,
        `${quoteList([name!, another ?? name!])} could each be the column "${role}".`,
        "Keep one of them.",
      );
    if (name !== undefined) found[role] = header.indexOf(name);
  }
  const { predicted, ...roles } = found;
  const named = columnsNamed(header, CLASSES).map((name) => ({ column: header.indexOf(name), task: taskIn(name) }));
  const scores = header.flatMap(
    (text, column) =>
      SCORE_COLUMN.exec(text)
        ?.slice(1)
        .map((name) => ({ column, name })) ?? [],
  );
  // Beside a column of predictions, a plain `phase` or `label` is the truth. So are `labels` beside scores.
  const isTruth = predicted !== undefined || (scores.length > 0 && named.every(({ task }) => !task));
  if (isTruth && named[0]) roles.truth ??= named[0].column;
  const task = [predicted, roles.truth].map((column) => taskIn(header[column ?? -1] ?? "")).find(Boolean);
  const said = predicted !== undefined ? [{ column: predicted, task }] : isTruth ? [] : named;
  // Seconds are taken over frames, which need a rate.
  const clock = roles.from ?? roles.time ?? roles.frame;
  const read = new Set([...Object.values(roles), ...[...said, ...scores].map(({ column }) => column)]);
  const others = [...header.keys()].filter((column) => !read.has(column) && header[column]);
  return { ...roles, said, scores, others, rate: clock === undefined ? undefined : rateOf(header[clock]!) };
}
