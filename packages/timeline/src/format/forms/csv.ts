// A row for each segment, which a person can correct, or a row for each step, with its probabilities.
import { isDeepStrictEqual } from "node:util";
import { badData, distinct, groupBy, idKey, parseJson, type Origin } from "@surgkit/base/internal";
import { writeEditableCsv, type CsvCell } from "@surgkit/report/internal";
import type { Span } from "@surgkit/video";
import { tryParseTime } from "@surgkit/video/internal";
import { spellingOf } from "../assemble.js";
import { detailsOf, parseDraft, type Draft } from "../schema.js";
import { segmentsOf } from "../segments.js";
import { byStart, outside, unite, within } from "../spans.js";
import type { Segment, SegmentSource, Timeline, TimelineStep, TrueSpan } from "../timeline.js";
import { truthIn, truthOf } from "../truth.js";
import { findSeparator, parseSheet, type Sheet, type SheetRow } from "./sheet.js";

const SCORE = "score:";
/** A spreadsheet cuts a cell at 32,767 characters, so longer details go on in the next rows. */
const DETAILS_A_CELL = 30_000;
const SOURCE_NAMES = new Map<string, SegmentSource>([
  ["predicted", "predicted"],
  ["confirmed", "confirmed"],
  ["labelled", "labelled"],
  ["labeled", "labelled"],
]);

/** `typed` is what a person added to the column `truth`. The first CSV form cannot tell that from what was written. */
type CsvDraft = Draft & { typed?: TrueSpan[] };

/** Adds `seen` to every row, so that it outlasts any that is deleted, and the `details` to the first. */
function withDetails(timeline: Timeline, rows: CsvCell[][], blank: CsvCell[], details: object): CsvCell[][] {
  // Spreadsheets and readers tidy white space and accents, so the JSON has no such character to lose.
  const escape = (mark: string): string => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const json = JSON.stringify(details).replace(/[^!-~]/g, escape);
  const parts = json.match(new RegExp(`.{1,${DETAILS_A_CELL}}`, "g"))!.map((part, i) => (i > 0 ? `&${part}` : part));
  return Array.from({ length: Math.max(rows.length, parts.length) }, (_, i) => [
    timeline.operation,
    timeline.task,
    ...(rows[i] ?? blank),
    timeline.seen ? "yes" : "",
    parts[i],
  ]);
}

/** A row with no label is time that the model did not know, if it is predicted, and otherwise time that a person watched. */
export function writeSegmentsCsv(path: string, timelines: readonly Timeline[]): Promise<void> {
  const rows = timelines.flatMap((timeline) => {
    const { segments, unknown = [], watched = [] } = timeline;
    const own = [
      ...segments.map((segment) => ({ ...segment, confidence: Number(segment.confidence.toFixed(4)) })),
      ...unknown.map((span) => ({ span, label: "", source: "predicted", confidence: "" })),
      ...watched.map((span) => ({ span, label: "", source: "confirmed", confidence: "" })),
    ];
    const cells = own
      .sort(byStart)
      .map(({ span, label, source, confidence }) => [
        span.from,
        span.to < Infinity ? span.to : "",
        label,
        source,
        confidence,
      ]);
    const details = { ...detailsOf(timeline), watched: timeline.watched && [] };
    return withDetails(timeline, cells, ["", "", "", "predicted", ""], details);
  });
  return writeEditableCsv(
    path,
    ["operation", "task", "from", "to", "label", "source", "confidence", "seen", "details"],
    rows,
  );
}

export function writeStepsCsv(path: string, timeline: Timeline): Promise<void> {
  const { steps, classes, segments, multiLabel, smoothing } = timeline;
  const spans = steps.map(({ span }) => span);
  const mostOf = (field: "label" | "source", several: boolean): string[][] =>
    truthIn(
      spans,
      segments.map((one) => ({ span: one.span, labels: [one[field]] })),
      several,
    ).map((own) => own?.labels ?? []);
  const [said, sources] = [mostOf("label", multiLabel), mostOf("source", true)];
  const labelled = steps.some(({ labels }) => labels);
  const rows = steps.map(({ span, scores, labels }, i) => {
    const predicted = classes.filter((name) => said[i]!.includes(name));
    return [
      ...[span.from, span.to, predicted.join("|")],
      predicted.length > 0 ? Math.min(...predicted.map((name) => scores[name] ?? 1)) : "",
      smoothing?.lookedAhead ?? false,
      ...(labelled ? [labels?.join("|")] : []),
      ...classes.map((name) => scores[name]),
      sources[i]!.length === 1 ? sources[i]![0] : "predicted",
    ];
  });
  const own = ["from", "to", "predicted", "confidence", "lookedAhead", ...(labelled ? ["truth"] : [])];
  own.push(...classes.map((name) => SCORE + name), "source");
  // A blank under `truth` cannot say whether nothing holds or nobody looked, nor a class whether a person typed it.
  const known = labelled ? unite(steps.flatMap(({ span, labels }) => (labels ? span : []))) : undefined;
  const details = { ...detailsOf(timeline), covered: undefined, known };
  const blank = own.map((name) => (name === "source" ? "predicted" : ""));
  return writeEditableCsv(
    path,
    ["operation", "task", ...own, "seen", "details"],
    withDetails(timeline, rows, blank, details),
  );
}

const wrongCell = (row: SheetRow, column: string, problem: string, remedy: string): Error =>
  badData(row.origin, `${JSON.stringify(row.cell(column).slice(0, 60))} in column "${column}" ${problem}.`, remedy);

function numberIn(row: SheetRow, column: string | number, name = String(column)): number {
  const text = row.cell(column).replace(",", ".");
  const value = /^[\d.]+\s*%$/.test(text) ? parseFloat(text) / 100 : text ? Number(text) : NaN;
  if (Number.isFinite(value)) return value;
  throw wrongCell(row, name, "is not a number", "Write the number alone.");
}

function spanIn(row: SheetRow, { separator, hasDecimalCommas }: Sheet, mayBeOpen = false): Span {
  const [from, to] = ["from", "to"].map((column) => {
    // Thousands may be marked by a space, or by whichever of a point and a comma comes first.
    const text = row
      .cell(column)
      .normalize("NFKC")
      .replace(/(?<=\d)(?:[ '’](?=\d{3})|\.(?=\d{3},)|,(?=\d{3}\.))/g, "");
    if (!text && column === "to" && mayBeOpen) return Infinity;
    const mark = /^[1-9]\d{0,2}([.,])\d{3}$/.exec(text)?.[1];
    if (mark === "," ? separator === "," : mark && hasDecimalCommas)
      throw wrongCell(
        row,
        column,
        "could have three decimals, or mark thousands",
        "Write it with another number of decimals, or none.",
      );
    // A spreadsheet takes a typed 25:30 for hours and minutes, and saves it as 25:30:00.
    if (/^\d+:\d\d$|^(2[4-9]|[3-9]\d|\d{3,}):\d\d:00$/.test(text))
      throw wrongCell(row, column, "could start with hours or with minutes", "Write seconds, or all of 0:01:30.");
    const seconds = text.includes(":") ? tryParseTime(text.replace(",", ".")) : Number(text.replace(",", ".") || NaN);
    if (seconds !== undefined && seconds >= 0 && seconds < Infinity) return seconds;
    throw wrongCell(row, column, "is not a time", "Write seconds, such as 90.5, or a time such as 0:01:30.");
  }) as [number, number];
  if (to > from) return { from, to };
  throw badData(row.origin, `The span from ${from} s to ${to} s does not end after it starts.`, "Correct its times.");
}

function sourceIn(row: SheetRow): SegmentSource {
  const source = SOURCE_NAMES.get(row.cell("source").toLowerCase());
  if (source) return source;
  throw wrongCell(row, "source", "does not say whose the segment is", "Write predicted, confirmed or labelled.");
}

const isPlaceholder = (row: SheetRow): boolean => ["from", "to", "label", "predicted"].every((name) => !row.cell(name));

function fromSegments(rows: readonly SheetRow[], sheet: Sheet, draft: Draft): Draft {
  const [segments, unknown, watched]: [Segment[], Span[], Span[]] = [[], [], []];
  for (const row of rows) {
    const [label, source] = [row.cell("label"), sourceIn(row)];
    const confidence = row.cell("confidence") ? numberIn(row, "confidence") : 1;
    const span = spanIn(row, sheet, !label && source !== "predicted");
    // Filling "confirmed" down the whole column says nothing of time in which the model offered nothing.
    const wasUnknown =
      !label && draft.unknown?.some(({ from, to }) => Math.abs(from - span.from) + Math.abs(to - span.to) < 0.01);
    if (label) segments.push({ span, label, confidence, source });
    else (source === "predicted" || wasUnknown ? unknown : watched).push(span);
  }
  const isWatched = watched.length > 0 || draft.watched !== undefined;
  return { ...draft, segments, ...((draft.unknown ?? unknown[0]) && { unknown }), ...(isWatched && { watched }) };
}

function fromSteps(rows: readonly SheetRow[], sheet: Sheet, draft: Draft, known: Span[] | undefined): CsvDraft {
  const scored = sheet.columns.flatMap((name, column) =>
    name.toLowerCase().startsWith(SCORE) && rows[0]?.cell(column) ? { name: name.slice(SCORE.length), column } : [],
  );
  const classes = draft.classes?.length === scored.length ? draft.classes : scored.map(({ name }) => name);
  const listIn = (row: SheetRow, column: string): string[] =>
    classes.includes(row.cell(column)) ? [row.cell(column)] : row.cell(column).split("|").filter(Boolean);
  const own = rows.map((row) => ({ row, span: spanIn(row, sheet) })).sort(byStart);
  const isKnown = truthIn(
    own.map(({ span }) => span),
    (draft.multiLabel ? (known ?? []) : []).map((span) => ({ span, labels: [] })),
    true,
  );
  const steps = own.map(({ row, span }, i): TimelineStep => ({
    span,
    scores: Object.fromEntries(scored.map(({ name, column }, k) => [classes[k]!, numberIn(row, column, SCORE + name)])),
    ...((row.cell("truth") || isKnown[i]) && { labels: listIn(row, "truth") }),
  }));
  const said = own.map(({ row }) => listIn(row, "predicted"));
  const sources = own.map(({ row }, i) => {
    const { labels = said[i]! } = steps[i]!;
    // Filling "confirmed" down the whole column does not confirm what `truth` corrects.
    return sheet.has("source") && isDeepStrictEqual(labels.toSorted(), said[i]!.toSorted())
      ? sourceIn(row)
      : "predicted";
  });
  const segments = distinct(sources).flatMap((source) =>
    segmentsOf(steps, (_, i) => (sources[i] === source ? said[i]! : []), source),
  );
  const { multiLabel = said.some(({ length }) => length !== 1) } = draft;
  const lookedAhead = rows.some((row) => /^(true|wahr|vrai|vero|verdadero|1)$/i.test(row.cell("lookedAhead")));
  const checked = own.flatMap(({ span }, i) => (sources[i] === "predicted" ? [] : span));
  return {
    smoothing: { seconds: 0, lookedAhead },
    ...draft,
    ...{ classes, multiLabel, steps, segments },
    typed: known && within(truthOf(steps), outside(known)),
    ...(multiLabel && checked.length > 0 && { watched: unite([...(draft.watched ?? []), ...checked]) }),
  };
}

function detailsIn(rows: readonly SheetRow[]): { details: unknown; origin: Origin } | undefined {
  const first = rows.find((row) => row.cell("details").startsWith("{"));
  if (!first) return undefined;
  const rest = rows.map((row) => row.cell("details")).filter((text) => text.startsWith("&"));
  const text = first.cell("details") + rest.map((part) => part.slice(1)).join("");
  return { details: parseJson(text, first.origin), origin: first.origin };
}

function isHeader(has: (column: string) => boolean): boolean {
  const isOurs = (has("label") && has("source")) || (has("predicted") && has("lookedAhead"));
  return isOurs && ["operation", "task", "from", "to"].every(has) && !has("question") && !has("prediction");
}

/** Whether a table that starts with `head` is a timeline's. */
export const isTimelineCsv = (head: string): boolean => findSeparator(head, isHeader) !== undefined;

export function parseCsv(text: string, file: string): CsvDraft[] | undefined {
  const sheet = parseSheet(text, file, isHeader);
  if (!sheet) return undefined;
  const nameless = sheet.rows.find((row) => !row.cell("operation") || !row.cell("task"));
  if (nameless)
    throw badData(nameless.origin, "The row has no operation or no task.", "Fill both in, or delete the row.");
  const groups = groupBy(sheet.rows, (row) => `${idKey(row.cell("operation"))}\0${spellingOf(row.cell("task"))}`);
  return [...groups.values()].map((all) => {
    const [found, names] = [detailsIn(all), { operation: all[0]!.cell("operation"), task: all[0]!.cell("task") }];
    const draft: Draft = found ? parseDraft(found.details, found.origin) : { ...names };
    // The details keep a name whole, where a spreadsheet writes 007 as 7. But a person may also have changed it.
    if (idKey(draft.operation) !== idKey(names.operation)) draft.operation = names.operation;
    if (spellingOf(draft.task).replace(/^0+/, "") !== spellingOf(names.task).replace(/^0+/, ""))
      draft.task = names.task;
    if (all.some((row) => /^(yes|true|1)$/i.test(row.cell("seen")))) draft.seen = true;
    const rows = all.filter((row) => !isPlaceholder(row));
    const known = found && ((found.details as { known?: Span[] }).known ?? []);
    return sheet.has("label") ? fromSegments(rows, sheet, draft) : fromSteps(rows, sheet, draft, known);
  });
}
