import { basename, dirname } from "node:path";
import { append, badData, byCodeUnit, getOrInsert, groupBy, idKey } from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";
import { byConsensus, type AnnotatedRecord } from "../../loaders/consensus.js";
import type { LoadedRecord, Loader, LoaderContext } from "../../loaders/loader.js";
import { withoutSite } from "../../loaders/operations.js";
import { Tally } from "../../loaders/tally.js";
import type { Finding } from "../../records/codebook.js";
import type { Footage } from "../../records/record.js";
import { multiLabelByName } from "../../spans/tasks.js";
import type { Row } from "../../tables/row.js";
import type { Table } from "../../tables/table.js";
import { OWN_DATA } from "../archive.js";
import { readCodebook } from "../codebook-file.js";
import { People } from "../people.js";
import { plainId, valueKey } from "../values.js";
import { bySheet, holdsLabels, openMapped, type Columns } from "./columns.js";
import { noteDetails } from "./details.js";
import { LabelReader, type ClassSpellings } from "./labels.js";
import { readMapping, type MappedTables, type Mapping } from "./mapping.js";
import { Overlaps } from "./overlaps.js";
import { mentionIn, RecordingIndex, type IndexedRecording } from "../recording-index.js";
import { Points } from "./points.js";
import { SpanReader } from "./spans.js";
import { checkWhole } from "./whole.js";

/** A recording's rows, which a table may scatter. */
interface RecordingRows {
  recording: IndexedRecording;
  operation: string;
  /** The operation as a column of its own gives it. */
  stated?: string;
  rows: Row[];
}

/** What the tables of one source have in common. */
interface Shared {
  findings: readonly Finding[];
  recordings: RecordingIndex;
  phases: PhaseSpans | undefined;
  people: People;
  spellings: ClassSpellings;
  operations: { operation: string }[];
  blank: Tally;
}

const MAX_ROWS = 2e6;

async function groupByRecording(
  table: Table,
  columns: Columns,
  recordings: RecordingIndex,
  signal?: AbortSignal,
): Promise<RecordingRows[]> {
  const cases = new Map<IndexedRecording, RecordingRows>();
  const spellings = new Map<string, string>();
  const rows: Row[] = [];
  for await (const row of table.rows) {
    signal?.throwIfAborted();
    if (rows.push(row) > MAX_ROWS)
      throw badData(row.origin, "The table has over 2 million rows.", "Divide it by operation.");
  }
  const { recording: column } = columns;
  const only = column === undefined ? recordings.namedAfter(table.file) : undefined;
  if (column !== undefined) recordings.learn(rows.map((row) => mentionIn(row, column)));
  for (const row of rows) {
    const recording = only ?? recordings.find(row.text(column!)).recording;
    const own = getOrInsert(cases, recording, () => ({
      recording,
      operation: recordings.operationOf(recording),
      rows: [],
    }));
    own.rows.push(row);
    const stated =
      columns.operation === columns.recording ? undefined : columns.operation && row.optional(columns.operation);
    if (!stated || stated === own.stated) continue;
    const operation = getOrInsert(spellings, plainId(stated), () => stated);
    if (own.stated && idKey(operation) === idKey(own.operation)) continue;
    if (own.stated) {
      throw row.error(
        columns.operation!,
        `is a second operation in ${recording.name}`,
        "Keep one, or divide the recording.",
      );
    }
    Object.assign(own, { stated, operation });
  }
  return [...cases.values()].sort((a, b) => byCodeUnit(a.recording.footage.path, b.recording.footage.path));
}

/** The spans in another table, by `phaseKey`. */
type PhaseSpans = Map<string, Span[]>;

const phaseKey = ({ path }: Footage, phase: string): string => `${path}\0${valueKey(phase)}`;

async function readPhases(path: string, context: LoaderContext): Promise<PhaseSpans> {
  const mapping = await readMapping(path);
  if (mapping.phasesFrom)
    throw badData({ file: path }, "Its phases come from yet another table.", "Name the one with the times.");
  const spans: PhaseSpans = new Map();
  const quiet = {
    ...context,
    aside: undefined,
    onCase: undefined,
    declare: () => undefined,
    useCodebook: () => undefined,
  };
  for await (const { footage, labels, span } of readMapped(mapping, quiet, false)) {
    if (span) for (const phase of labels.phase ?? []) append(spans, phaseKey(footage, phase), span);
  }
  return spans;
}

function spansOfPhase(phases: PhaseSpans, { name, footage }: IndexedRecording, row: Row, column: string): Span[] {
  const spans = phases.get(phaseKey(footage, row.text(column)));
  if (spans) return spans;
  throw row.error(column, `has no times for ${name} in the table of phases`, "Add them there, or correct it.");
}

/** The spans of a recording's rows. It becomes an absent one where the rows show that it is not theirs. */
async function timesOf(own: RecordingRows, reader: SpanReader, recordings: RecordingIndex): Promise<Span[]> {
  try {
    return await reader.read(own.recording, own.rows);
  } catch (error) {
    const absent = error instanceof Error && reader.overruns.has(error) && recordings.giveUp(own.recording);
    if (!absent) throw error;
    if (own.stated === undefined) own.operation = absent.name;
    own.recording = absent;
    return reader.read(absent, own.rows);
  }
}

/** One table's records, by recording. */
async function* readTable(
  mapping: MappedTables,
  context: LoaderContext,
  { findings, recordings, people, phases, blank, spellings, operations }: Shared,
): AsyncGenerator<LoadedRecord, void> {
  const { site } = mapping;
  const { table, columns } = await openMapped(mapping, findings, context);
  const cases = await groupByRecording(table, columns, recordings, context.signal);

  for (const { operation, recording, rows } of cases)
    for (const row of rows) people.note(operation, row, columns, recording.imported);
  const describe = (): void => noteDetails(cases, { table, columns, site, people }, context);
  if (!holdsLabels(columns)) {
    describe();
    return;
  }
  const labelReader = new LabelReader(columns, findings, context, spellings);
  const spanReader = columns.from ? new SpanReader(mapping, columns, recordings, context) : undefined;
  const overlaps = new Overlaps(findings);
  const annotated: AnnotatedRecord[][] = [];
  const points = new Points(columns, () => cases.flatMap(({ rows }) => rows));
  for (const own of cases) {
    const noted = own.operation;
    const timed = spanReader && (await timesOf(own, spanReader, recordings));
    const { recording, operation, rows } = own;
    if (operation !== noted) for (const row of rows) people.note(operation, row, columns);
    if (!timed && !phases) checkWhole(rows, columns, mapping, recordings);
    operations.push({ operation });
    const [id, { footage }] = [`${site}/${operation}`, recording];
    const records = rows.flatMap((row, i): LoadedRecord[] => {
      const { origin } = row;
      const [said, caption] = [labelReader.read(row), columns.caption && row.optional(columns.caption)];
      if (!caption && !said.watched && !said.predicted && Object.keys(said.labels).length === 0)
        blank.add(`line ${origin.line}${mapping.tables ? ` of ${basename(origin.file)}` : ""}`);
      const { patient, surgeon } = people.of(site, operation, row, columns);
      // Spreading takes several times as long, and there may be millions.
      const record = Object.assign({ operation: id, patient, surgeon, footage, caption, origin }, said);
      if (phases) return spansOfPhase(phases, recording, row, columns.phase!).map((span) => ({ ...record, span }));
      return [timed ? Object.assign(record, points.read(row, timed[i]!, said.labels)) : record];
    });
    if (mapping.watched === "rows" || columns.predicted) records.forEach(watchOwnSpan);
    const unchecked = doubtPredicted(records);
    if (columns.annotator === undefined) yield* [...overlaps.withoutRepeats(records), ...unchecked];
    else annotated.push([...byAnnotator(records, rows, columns.annotator, overlaps), ...unchecked]);
  }
  yield* byConsensus(annotated, context, new Map(findings.map(({ name, multiple }) => [name, Boolean(multiple)])));

  describe();
  spanReader?.report();
  labelReader.report();
  points.report(context);
  overlaps.report(context);
}

/** Two tables may be of one recording, whose records must come together, and only one may name its patient. */
async function readTables(mappings: Mapping[], context: LoaderContext, shared: Shared): Promise<LoadedRecord[]> {
  const records: LoadedRecord[] = [];
  for (const mapping of mappings) for await (const record of readTable(mapping, context, shared)) records.push(record);
  return [...groupBy(records, ({ footage }) => footage.path).values()].flatMap((own) => {
    const { operation } = own[0]!;
    const { patient, surgeon } = shared.people.of(mappings[0]!.site, withoutSite(operation));
    return own.map((record) => ({ ...record, operation, patient, surgeon: record.surgeon ?? surgeon }));
  });
}

async function* readMapped(
  mapping: MappedTables,
  context: LoaderContext,
  isMain: boolean,
): AsyncGenerator<LoadedRecord, void> {
  const codebook = mapping.codebook
    ? await readCodebook(mapping.codebook, { sheet: mapping.codebookSheet, onWarning: (text) => context.warn(text) })
    : undefined;
  if (codebook) context.useCodebook(codebook);
  const isStated = mapping.recordings !== dirname(mapping.table);
  const { signal, importing: among } = context;
  const shared: Shared = {
    findings: codebook?.findings ?? [],
    recordings: await RecordingIndex.open(mapping.recordings, { fps: mapping.fps, signal, isStated, among }),
    phases: mapping.phasesFrom ? await readPhases(mapping.phasesFrom, context) : undefined,
    people: new People(),
    spellings: new Map(),
    operations: [],
    blank: new Tally(),
  };
  const tables: Mapping[] = [];
  for (const table of mapping.tables ?? [mapping.table])
    tables.push(...(context.onCase ? await bySheet({ ...mapping, table }) : [{ ...mapping, table }]));
  const isSeveral = mapping.tables ?? tables.length > 1;
  yield* isSeveral ? await readTables(tables, context, shared) : readTable(mapping, context, shared);

  if (!isMain) return;
  const { blank, people, operations, recordings } = shared;
  if (blank.count > 0)
    context.warn(`${blank.count} of the rows have no label and no caption, as ${blank.first} has not.`);
  // Whoever takes cases may find the patients in another table.
  if (!context.onCase) people.report(operations, context);
  for (const text of recordings.warnings("row")) context.warn(text);
}

/** Each row has one record. Two annotators who write the same do not repeat each other. */
function byAnnotator(records: LoadedRecord[], rows: Row[], column: string, overlaps: Overlaps): AnnotatedRecord[] {
  const named = records.map((record, i) => ({ record, annotator: rows[i]!.optional(column) }));
  return [...groupBy(named, ({ annotator }) => annotator)].flatMap(([annotator, own]) =>
    [...overlaps.withoutRepeats(own.map(({ record }) => record))].map((record) => ({ ...record, annotator })),
  );
}

/**
 * While a recording's predictions of a task are not all checked, the absence of a row proves nothing, and nor does a
 * confirmed row prove that it is alone where a predicted one overlaps it. Returns the records that say so.
 */
function doubtPredicted(records: readonly LoadedRecord[]): LoadedRecord[] {
  if (!records.some(({ predicted }) => predicted)) return [];
  const tasksOf = ({ labels }: LoadedRecord): string[] =>
    Object.keys(labels).filter((task) => multiLabelByName(task) !== false);
  const open = new Set(records.flatMap((record) => (record.predicted ? tasksOf(record) : [])));
  const checked = records.filter((record) => !record.predicted && tasksOf(record).some((task) => open.has(task)));
  for (const record of checked)
    for (const task of tasksOf(record)) if (open.has(task)) record.watched = { ...record.watched, [task]: true };
  if (checked.length === 0) return [];
  return records.flatMap(({ predicted, labels, operation, patient, surgeon, footage, span, origin }) => {
    const watched = Object.fromEntries(Object.keys(labels).map((task) => [task, false]));
    return predicted ? { operation, patient, surgeon, footage, span, labels: {}, watched, origin } : [];
  });
}

function watchOwnSpan(record: LoadedRecord): void {
  for (const task in record.labels) record.watched = { ...record.watched, [task]: true };
}

export const tableLoader: Loader = {
  name: "table",
  licence: OWN_DATA,
  async *read(path, context) {
    yield* readMapped(await readMapping(path), context, true);
  },
};
