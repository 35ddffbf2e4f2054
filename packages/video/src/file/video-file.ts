import type { TaskOptions } from "@surgkit/base";
import { formatSeconds } from "@surgkit/base/internal";
import { unreadable } from "../errors.js";
import { codedPicturesOf } from "../identity/coded-pictures.js";
import { FrameDigests } from "../identity/picture-map.js";
import { orientedSize } from "../image/orientation.js";
import { rectangleOf, type Region } from "../image/regions.js";
import type { Half } from "../libav/protocol.js";
import type { Source } from "../source.js";
import { addSeconds } from "../time.js";
import { readIndex, type FileIndex } from "./file-index.js";
import { toSeconds } from "./header.js";
import { signatureOf } from "./index-cache.js";
import { openInput, statVideo, type Input } from "./input.js";
import type { IndexedFile } from "./planner.js";
import { readFrames } from "./read-frames.js";
import { squareSize } from "./shape.js";

/** Sound encoders start a few hundredths of a second early. That should not move the first frame off zero. */
const NEGLIGIBLE_LEAD = 0.1;

/** A longer wait between frames may be a jump of the clock, which players hide. */
const SUSPICIOUS_PAUSE = 10;

const HALVES: Partial<Record<Half, Region>> = {
  left: [0, 0, 0.5, 1],
  right: [0.5, 0, 1, 1],
  top: [0, 0, 1, 0.5],
  bottom: [0, 0.5, 1, 1],
};

/** When a player would show the first frame. Users read the spans to exclude off a player's clock. */
function firstFrameTime({ header, losses, table }: FileIndex): number {
  const lost = table.seekable && losses.orphans > 0 ? toSeconds(header, table.stamps[0]! - losses.earliest) : 0;
  const lead = addSeconds(header.delay, Math.max(0, lost));
  return lead > NEGLIGIBLE_LEAD ? lead : 0;
}

function noticesFor({ header, losses, table }: FileIndex, times: Float64Array, duration: number): string[] {
  const pause = times.findIndex((time, i) => i > 0 && time - times[i - 1]! > SUSPICIOUS_PAUSE);
  return [
    header.videoStreams > 1 && `has ${header.videoStreams} video streams. Only the first is read.`,
    losses.orphans > 0 &&
      table.seekable &&
      `begins between keyframes, so its first ${losses.orphans} frames cannot be decoded and are not counted.`,
    times[0]! > 0 && `shows its first frame at ${formatSeconds(times[0]!)}. Times are as in a player.`,
    losses.hasDropouts && "has breaks in its data, where frames may be missing or damaged.",
    table.isCut &&
      `is cut off at ${formatSeconds(duration)}, as when a recorder loses power, and is read up to there. ` +
        "If it is a copy, check that the copying finished.",
    table.hadErrors && "gave errors when decoded. Any frames that could not be decoded are not counted.",
    pause > 0 &&
      `has no frames from ${formatSeconds(times[pause - 1]!)} to ${formatSeconds(times[pause]!)}. ` +
        "Times include such pauses, though some players skip them.",
    !table.seekable &&
      "has missing or disordered timestamps, so some times are inferred from the frame rate, and every read " +
        'decodes from the start. For faster reads, convert it with "ffmpeg -i FILE converted.mp4".',
    header.hdr && `is HDR video (${header.hdr}), and is tone-mapped to the standard range.`,
    table.isInterlaced && "is interlaced, and is deinterlaced: each frame is made from its earlier field.",
    table.leftEye && "is stereo video. The left eye is read, unless a crop lies wholly in the right.",
  ].filter((notice): notice is string => Boolean(notice));
}

/** Each addition stands for pixels that earlier releases gave otherwise, whose stored features must not be found. */
function decodingOf({ header, table, libavformatMajor }: FileIndex, shape: unknown): unknown[] {
  return [
    ...[libavformatMajor, header.colour, shape, header.orientation],
    // Our conversion to RGB has been compared with the ffmpeg program's before and after FFmpeg 6 to 8, but not in them.
    ...([60, 61, 62].includes(libavformatMajor) ? ["swscale"] : []),
    ...(header.hdr ? [`tone-mapped ${header.hdr}`] : []),
    ...(table.isInterlaced ? ["earlier field"] : []),
  ];
}

/** The input as it is now, if it has changed in a way that may have left its pictures alone. */
async function reopened(input: Input): Promise<Input | undefined> {
  const now = await Promise.all(input.files.map(({ path }) => statVideo(path)));
  const before = input.files.map(({ status }) => status);
  if (now.map(signatureOf).join() === before.map(signatureOf).join()) return input;
  // It may only have new permissions, or it may be another file of the same size and time.
  const seemsSame = now.every(({ size, mtimeNs }, i) => size === before[i]!.size && mtimeNs === before[i]!.mtimeNs);
  return seemsSame ? openInput(...input.files.map(({ path }) => path)) : undefined;
}

export function sourceOf(opened: Input, index: FileIndex): Source & Required<Pick<Source, "indexed">> {
  const [{ path }, { header, table, coded, map }] = [opened, index];
  const shape = { ...table.size, pixelAspect: header.pixelAspect };
  const [lead, clock] = [firstFrameTime(index), table.clock ?? table.stamps];
  const timeOf = (stamp: number): number => addSeconds(lead, toSeconds(header, stamp - clock[0]!));
  const times = clock.map(timeOf);
  const duration = timeOf(clock.at(-1)! + table.lastTicks);

  let [input, digests] = [opened, new FrameDigests(opened, coded, map)];
  const indexed = async (): Promise<IndexedFile> => {
    const now = await reopened(input);
    if (now !== input) {
      const current = now && (await codedPicturesOf(now, {}));
      if (!now || current?.id !== coded.id)
        throw unreadable(path, "it has changed since it was opened. Wait until it is complete, then open it again.");
      [input, digests] = [now, new FrameDigests(now, current, map)];
    }
    return { input, header, table, times, duration, shape };
  };
  const size = orientedSize(squareSize(shape), header.orientation);
  const [display, half] = [{ size, orientation: header.orientation }, HALVES[table.leftEye]];
  const leftEye = half && rectangleOf(half, display, "crop");
  return {
    path,
    id: coded.id,
    pictures: map.pictures,
    origins: coded.origins,
    times,
    duration,
    size,
    display,
    leftEye,
    decoding: decodingOf(index, shape),
    async digests(positions) {
      await indexed();
      const found: string[] = [];
      for (const position of positions) found.push(await digests.at(position));
      return found;
    },
    notices: noticesFor(index, times, duration).map((notice) => `${path} ${notice}`),
    indexed,
    async *read(
      positions,
      signal,
      viewOf = (size) => ({ masks: [], crop: half && rectangleOf(half, { ...display, size }, "crop"), resizes: [] }),
    ) {
      yield* readFrames(await indexed(), positions, { viewOf }, signal);
    },
  };
}

export async function openVideoFile(path: string, task: TaskOptions): Promise<Source> {
  const input = await openInput(path);
  return sourceOf(input, await readIndex(input, task));
}
