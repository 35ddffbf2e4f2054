// Questions that may suit an operation's labels. Only those that can then be computed are offered.
import { groupBy, sum } from "@surgkit/base/internal";
import type { Mark, Track } from "../labels/schemas.js";

/** The class that takes most time comes first. */
function classesOf(marks: readonly Mark[]): string[] {
  const lengthOf = (own: readonly Mark[]): number => sum(own.map(({ from, to }) => to - from));
  return [...groupBy(marks, ({ label }) => label)]
    .sort(([, a], [, b]) => lengthOf(b) - lengthOf(a))
    .flatMap(([label]) => label ?? []);
}

function questionsAbout(task: string, [first, second = first]: string[]): string[] {
  if (first === undefined) return [];
  if (/^(instrument|tool)s?$/i.test(task))
    return [
      "Which instruments were used?",
      `When was the ${second!} first seen?`,
      `How long was the ${first} in view?`,
    ];
  return [
    `How long did ${first} take?`,
    `Which ${task} was longest?`,
    `When did ${second!} start?`,
    `What came after ${first}?`,
    `How many times did ${second!} occur?`,
  ];
}

/** Each task has its turn. */
export function candidateQuestions(tracks: readonly Track[]): string[] {
  return [...groupBy(tracks, ({ task }) => task)]
    .flatMap(([task, own]) => [...questionsAbout(task, classesOf(own.flatMap(({ marks }) => marks))).entries()])
    .sort(([a], [b]) => a - b)
    .map(([, question]) => question);
}
