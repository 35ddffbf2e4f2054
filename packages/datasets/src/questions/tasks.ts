import type { Question } from "../records/question.js";

interface TaskInfo {
  title: string;
  level: NonNullable<Question["level"]>;
  /** What a dataset must hold for it. */
  needs: string;
}

const task = (title: string, level: TaskInfo["level"], needs: string): TaskInfo => ({ title, level, needs });

/** SurgTEMP's eleven tasks, in capitals, and then ours. */
export const TASKS = {
  TP: task("Tool perception", "perception", "instrument labels, or captions and an endpoint"),
  AP: task("Action perception", "perception", "triplet labels, or captions and an endpoint"),
  ASP: task("Anatomical structure perception", "perception", "triplets or boxes, or captions and an endpoint"),
  CVSA: task("Critical view of safety assessment", "assessment", "ratings of the three criteria"),
  DFA: task("Difficulty findings assessment", "assessment", 'a finding of the kind "difficulty"'),
  AEA: task("Adverse events assessment", "assessment", 'a finding of the kind "adverse-event"'),
  SPA: task("Skills proficiency assessment", "assessment", 'a finding of the kind "skill"'),
  SSD: task("Surgical scene description", "reasoning", "triplet labels or captions"),
  ARR: task("Action rationale reasoning", "reasoning", "captions that give reasons, or an endpoint"),
  CA: task("Comprehensive assessment", "reasoning", "two or more findings on one segment"),
  IP: task("Intraoperative planning", "reasoning", 'a finding with an "implication" in the codebook'),
  phase: task("Phase", "perception", "phase labels"),
  timing: task("When an instrument appears", "perception", "instrument labels on enough frames for a window"),
  order: task("Order", "perception", "two phases in a row, or windows with instruments in either order"),
  duration: task("Duration", "perception", "phases with no gaps, or windows with instruments that come and go"),
  finding: task("Other findings", "assessment", 'a finding of the kind "other"'),
};

export type Task = keyof typeof TASKS;

/** "Tool perception" for `TP`. A task of the user's own keeps its name. */
export const taskTitle = (name: string): string => (Object.hasOwn(TASKS, name) ? TASKS[name as Task].title : name);

/** Those named after a kind of finding ask for its value. */
export const TEMPLATES = [
  ...["instruments", "action", "target", "scene", "anatomy", "caption", "reason"],
  ...["presence", "timing", "time-in-view", "first", "longer", "phase", "phase-order", "phase-length"],
  ...["cvs", "difficulty", "adverse-event", "skill", "other", "overall", "planning"],
];

/** Whether an answer may be false of any less than its whole span, as an order or a list of what comes and goes is. */
export const restsOnWholeSpan = ({ task = "", provenance }: Pick<Question, "task" | "provenance">): boolean =>
  ["order", "duration", "timing"].includes(task) ||
  (provenance?.segment === "window" && provenance.template === "instruments");
