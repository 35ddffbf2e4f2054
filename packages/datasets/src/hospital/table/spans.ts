import { basename } from "node:path";
import { badData, formatElapsed } from "@surgkit/base/internal";
import type { Span } from "@surgkit/video";
import type { LoaderContext } from "../../loaders/loader.js";
import { Tally } from "../../loaders/tally.js";
import type { Row } from "../../tables/row.js";
import type { Columns } from "./columns.js";
import { readElapsed } from "./elapsed.js";
import type { Library, Shelved } from "./library.js";
import type { Mapping } from "./mapping.js";
import { Ruler } from "./ruler.js";

/** Seconds by which a time may miss its recording: a player rounds its counter, and a theatre's log its minutes. */
const SLACK = { elapsed: 2, clock: 60 };

const round = (seconds: number): number => Math.round(seconds * 1e6) / 1e6;

/** Reads the spans of rows, in seconds on their recording's clock. */
export class SpanReader {
  readonly #trimmed = new Tally();

  constructor(
    private readonly mapping: Mapping,
    private readonly columns: Columns & { from: string },
    private readonly library: Library,
    private readonly context: LoaderContext,
  ) {}

  async read(recording: Shelved, rows: readonly Row[]): Promise<Span[]> {
    const { from, to, file, endFile } = this.columns;
    const ruler = await Ruler.of(recording, this.mapping.timezone, this.context);
    const starts = rows.map((row) => this.#time(recording, ruler, row, from, [file]));
    const rising = this.mapping.untilNext ? [...new Set(starts)].sort((a, b) => a - b) : [];
    const next = new Map(rising.map((start, i) => [start, rising[i + 1] ?? ruler.duration]));
    return rows.map((row, i) => {
      const isStated = to !== undefined && (!this.mapping.untilNext || row.optional(to) !== undefined);
      const end = isStated ? this.#time(recording, ruler, row, to, [endFile, file]) : next.get(starts[i]!)!;
      if (Number.isNaN(end)) {
        throw badData(
          row.origin,
          `It lasts to the end of ${recording.name}, whose length is not known.`,
          "Give its end.",
        );
      }
      if (end > starts[i]!) return { from: starts[i]!, to: end };
      const problem = `The span runs from ${formatElapsed(starts[i]!)} to ${formatElapsed(end)} of ${recording.name}.`;
      throw badData(row.origin, problem, "Make it end after it starts, within the recording.");
    });
  }

  report(): void {
    this.#trimmed.report(
      this.context,
      (count, first) =>
        `${count} of the times lie just outside their recording and were moved to its edge, as on ${first}.`,
    );
  }

  #time(recording: Shelved, ruler: Ruler, row: Row, column: string, fileColumns: (string | undefined)[]): number {
    if (this.mapping.times === "clock") {
      const seconds = ruler.readClock(row, column);
      if (seconds >= -SLACK.clock && seconds <= ruler.duration + SLACK.clock)
        return this.#within(row, seconds, ruler.duration);
      throw row.error(
        column,
        `is outside ${recording.name}, which ran from ${ruler.hours}`,
        "Correct it, or the start in operations.csv.",
      );
    }
    const fileColumn = fileColumns.find((name) => name !== undefined && row.optional(name) !== undefined);
    const rank = fileColumn
      ? this.library.rankIn(recording, row, fileColumn)
      : this.library.find(row, this.columns.recording).rank;
    const { offset, duration } = rank === undefined ? { offset: 0, duration: ruler.duration } : ruler.files[rank]!;
    const name = rank === undefined ? recording.name : basename(recording.files[rank]!.path);
    const seconds = readElapsed(row, column, this.mapping);
    if (Number.isNaN(offset)) {
      throw row.error(column, `counts from ${name}, and a file before that cannot be measured`, "Put that file back.");
    }
    if (!(seconds > duration + SLACK.elapsed)) return round(offset + this.#within(row, seconds, duration));
    const goesOn = rank !== undefined && rank < recording.files.length - 1;
    throw row.error(
      column,
      `is after the end of ${name}, which lasts ${formatElapsed(duration)}`,
      remedyFor(row.text(column), goesOn),
    );
  }

  #within(row: Row, seconds: number, duration: number): number {
    const inside = Math.max(0, seconds > duration ? duration : seconds);
    if (round(inside) !== round(seconds)) this.#trimmed.add(`line ${row.origin.line}`);
    return round(inside);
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
