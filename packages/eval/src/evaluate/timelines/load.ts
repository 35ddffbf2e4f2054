// Loads runs of timelines, and tells them from answers and from a classifier's rows.
import { basename, extname } from "node:path";
import { badData, hasCode, idKey } from "@surgkit/base/internal";
import { nameKey } from "@surgkit/datasets/internal";
import { STAMP } from "@surgkit/timeline/format";
import { filesIn, isFolder, readHead } from "@surgkit/timeline/format/internal";
import { quoteList } from "../../phrases.js";
import { findColumns } from "../../predictions/timelines/columns.js";
import { gridOfObjects, openGrid } from "../../predictions/timelines/open.js";
import {
  findOwn,
  fromSeries,
  readPredicted,
  withNames,
  type Predicted,
  type PredictedTimelineOptions,
} from "../../predictions/timelines/read.js";
import { readSeries } from "../../predictions/timelines/series.js";
import { shortNames, type NamedSource } from "../runs.js";

export interface TimelineRun {
  name: string;
  files: string[];
  /** The names of the files in its folders and of the operations that were left out, any of which may be a patient's. */
  contents: string[];
  timelines: (Predicted & { fold?: string })[];
}

/** Only answers have these. */
const ANSWER_COLUMNS = /question|answer|response|^(qid|qaid|level|controls)$/;
const MOST_CLASSES = 200;
const LEAST_ROWS_A_CLASS = 4;

const isClassName = (text: string): boolean => text.length <= 80 && !/\p{L}[.!?](\s|$)|^(yes|no)$/iu.test(text);

/** Whether a table holds a true and a predicted class in each row, where answers would have sentences. */
async function holdsClasses(file: string): Promise<boolean> {
  const grid = await openGrid(file);
  if (grid.columns.some((name) => ANSWER_COLUMNS.test(nameKey(name)))) return false;
  const { said, truth, scores, task, from, time, frame } = findColumns(grid.columns, { file });
  const [predicted] = said;
  // Scores beside `labels` are a classifier's rows, which also have ids and subsets.
  if (scores.length > 0) return truth !== undefined && !/^labels?$/.test(nameKey(grid.columns[truth]!));
  if (!predicted) return false;
  const [isTimed, isPlain] = [
    (from ?? time ?? frame) !== undefined,
    nameKey(grid.columns[predicted.column]!) === "prediction",
  ];
  // A table of phases with no truth is then refused for what it lacks.
  if (truth === undefined) return predicted.task !== undefined || (frame !== undefined && !isPlain);
  const values = new Set<string>();
  let [rows, isNamed] = [0, predicted.task !== undefined];
  for await (const { cells } of grid.rows) {
    for (const text of [cells[predicted.column], cells[truth]]) if (text) values.add(text);
    if (values.size > MOST_CLASSES) return false;
    isNamed ||= /^(phase|step|instrument|tool)s?$/i.test(cells[task ?? -1] ?? "");
    rows++;
  }
  // `reference` and `prediction` are the columns of answers, however short those are.
  const areAnswers = isPlain && nameKey(grid.columns[truth]!) === "reference" && !isTimed;
  const repeats = rows >= (isTimed ? 2 : LEAST_ROWS_A_CLASS) * values.size;
  return !areAnswers && [...values].every(isClassName) && (isNamed || repeats);
}

/** Undefined for a file of answers, or of a classifier's rows. */
async function sniff(file: string, options: PredictedTimelineOptions): Promise<Predicted[] | undefined> {
  if (await isFolder(file)) return readPredicted(file, options);
  // Most files are of answers or of a classifier's rows, and are large, so they are told by their first keys.
  const head = /\.(json|jsonl|ndjson)$/i.test(file) ? await readHead(file) : "";
  if (/"(question|answer|response|scores)"\s*:/i.test(head) && !head.includes(STAMP.format)) return undefined;
  const own = await findOwn(file, options);
  if (own) return own;
  const isClasses = await holdsClasses(file).catch((error: unknown) => {
    if (hasCode(error, "BAD_DATA")) return false;
    throw error;
  });
  return isClasses ? readPredicted(file, options) : undefined;
}

function checkFolds(folds: readonly { file: string; timelines: Predicted[] }[]): void {
  const places = new Map<string, string>();
  for (const { file, timelines } of folds) {
    for (const { operation, task } of timelines.map(({ timeline }) => timeline)) {
      const key = `${idKey(operation)}\0${task}`;
      if ((places.get(key) ?? file) !== file) {
        const problem = `Operation ${quoteList([operation])} is also in the fold ${basename(places.get(key)!, extname(places.get(key)!))}.`;
        throw badData({ file }, problem, "Folds must test different operations. Give these files as separate runs.");
      }
      places.set(key, file);
    }
  }
}

/** Undefined unless every run holds timelines. With `labels`, every run is read as timelines. */
export async function loadTimelineRuns(
  sources: readonly NamedSource[],
  given: PredictedTimelineOptions,
): Promise<TimelineRun[] | undefined> {
  const runs: TimelineRun[] = [];
  for (const source of sources) {
    const { name } = source;
    const contents: string[][] = [];
    const options = { ...given, onLeftOut: (operation: string) => void contents.push([operation]) };
    if ("rows" in source) {
      if (!options.labels) return undefined;
      const series = await readSeries(name, gridOfObjects(name, source.rows), options);
      const timelines = withNames(fromSeries(series, options), options);
      runs.push({ name, files: [], contents: contents.flat(), timelines });
      continue;
    }
    const folds: { file: string; timelines: Predicted[] }[] = [];
    for (const file of source.files) {
      const timelines = await (options.labels ? readPredicted : sniff)(file, options);
      if (!timelines) return undefined;
      folds.push({ file, timelines });
      if (await isFolder(file)) contents.push((await filesIn(file)).map((one) => basename(one)));
    }
    if (folds.length === 0) return undefined;
    checkFolds(folds);
    const names = shortNames(source.files);
    const all = folds.flatMap(({ timelines }, i) =>
      timelines.map((one) => ({ ...one, fold: folds.length > 1 ? names[i] : undefined })),
    );
    runs.push({ name, files: [...source.files], contents: contents.flat(), timelines: withNames(all, options) });
  }
  return runs;
}
