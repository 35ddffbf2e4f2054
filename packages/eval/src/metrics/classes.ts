import { invalidArgument } from "@surgkit/base/internal";

/** A clip or frame, with a model's score for every class. */
export interface ScoredRow {
  /** The true classes. */
  labels: readonly string[];
  /** In the order of `classes`. Higher is likelier, on any scale. */
  scores: ArrayLike<number>;
}

/** Returns a function that gives a class's position, and refuses any other name. */
export function classIndex(classes: readonly string[]): (name: string) => number {
  const positions = new Map(classes.map((name, i) => [name, i]));
  const repeated = classes.find((name, i) => positions.get(name) !== i);
  if (repeated !== undefined) throw invalidArgument(`The class ${JSON.stringify(repeated)} is listed twice.`);
  return (name) => {
    const position = positions.get(name);
    if (position !== undefined) return position;
    const known = classes.slice(0, 10).join(", ") + (classes.length > 10 ? ", …" : "");
    throw invalidArgument(`${JSON.stringify(name)} is not one of the classes (${known}). Check its spelling.`);
  };
}

export function checkScores(scores: ArrayLike<number>, count: number, owner: string): void {
  if (scores.length !== count) throw invalidArgument(`${owner} has ${scores.length} scores, but needs ${count}.`);
  for (let i = 0; i < count; i++) {
    if (!Number.isFinite(scores[i]))
      throw invalidArgument(`${owner} has a score that is not a finite number: ${String(scores[i])}.`);
  }
}

export function checkRows(rows: readonly ScoredRow[], classes: readonly string[]): void {
  rows.forEach((row, i) => {
    checkScores(row.scores, classes.length, `Row ${i + 1}`);
  });
}

/** Null when there is nothing to take a share of. */
export function percent(part: number, whole: number): number | null {
  return whole === 0 ? null : (100 * part) / whole;
}
