// The rows of a table of predictions, by operation and task, still on the table's own clock.
import { basename } from "node:path";
import type { TaskOptions } from "@surgkit/base";
import { badData, getOrInsert, idKey } from "@surgkit/base/internal";
import { describeUnread, taskNamed, type Row } from "@surgkit/datasets/internal";
import { tryParseTime } from "@surgkit/video/internal";
import { findColumns, type Columns } from "./columns.js";
import { isNumber, type Grid } from "./open.js";

/** Its lists have an item for each row, or none at all. */
export interface Series {
  file: string;
  operation: string;
  /** Undefined where neither the table nor its name says. */
  task: string | undefined;
  /** How many of its units make a second. Undefined where they are frames. */
  rate: number | undefined;
  /** Whether the rows say when they are. If not, they are numbered from 0. */
  timed: boolean;
  starts: number[];
  ends: number[];
  /** Each cell as it was written. */
  said: string[];
  truth: string[];
  confidences: number[];
  /** The classes that have scores, and each row's scores in that order. */
  scored: string[];
  scores: number[][];
}

/** What papers' code adds to a video's name, as in `video41-phase.txt` and `Hei-Chole1_Result_Phase.csv`. */
const SUFFIX =
  /[-_ .]+(phases?|steps?|tools?|instruments?|pred(?:s|icted|ictions?)?|results?|annotations?|outputs?|labels?)$/i;

function namesOf(file: string): { operation: string; task: string | undefined } {
  let [operation, task]: [string, string?] = [basename(file).replace(/\.[a-z]\w{1,5}$/i, "")];
  for (let found; (found = SUFFIX.exec(operation)) && found.index > 0; operation = operation.slice(0, found.index))
    if (/^(phase|step|tool|instrument)/i.test(found[1]!)) task = taskNamed(found[1]!);
  return { operation, task };
}

function timeIn(row: Row, column: number, isFrame: boolean): number {
  const text = row.text(column);
  // A frame may go by its image's name.
  const numbered = isFrame && /\p{L}/u.test(text) && !isNumber(text) ? /(\d+)(\.[a-z]+)?$/i.exec(text)?.[1] : undefined;
  const time = numbered ? Number(numbered) : text.includes(":") ? tryParseTime(text) : row.number(column);
  if (time !== undefined && time >= 0) return time;
  throw row.error(column, "is not a time", "Write seconds, such as 90.5, or a time such as 0:01:30.");
}

/** With no column of classes, each column of numbers is a class, as in Cholec80's `video01-tool.txt`. */
function withWideScores(columns: Columns, header: readonly string[], first: Row): Columns {
  if (columns.said.length + columns.scores.length > 0) return columns;
  const { others } = columns;
  if (others.length > 0 && columns.frame !== undefined && others.every((column) => isNumber(first.cells[column] ?? "")))
    return { ...columns, others: [], scores: others.map((column) => ({ column, name: header[column]! })) };
  const remedy =
    'Name it "phase", "instrument", "label" or "predicted", or give scores in columns such as "score:hook".';
  throw badData({ file: first.origin.file }, "No column is known to hold the predicted class.", remedy);
}

export async function readSeries(
  file: string,
  grid: Grid,
  { signal, onWarning }: TaskOptions & { onWarning?: (text: string) => void },
): Promise<Series[]> {
  const [names, all, keys, texts] = [
    namesOf(file),
    new Map<string, Series>(),
    new Map<string, string>(),
    new Map<string, string>(),
  ];
  const found = findColumns(grid.columns, { file });
  let columns: Columns | undefined;
  // Millions of rows repeat a few names.
  const shared = (row: Row, column: number): string => {
    const text = row.optional(column) ?? "";
    return getOrInsert(texts, text, () => text);
  };
  const clock = found.from ?? found.time ?? found.frame;
  for await (const row of grid.rows) {
    signal?.throwIfAborted();
    columns ??= withWideScores(found, grid.columns, row);
    const { said, scores, rate, truth, to, confidence } = columns;
    const operation = columns.operation === undefined ? names.operation : row.text(columns.operation);
    // Tasks that share a table each leave the other tasks' classes blank.
    const filled = scores.filter(({ column }) => row.optional(column) !== undefined);
    for (const own of said.length > 0 ? said : [undefined]) {
      const task =
        (columns.task === undefined || said.length > 1 ? undefined : row.optional(columns.task)) ??
        own?.task ??
        names.task;
      const series = getOrInsert(
        all,
        `${getOrInsert(keys, operation, () => idKey(operation))}\0${task?.toLowerCase() ?? ""}`,
        () => ({
          ...{
            file,
            operation,
            task,
            rate,
            timed: clock !== undefined,
            scored: said.length > 1 ? [] : filled.map(({ name }) => name),
          },
          ...{ starts: [], ends: [], said: [], truth: [], confidences: [], scores: [] },
        }),
      );
      const start = clock === undefined ? series.starts.length : timeIn(row, clock, rate === undefined);
      series.starts.push(start);
      if (to !== undefined && found.from !== undefined) series.ends.push(timeIn(row, to, rate === undefined));
      if (series.ends.at(-1)! < start) throw row.error(to!, "is before the row's start", "Correct its times.");
      if (own) series.said.push(shared(row, own.column));
      if (truth !== undefined) series.truth.push(shared(row, truth));
      if (confidence !== undefined) series.confidences.push(row.optional(confidence) ? row.number(confidence) : 1);
      if (series.scored.length === 0) continue;
      if (filled.length !== series.scored.length || filled.some(({ name }, i) => name !== series.scored[i]))
        throw badData(
          row.origin,
          "This row scores other classes than the first of its task.",
          "Give each class a score in every row.",
        );
      series.scores.push(filled.map(({ column }) => row.number(column)));
    }
  }
  if (!columns) throw badData({ file }, "It holds no predictions.", "Check that it was saved in full.");
  const unread = columns.others.map((column) => grid.columns[column]!).filter((name) => !/^(id|source)$/i.test(name));
  for (const text of describeUnread(file, unread)) onWarning?.(text);
  return [...all.values()];
}
