import { countEach, distinct } from "@surgkit/base/internal";
import type { Question } from "../records/question.js";
import type { Part } from "../records/record.js";
import { TASKS, type Task } from "./tasks.js";

export interface TaskCount extends Record<Part, number> {
  task: string;
  title: string;
  level: string;
  /** What the datasets would need for this task, where it has no pairs. */
  needs?: string;
}

export interface SideCount {
  questions: number;
  verified: number;
  operations: string[];
}

export function countTasks(questions: readonly Question[], tasks: readonly Task[]): TaskCount[] {
  const counts = countEach(questions.map(({ task, part }) => `${task!} ${part!}`));
  return tasks.map((task) => {
    const { title, level, needs } = TASKS[task];
    const count = (part: Part): number => counts.get(`${task} ${part}`) ?? 0;
    const [train, val, test] = [count("train"), count("val"), count("test")];
    return { task, title, level, train, val, test, ...(train + val + test === 0 && { needs }) };
  });
}

export function countSides(questions: readonly Question[]): Record<Part, SideCount> {
  const count = (part: Part): SideCount => {
    const own = questions.filter((question) => question.part === part);
    const operations = distinct(own.flatMap(({ operation }) => operation ?? []));
    return { questions: own.length, verified: own.filter(({ verified }) => verified).length, operations };
  };
  return { train: count("train"), val: count("val"), test: count("test") };
}
