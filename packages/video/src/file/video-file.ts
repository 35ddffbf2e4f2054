import type { BigIntStats } from "node:fs";
import type { TaskOptions } from "@surgkit/base";
import { formatSeconds } from "@surgkit/base/internal";
import { unreadable } from "../errors.js";
import { readCodedPictures, type CodedPictures } from "../identity/coded-pictures.js";
import { FrameDigests, mapPictures, type PictureMap } from "../identity/picture-map.js";
import { orientedSize } from "../image/orientation.js";
import type { Source } from "../source.js";
import { addSeconds } from "../time.js";
import { buildFrameTable, type FrameTable } from "./frame-table.js";
import { readHeader, toSeconds, type Header } from "./header.js";
import { cachedForFile, signatureOf, statVideo } from "./index-cache.js";
import { scanPackets, type Packets } from "./packets.js";
import { squareSize } from "./pass.js";
import { checkShape, readFrames, type IndexedFile } from "./read-frames.js";

/** Sound encoders start a few hundredths of a second early. That should not move the first frame off zero. */
const NEGLIGIBLE_LEAD = 0.1;

/** A longer wait between frames may be a jump of the clock, which players hide. */
const SUSPICIOUS_PAUSE = 10;

type PacketLosses = Pick<Packets, "orphans" | "earliest" | "hasDropouts">;

interface Index {
  header: Omit<Header, "path">;
  packets: PacketLosses;
  table: FrameTable;
  coded: CodedPictures;
  map: PictureMap;
}

async function readIndex(path: string, status: BigIntStats, task: TaskOptions): Promise<Index> {
  const header = await readHeader(path, task.signal);
  const packets = await scanPackets(header, Number(status.size), task);
  const table = await buildFrameTable(header, packets, task);
  checkShape(path, { ...table.size, pixelAspect: header.pixelAspect });
  const coded = await readCodedPictures(path, status, task, header);
  const { orphans, earliest, hasDropouts } = packets;
  const map = await mapPictures(path, coded, packets, table);
  const unnamed = { ...header, path: undefined, created: undefined };
  return { header: unnamed, packets: { orphans, earliest, hasDropouts }, table, coded, map };
}

/** When a player would show the first frame. Users read the spans to exclude off a player's clock. */
function firstFrameTime(header: Header, packets: PacketLosses, table: FrameTable): number {
  const lost = table.seekable && packets.orphans > 0 ? toSeconds(header, table.stamps[0]! - packets.earliest) : 0;
  const lead = addSeconds(header.delay, Math.max(0, lost));
  return lead > NEGLIGIBLE_LEAD ? lead : 0;
}

function noticesFor(header: Header, packets: PacketLosses, table: FrameTable, times: Float64Array): string[] {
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
  let opened = await statVideo(path);
  const { packets, table, coded, map, ...index } = await cachedForFile("index", path, opened, () =>
    readIndex(path, opened, task),
  );
  const header = { ...index.header, path };
  const shape = { ...table.size, pixelAspect: header.pixelAspect };

  const lead = firstFrameTime(header, packets, table);
  const timeOf = (stamp: number): number => addSeconds(lead, toSeconds(header, stamp - table.stamps[0]!));
  const times = table.stamps.map(timeOf);
  const duration = timeOf(table.stamps.at(-1)! + table.lastTicks);
  let digests = new FrameDigests(path, coded, map);
  const indexed = async (): Promise<IndexedFile> => {
    const now = await statVideo(path);
    if (signatureOf(now) !== signatureOf(opened)) {
      // It may only have new permissions, or it may be another file of the same size and time.
      const seemsSame = now.size === opened.size && now.mtimeNs === opened.mtimeNs;
      const current = seemsSame ? await readCodedPictures(path, now, {}) : undefined;
      if (current?.id !== coded.id)
        throw unreadable(path, "it has changed since it was opened. Wait until it is complete, then open it again.");
      [opened, digests] = [now, new FrameDigests(path, current, map)];
    }
    return { header, table, times, duration, shape };
  };
  const size = orientedSize(squareSize(shape), header.orientation);
  return {
    path,
    id: coded.id,
    pictures: map.pictures,
    origins: coded.origins,
    times,
    duration,
    size,
    display: { size, orientation: header.orientation },
    decoding: [header.libavformatMajor, header.colour, shape, header.orientation],
    async digests(positions) {
      await indexed();
      const found: string[] = [];
      for (const position of positions) found.push(await digests.at(position));
      return found;
    },
    notices: noticesFor(header, packets, table, times),
    indexed,
    async *read(positions, signal) {
      yield* readFrames(await indexed(), positions, signal);
    },
  };
}
