// What Compare says about runs.
import { basename, dirname, extname } from "node:path";

/** As short as tells them apart: the files' names, else their folders', else the whole paths. */
export function labelsOf(runs: readonly string[]): string[] {
  const stems = runs.map((run) => basename(run, extname(run)));
  const folders = runs.map((run, i) => (dirname(run) === "." ? stems[i]! : basename(dirname(run))));
  return [stems, folders].find((names) => new Set(names).size === runs.length) ?? [...runs];
}

export function unequalRuns(names: readonly string[], [first, second]: (readonly { id: string }[])[]): string[] {
  const ids = new Set(first!.map(({ id }) => id));
  const common = second!.filter(({ id }) => ids.has(id)).length;
  if (common === first!.length && common === second!.length) return [];
  const [one, other] = labelsOf(names);
  return [
    `These runs did not answer the same questions: ${one!} has ${first!.length}, ${other!} has ${second!.length}, and ` +
      `they share ${common}. Each is scored on its own questions, so their scores cannot be compared.`,
  ];
}
