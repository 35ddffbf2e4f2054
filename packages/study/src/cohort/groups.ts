// Which group each operation is in.
import { byNaturalOrder, countEach, distinct, invalidArgument, some } from "@surgkit/base/internal";
import { nameKey } from "@surgkit/datasets/internal";
import type { KnownOperation } from "../operations/known.js";
import { FEWEST } from "./distributions.js";
import type { TimedOperation } from "./observations.js";
import type { Cohort } from "./types.js";

/** What is said of the whole operation: its details, its year, and labels that have no times. */
function columnsOf({ details, date, tasks }: KnownOperation, untimed: readonly string[]): [string, string][] {
  const labels = Object.entries(tasks)
    .filter(([task, { segments }]) => untimed.includes(task) && segments.length > 0)
    .map(([task, { segments }]): [string, string] => [
      task,
      distinct(segments.map(({ label }) => label))
        .sort()
        .join(" + "),
    ]);
  return [...Object.entries(details), ...labels, ...(date ? [["year", date.slice(0, 4)] as [string, string]] : [])];
}

export function groupOperations(
  operations: readonly TimedOperation[],
  by: string,
  untimed: readonly string[],
): { by: NonNullable<Cohort["by"]>; groups: Map<TimedOperation, string> } {
  const columns = operations.map(({ known }) => columnsOf(known, untimed));
  const names = distinct(columns.flat().map(([name]) => name));
  const column = names.find((name) => nameKey(name) === nameKey(by));
  if (column === undefined) {
    const choices = names.length > 0 ? `Choose from ${some(names, 20)}, or add` : "Add";
    throw invalidArgument(
      `No operation has a ${JSON.stringify(by)} to group by. ${choices} that column to the labels, or to a table with a row for each operation.`,
    );
  }
  const groups = new Map(
    operations.flatMap((operation, i) => {
      const found = columns[i]!.find(([name]) => name === column);
      return found ? [[operation, found[1]] as const] : [];
    }),
  );
  const counts = [...countEach(groups.values())].sort(([a], [b]) => byNaturalOrder(a, b));
  return {
    groups,
    by: {
      column,
      groups: counts.map(([name, count]) => ({ name, operations: count, tooSmall: count < FEWEST.group })),
    },
  };
}
