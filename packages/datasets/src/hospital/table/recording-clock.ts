import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { cachedForFiles, measurePieces } from "@surgkit/video/internal";
import { DateTime } from "luxon";
import { isFolder } from "../../loaders/layout.js";
import type { LoaderContext } from "../../loaders/loader.js";
import { tryReading } from "../../loaders/videos.js";
import type { Row } from "../../tables/row.js";
import { exactDuration, probe } from "../archive.js";
import {
  daylightProblem,
  formatInstant,
  instantsOn,
  parseInstant,
  readWallTime,
  type Day,
  type Instant,
} from "../wall-time.js";
import type { IndexedRecording } from "../recording-index.js";

/** One file on its recording's clock. `offset` and `duration` are NaN where a file could not be measured. */
interface ClockFile {
  offset: number;
  duration: number;
  start?: Instant;
}

const DAY = 86_400;

/** Later files start where this one ends, to the frame. The last one's length only bounds the spans. */
async function measureDuration(path: string, isLast: boolean, context: LoaderContext): Promise<number> {
  if (!existsSync(path) || (await isFolder(path))) return NaN;
  const stated = async (): Promise<number> => (await probe(path, context.signal)).duration;
  // A table of thousands of recordings is read again whenever it changes.
  const read = (): Promise<number> =>
    isLast ? cachedForFiles("stated duration", [path], stated) : exactDuration(path, context.signal);
  return (await tryReading(path, context, read)) ?? NaN;
}

/** Places times that count from one file, and times of day, on the clock of a whole recording. */
export class RecordingClock {
  private constructor(
    readonly recording: IndexedRecording,
    readonly files: readonly ClockFile[],
    private readonly zone: string | undefined,
  ) {}

  static async of(
    recording: IndexedRecording,
    timezone: string | undefined,
    context: LoaderContext,
  ): Promise<RecordingClock> {
    const files: ClockFile[] = [];
    // An earlier release may have imported the pieces of one stream as files apart.
    const pieces = await measurePieces(recording.files, { signal: context.signal });
    let end = 0;
    for (const [fileIndex, { path, gap }] of recording.files.entries()) {
      const known = recording.imported?.files.find((file) => file.path === path);
      const isUnchanged = known && ((await stat(path).catch(() => undefined))?.size ?? known.bytes) === known.bytes;
      const isLast = fileIndex === recording.files.length - 1;
      const duration =
        pieces[fileIndex]?.duration ?? (isUnchanged ? known.duration : await measureDuration(path, isLast, context));
      const before = files.at(-1);
      const runsOn = before?.start && { ...before.start, seconds: before.start.seconds + before.duration + gap };
      files.push({ offset: end + gap, duration, start: known?.start ? parseInstant(known.start) : runsOn });
      end += gap + duration;
    }
    return new RecordingClock(recording, files, recording.imported?.timezone ?? timezone);
  }

  get duration(): number {
    const { offset, duration } = this.files.at(-1)!;
    return offset + duration;
  }

  /** When it ran, by the clock. */
  get wallClockRange(): string {
    const { start, duration } = this.files.at(-1)!;
    const ends = [this.files[0]!.start!, { ...start!, seconds: start!.seconds + duration }];
    return ends.map((end) => formatInstant({ ...end, seconds: Math.round(end.seconds) }, this.zone)).join(" to ");
  }

  /** The recording itself settles the day, the order of day and month, and a repeated hour, wherever it can. */
  readClock(row: Row, column: string): number {
    const [{ name }, { start }] = [this.recording, this.files[0]!];
    if (!start || Number.isNaN(this.duration)) {
      const remedy = 'Run "surgkit data import" on the recordings, with a start for this one in operations.csv.';
      throw row.error(column, `is a time of day, and it is not known when ${name} ran`, remedy);
    }
    // A workbook gives midnight as the date alone.
    const time = readWallTime(row.text(column).replace(/^\d{4}-\d\d-\d\d$/, "$& 00:00"));
    if (!time) throw row.error(column, "is not a time of day", "Write it as 14:05:30, or as 2024-03-15 14:05:30.");
    if (start.absolute ? time.offset === undefined && !this.zone : time.offset !== undefined) {
      const remedy = start.absolute
        ? 'Set "timezone" in the mapping.'
        : "Give its time zone in operations.csv, and confirm the import again.";
      throw row.error(column, `cannot be compared with the start of ${name}, for want of a time zone`, remedy);
    }
    const zone = start.absolute ? this.zone : undefined;
    const byDay = (time.days ?? this.#days(start)).map((day) => instantsOn(day, time, zone));
    const places = byDay.flat().map((instant) => ({ instant, at: this.#secondsAt(instant.toSeconds()) }));
    const distance = (at: number): number => Math.max(0, -at, at - this.duration);
    const [best, another] = places.sort((a, b) => distance(a.at) - distance(b.at));
    const skipped = byDay.some(({ length }) => length === 0);
    if (!best || (skipped && distance(best.at) > DAY / 2)) throw row.error(column, ...daylightProblem([], zone!));
    if (!another || distance(another.at) > 0) return best.at;
    if (best.instant.hasSame(another.instant, "day"))
      throw row.error(column, ...daylightProblem([best.instant, another.instant], zone!));
    throw row.error(column, `could be on either of two days of ${name}`, "Write it as 2024-03-15 14:05:30.");
  }

  /** Every day that the recording may touch, in any zone. */
  #days({ seconds }: Instant): Day[] {
    return Array.from({ length: Math.ceil(this.duration / DAY) + 3 }, (_, i) => {
      const { year, month, day } = DateTime.fromSeconds(seconds + (i - 1) * DAY, { zone: "utc" });
      return { year, month, day };
    });
  }

  /** Through the file that was running, so that overlaps and rounded gaps before it do not add up. */
  #secondsAt(instant: number): number {
    const running = this.files.findIndex(({ start, duration }) => instant < start!.seconds + duration);
    const { offset, start } = this.files.at(running)!;
    const before = running > 0 ? this.files[running - 1] : undefined;
    return Math.max(offset + (instant - start!.seconds), before ? before.offset + before.duration : -Infinity);
  }
}
