import { basename } from "node:path";
import { badData, distinct, formatElapsed } from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";
import type { LoaderContext } from "../../loaders/loader.js";
import { Tally } from "../../loaders/tally.js";
import type { Row } from "../../tables/row.js";
import { toMicrosecond } from "../wall-time.js";
import type { Columns } from "./columns.js";
import { readElapsed } from "./elapsed.js";
import type { Mapping } from "./mapping.js";
import { RecordingClock } from "./recording-clock.js";
import type { IndexedRecording, RecordingIndex } from "../recording-index.js";

/** Seconds by which a time may miss its recording: a player rounds its counter, and a theatre's log its minutes. */
export const SLACK = { elapsed: 2, clock: 60 };

/** Reads the spans of a table that has a column of starts, in seconds on their recording's clock. A point has no length. */
export class SpanReader {
  /** The errors that it threw for times after their recording's end. */
  readonly overruns = new WeakSet<Error>();
  readonly #trimmed = new Tally();

  constructor(
    private readonly mapping: Mapping,
    private readonly columns: Columns,
    private readonly recordings: RecordingIndex,
    private readonly context: LoaderContext,
  ) {}

  async read(recording: IndexedRecording, rows: readonly Row[]): Promise<Span[]> {
    const { from, to, file, endFile, event } = this.columns;
    const clock = await RecordingClock.of(recording, this.mapping.timezone, this.context);
    const starts = rows.map((row) => this.#time(clock, row, from!, [file]));
    const rising = this.mapping.untilNext ? distinct(starts).sort((a, b) => a - b) : [];
    const next = new Map(rising.map((start, i) => [start, rising[i + 1] ?? clock.duration]));
    const isInside = (time: number): boolean => time > 0 && !(time >= clock.duration);
    return rows.map((row, i) => {
      const isStated = to !== undefined && (!this.mapping.untilNext || row.optional(to) !== undefined);
      const isPoint = !this.mapping.untilNext && !(to && row.optional(to)) && event && row.optional(event);
      if (isPoint || (!to && !this.mapping.untilNext)) return { from: starts[i]!, to: starts[i]! };
      const end = isStated ? this.#time(clock, row, to, [endFile, file]) : next.get(starts[i]!)!;
      if (Number.isNaN(end)) {
        throw badData(
          row.origin,
          `It lasts to the end of ${recording.name}, whose length is not known.`,
          "Give its end.",
        );
      }
      // Two times outside the recording may also have been moved to one.
      if (end > starts[i]! || (end === starts[i] && isStated && (isInside(end) || row.text(from!) === row.text(to))))
        return { from: starts[i]!, to: end };
      const problem = `The span runs from ${formatElapsed(starts[i]!)} to ${formatElapsed(end)} of ${recording.name}.`;
      throw badData(row.origin, problem, "Make it end after it starts, within the recording.");
    });
  }

  report(): void {
    const { count, first } = this.#trimmed;
    if (count > 0)
      this.context.warn(
        `${count} of the times lie just outside their recording and were moved to its edge, as on ${first}.`,
      );
  }

  #time(clock: RecordingClock, row: Row, column: string, fileColumns: (string | undefined)[]): number {
    const { recording } = clock;
    if (this.mapping.times === "clock") {
      const seconds = clock.readClock(row, column);
      if (seconds >= -SLACK.clock && seconds <= clock.duration + SLACK.clock)
        return this.#clamp(row, seconds, clock.duration);
      throw row.error(
        column,
        `is outside ${recording.name}, which ran from ${clock.wallClockRange}`,
        "Correct it, or the start in operations.csv.",
      );
    }
    const fileColumn = fileColumns.find((name) => name !== undefined && row.optional(name) !== undefined);
    const fileIndex = fileColumn
      ? this.recordings.fileIndexIn(recording, row, fileColumn)
      : this.columns.recording === undefined
        ? undefined
        : this.recordings.find(row.text(this.columns.recording)).fileIndex;
    const { offset, duration } =
      fileIndex === undefined ? { offset: 0, duration: clock.duration } : clock.files[fileIndex]!;
    const name = fileIndex === undefined ? recording.name : basename(recording.files[fileIndex]!.path);
    const seconds = readElapsed(row, column, this.mapping);
    if (Number.isNaN(offset)) {
      throw row.error(column, `counts from ${name}, and a file before that cannot be measured`, "Put that file back.");
    }
    if (!(seconds > duration + SLACK.elapsed)) return toMicrosecond(offset + this.#clamp(row, seconds, duration));
    const goesOn = fileIndex !== undefined && fileIndex < recording.files.length - 1;
    const problem = `is after the end of ${name}, which lasts ${formatElapsed(duration)}`;
    const error = row.error(column, problem, remedyFor(row.text(column), goesOn));
    this.overruns.add(error);
    throw error;
  }

  #clamp(row: Row, seconds: number, duration: number): number {
    const inside = Math.max(0, seconds > duration ? duration : seconds);
    if (toMicrosecond(inside) !== toMicrosecond(seconds)) this.#trimmed.add(`line ${row.origin.line}`);
    return toMicrosecond(inside);
  }
}

function remedyFor(text: string, goesOn: boolean): string {
  if (/:\d\d:00$/.test(text)) {
    return 'If a spreadsheet made it of minutes and seconds, set "times" to "mm:ss:00" in a mapping. For times of day, set "clock".';
  }
  if (goesOn)
    return 'Name the operation in place of the file, or give the file that it counts from in a column "end file".';
  return 'Correct it, or say what it counts with "times" in a mapping.';
}
