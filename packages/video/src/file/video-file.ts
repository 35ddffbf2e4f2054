import type { Stats } from "node:fs";
import { access, constants, stat } from "node:fs/promises";
import type { TaskOptions } from "@surgkit/base";
import { fileError } from "@surgkit/base/internal";
import { orientedSize } from "../image/orientation.js";
import { unreadable, unsupported, type Source } from "../source.js";
import { addSeconds, formatSeconds } from "../time.js";
import { buildFrameTable, type FrameTable } from "./frame-table.js";
import { readHeader, toSeconds, type Header } from "./header.js";
import { scanPackets, type Packets } from "./packets.js";
import { squareSize } from "./pass.js";
import { checkShape, readFrames, type IndexedFile } from "./read-frames.js";

/** Sound encoders start a few hundredths of a second early. That should not move the first frame off zero. */
const NEGLIGIBLE_LEAD = 0.1;

/** A longer wait between frames may be a jump of the clock, which players hide. */
const SUSPICIOUS_PAUSE = 10;

async function statReadable(path: string): Promise<Stats> {
  try {
    await access(path, constants.R_OK);
    return await stat(path);
  } catch (error) {
    throw fileError(error, "read", path);
  }
}

/** When a player would show the first frame. Users read the spans to exclude off a player's clock. */
function firstFrameTime(header: Header, packets: Packets, table: FrameTable): number {
  const lost = table.seekable && packets.orphans > 0 ? toSeconds(header, table.stamps[0]! - packets.earliest) : 0;
  const lead = addSeconds(header.delay, Math.max(0, lost));
  return lead > NEGLIGIBLE_LEAD ? lead : 0;
}

function noticesFor(header: Header, packets: Packets, table: FrameTable, times: Float64Array): string[] {
  const pause = times.findIndex((time, i) => time - (times[i - 1] ?? time) > SUSPICIOUS_PAUSE);
  return [
    header.videoStreams > 1 && `has ${header.videoStreams} video streams. Only the first is read.`,
    packets.orphans > 0 &&
      table.seekable &&
      `begins between keyframes, so its first ${packets.orphans} frames cannot be decoded and are not counted.`,
    times[0]! > 0 && `shows its first frame at ${formatSeconds(times[0]!)}. Times are as in a player.`,
    packets.hasDropouts && "has breaks in its data, where frames may be missing or damaged.",
    table.hadErrors && "gave errors when decoded. Any frames that could not be decoded are not counted.",
    pause > 0 &&
      `has no frames from ${formatSeconds(times[pause - 1]!)} to ${formatSeconds(times[pause]!)}. ` +
        "Times include such pauses, though some players skip them.",
    !table.seekable &&
      "has missing or disordered timestamps, so some times are inferred from the frame rate, and every read " +
        'decodes from the start. For faster reads, convert it with "ffmpeg -i FILE converted.mp4".',
  ].flatMap((notice) => (notice ? `${header.path} ${notice}` : []));
}

export async function openVideoFile(path: string, task: TaskOptions): Promise<Source> {
  const opened = await statReadable(path);
  if (!opened.isFile()) throw unsupported(path, "it is a pipe or a device. Save the video to a file first.");
  if (opened.size === 0) throw unreadable(path, "it is empty. Copy it again from the recorder.");
  const header = await readHeader(path, task.signal);
  const packets = await scanPackets(header, opened.size, task);
  const table = await buildFrameTable(header, packets, task);
  const shape = { ...table.size, pixelAspect: header.pixelAspect };
  checkShape(path, shape);

  const lead = firstFrameTime(header, packets, table);
  const timeOf = (stamp: number): number => addSeconds(lead, toSeconds(header, stamp - table.stamps[0]!));
  const times = table.stamps.map(timeOf);
  const duration = timeOf(table.stamps.at(-1)! + table.lastTicks);
  const indexed = async (): Promise<IndexedFile> => {
    const now = await statReadable(path);
    if (now.size !== opened.size || now.mtimeMs !== opened.mtimeMs) {
      throw unreadable(path, "it has changed since it was opened. Wait until it is complete, then open it again.");
    }
    return { header, table, times, duration, shape };
  };
  return {
    path,
    times,
    duration,
    size: orientedSize(squareSize(shape), header.orientation),
    notices: noticesFor(header, packets, table, times),
    indexed,
    async *read(positions, signal) {
      yield* readFrames(await indexed(), positions, signal);
    },
  };
}
