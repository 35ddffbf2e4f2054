// Loads runs, and lines them up on the same ids, so that no row comes or goes unreported.
import { basename, extname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { badData, invalidArgument } from "@surgkit/base/internal";
import { withoutReasoning } from "@surgkit/chat";
import { plural, quoteList } from "../phrases.js";
import { checkPredictions, readWithWarnings, type Predictions } from "../predictions/read.js";
import type { AnswerRow, PredictionRow } from "../predictions/row.js";
import { readRunRecord, type RunRecord } from "../predictions/run-record.js";
import type { Scores } from "../statistics/statistic.js";
import { mapValues } from "../statistics/summary.js";
import { findWithdrawn, type WithdrawalOptions } from "./withdrawn.js";

/** One model's predictions: a file or a folder, the files of its folds, which are pooled, or rows. */
export type RunSource =
  string | { name?: string; files: readonly string[] } | { name: string; rows: readonly PredictionRow[] };

export type NamedSource = Exclude<RunSource, string> & { name: string };

export interface IdReport {
  /** Expected and absent. Each is scored as a wrong answer. */
  missing: string[];
  /** Not in the question set, and so not scored. */
  extra: string[];
  /** Given more than once with the same content, and scored once. */
  repeated: string[];
}

/** What a run of either kind says about itself. */
export interface RunSummary {
  name: string;
  /** One for each fold. */
  files: string[];
  /** Those that `predict` left beside the files. */
  records: RunRecord[];
  ids: IdReport;
}

/** What an evaluation of either kind holds. */
export interface EvaluationOf<Run extends RunSummary> {
  /** Questions or rows, the same for every run. */
  count: number;
  /** Those of the first run. */
  metrics: Scores;
  /** Which definition each metric's name stands for. */
  variants: Record<string, string>;
  /** How the intervals were made, if there are any. */
  method: string | null;
  runs: Run[];
  warnings: string[];
  /** Whatever the rows call an operation, a person, a video or themselves. A report hides these. */
  names?: IdentifyingName[];
  /** Those of the warnings that came of reading the labels. They may name any file or annotator, so a report only counts them. */
  labelWarnings?: string[];
}

/** A name in the rows that could identify someone. */
export interface IdentifyingName {
  /** `operation`, `patient`, `surgeon`, `recording` or `row`. */
  kind: string;
  name: string;
}

/** `rows` may also be a question set's. */
export function collectNames(
  runs: readonly LoadedRun[],
  rows: Iterable<Omit<AnswerRow, "reference">> = [],
): IdentifyingName[] {
  const names = new Map<string, IdentifyingName>();
  const add = (kind: string, name: string | undefined): unknown => name && names.set(`${kind} ${name}`, { kind, name });
  for (const { id, operation, patient, surgeon, video } of [
    ...runs.flatMap((run) => [...run.rows.values()]),
    ...rows,
  ]) {
    const [file, stem] = video === undefined ? [] : [basename(video), basename(video, extname(video))];
    for (const [kind, name] of Object.entries({ row: id, operation, patient, surgeon })) add(kind, name);
    for (const name of [video, file, stem]) add("recording", name);
  }
  for (const { records, ids } of runs) {
    for (const id of ids.repeated) add("row", id);
    for (const name of records.flatMap(({ seenOperations }) => seenOperations)) add("operation", name);
  }
  return [...names.values()];
}

/** A row with the fold that it came from, and whether its footage has since been hidden. */
export type LoadedRow<Row> = Row & { fold?: string; withdrawn?: boolean };

export interface LoadedRun<Row = PredictionRow> extends RunSummary {
  kind: Predictions["kind"];
  /** By `keyOf`. */
  rows: Map<string, LoadedRow<Row>>;
}

/** One clip may have a row for each task. */
const keyOf = (row: PredictionRow): string => ("scores" in row ? `${row.id}\0${row.task ?? ""}` : row.id);

/** As short as tells them apart: `a` and `b` for `runs/a/test.jsonl` and `runs/b/test.jsonl`. */
export function shortNames(files: readonly string[]): string[] {
  const stems = files.map((file) => basename(file, extname(file)));
  const folders = files.map((file) => file.split(/[\\/]/).at(-2) ?? ".");
  return [stems, folders].find((names) => new Set(names).size === files.length) ?? [...files];
}

function withoutRepeats(file: string, rows: readonly PredictionRow[], repeated: Set<string>): PredictionRow[] {
  const kept = new Map<string, PredictionRow>();
  const clashes = new Set<string>();
  for (const row of rows) {
    const earlier = kept.get(keyOf(row));
    if (earlier) (isDeepStrictEqual(earlier, row) ? repeated : clashes).add(row.id);
    else kept.set(keyOf(row), row);
  }
  if (clashes.size === 0) return [...kept.values()];
  const problem = `It has ${plural(clashes.size, "repeated id")} whose rows differ (${quoteList(clashes)}).`;
  throw badData({ file }, problem, "Keep one row of each, or give each question its own id.");
}

function pool(folds: { name: string; file: string; rows: PredictionRow[] }[]): LoadedRun["rows"] {
  if (folds.length === 1) return new Map(folds[0]!.rows.map((row) => [keyOf(row), row]));
  const foldOf = new Map<string, string>();
  for (const { name, file, rows } of folds) {
    for (const { operation } of rows) {
      if (operation === undefined) continue;
      if ((foldOf.get(operation) ?? name) !== name) {
        const problem = `Operation ${quoteList([operation])} is also in the fold ${foldOf.get(operation)!}.`;
        throw badData({ file }, problem, "Folds must test different operations. Give these files as separate runs.");
      }
      foldOf.set(operation, name);
    }
  }
  const rows = folds.flatMap(({ name, rows }) => rows.map((row) => ({ ...row, fold: name })));
  const pooled = new Map(rows.map((row) => [keyOf(row), row]));
  if (pooled.size === rows.length) return pooled;
  // Each fold numbers its rows afresh. Runs name their folds differently, so the operation tells them apart.
  if (rows.some(({ operation }) => operation === undefined)) {
    throw invalidArgument("The folds repeat each other's ids. Give each row its own id, or an operation.");
  }
  return new Map(rows.map((row) => ({ ...row, id: `${row.operation!}/${row.id}` })).map((row) => [keyOf(row), row]));
}

/** Earlier releases, and other programs, may have saved a model's reasoning along with its answer. */
function dropReasoning(name: string, rows: Iterable<PredictionRow>, warnings: Set<string>): void {
  let count = 0;
  for (const row of rows) {
    if ("scores" in row) continue;
    const { prediction, controls } = row;
    row.prediction &&= withoutReasoning(row.prediction);
    row.controls &&= mapValues(controls as Record<string, string>, withoutReasoning);
    if (row.prediction !== prediction) count++;
  }
  if (count > 0)
    warnings.add(`${name} has the model's reasoning in ${plural(count, "row")}. Only the answer is scored.`);
}

async function loadRun(source: NamedSource, options: WithdrawalOptions, warnings: Set<string>): Promise<LoadedRun> {
  const { name } = source;
  const files = "files" in source ? [...source.files] : [];
  const parts: (Predictions & { file: string; record?: RunRecord })[] = [];
  if ("rows" in source) parts.push({ file: name, ...(await checkPredictions(name, source.rows)) });
  for (const file of files) {
    const [part, record] = [await readWithWarnings(file, warnings), await readRunRecord(file)];
    parts.push({ file, record, ...part });
    if (!record || part.rows.length === record.data.count) continue;
    warnings.add(
      `${file} has ${plural(part.rows.length, "row")}, but its run answered ${plural(record.data.count, "question")}. ` +
        "Give the question set with --questions, so that the missing ones count.",
    );
  }
  if (!parts[0]) throw invalidArgument(`The run ${name} has no files.`);
  checkOneKind(parts.map(({ file, kind }) => ({ name: file, kind })));
  const [names, repeated] = [shortNames(parts.map(({ file }) => file)), new Set<string>()];
  const folds = parts.map((part, i) => ({
    ...part,
    name: names[i]!,
    rows: withoutRepeats(part.file, part.rows, repeated),
  }));
  for (const { file, record, rows } of folds) {
    const fold = { name, rows, predicted: record && file };
    for (const row of await findWithdrawn(fold, options, warnings)) Object.assign(row, { withdrawn: true });
  }
  const rows = pool(folds);
  dropReasoning(name, rows.values(), warnings);
  const records = parts.flatMap(({ record }) => record ?? []);
  return { name, files, records, kind: parts[0].kind, rows, ids: { missing: [], extra: [], repeated: [...repeated] } };
}

function checkOneKind(parts: readonly { name: string; kind: string }[]): void {
  const odd = parts.find(({ kind }) => kind !== parts[0]!.kind);
  if (!odd) return;
  throw invalidArgument(`${parts[0]!.name} holds ${parts[0]!.kind}, and ${odd.name} ${odd.kind}. Score them apart.`);
}

export function nameSources(given: RunSource | readonly RunSource[]): NamedSource[] {
  const sources = [given]
    .flat()
    .map((source) => (typeof source === "string" ? { name: undefined, files: [source] } : source));
  if (sources.length === 0) throw invalidArgument("There are no predictions to score.");
  const defaults = shortNames(sources.map((source) => ("files" in source ? (source.files[0] ?? "") : source.name)));
  const names = sources.map(({ name }, i) => name ?? defaults[i]!);
  const twice = names.filter((name, i) => names.indexOf(name) !== i);
  if (twice.length > 0)
    throw invalidArgument(`Two runs are called ${quoteList(twice)}. Give each once, under its own name.`);
  return sources.map((source, i) => ({ ...source, name: names[i]! }));
}

export async function loadRuns(
  sources: readonly NamedSource[],
  options: WithdrawalOptions,
  warnings: Set<string>,
): Promise<LoadedRun[]> {
  const runs: LoadedRun[] = [];
  for (const source of sources) runs.push(await loadRun(source, options, warnings));
  checkOneKind(runs);
  return runs;
}

/** Every run's rows together, for when no question set says what is expected. `truthOf` must agree between runs. */
export function unionOf<Row extends PredictionRow>(
  runs: readonly LoadedRun<Row>[],
  truthOf: (row: Row) => unknown,
): Map<string, LoadedRow<Row>> {
  const expected = new Map<string, LoadedRow<Row>>();
  for (const { name, rows } of runs) {
    for (const [key, row] of rows) {
      const earlier = expected.get(key);
      if (!earlier) expected.set(key, row);
      else if (!isDeepStrictEqual(truthOf(earlier), truthOf(row))) {
        const problem = `The right answer to ${quoteList([row.id])} differs between ${name} and an earlier run.`;
        throw invalidArgument(`${problem} Compare runs on the same test set.`);
      }
    }
  }
  return expected;
}

/** Fills in the run's `ids`, and warns of each kind. */
export function reconcile(run: LoadedRun, expected: ReadonlyMap<string, { id: string }>, warnings: Set<string>): void {
  const { name, rows, ids } = run;
  ids.missing = [...expected].filter(([key]) => !rows.has(key)).map(([, { id }]) => id);
  ids.extra = [...rows].filter(([key]) => !expected.has(key)).map(([, { id }]) => id);
  if (ids.missing.length === expected.size) {
    const [own, wanted] = [quoteList(ids.extra, 3), quoteList(ids.missing, 3)];
    throw invalidArgument(`None of the ids of ${name} (${own}) is in the question set (${wanted}). Check both files.`);
  }
  const effects = {
    missing: "scored as wrong",
    extra: "not in the question set and not scored",
    repeated: "scored once",
  };
  for (const kind of ["missing", "extra", "repeated"] as const) {
    if (ids[kind].length === 0) continue;
    warnings.add(`${name} has ${plural(ids[kind].length, `${kind} id`)}, ${effects[kind]}: ${quoteList(ids[kind])}.`);
  }
}

export const summaryOf = ({ name, files, records, ids }: RunSummary): RunSummary => ({ name, files, records, ids });
