// Players disagree with each other, and with us, about a late start and about edit lists.
import { open, type FileHandle } from "node:fs/promises";
import { fileError } from "@surgkit/base/internal";
import { timelineOf, type Recording } from "../recording.js";

/** Where an MP4 box's contents lie. */
interface Box {
  start: number;
  end: number;
}

const read = async (file: FileHandle, offset: number): Promise<Buffer> =>
  (await file.read(Buffer.alloc(16), 0, 16, offset)).buffer;

/** The boxes at a path of types within `outer`. */
async function find(file: FileHandle, outer: Box, [type, ...rest]: string[]): Promise<Box[]> {
  if (type === undefined) return [outer];
  const found: Box[] = [];
  for (let offset = outer.start; offset + 8 <= outer.end;) {
    const head = await read(file, offset);
    const isLong = head.readUInt32BE(0) === 1;
    const length = isLong ? Number(head.readBigUInt64BE(8)) : head.readUInt32BE(0);
    if (length < 8) break;
    const box = { start: offset + (isLong ? 16 : 8), end: offset + length };
    if (head.toString("latin1", 4, 8) === type) found.push(...(await find(file, box, rest)));
    // Only a fragmented file has more than a few boxes in a row, and its index comes first.
    if (type === "moov" && found.length > 0) break;
    offset = box.end;
  }
  return found;
}

/** Whether the video track stores `frames` pictures, and its edit list has at most one entry. */
async function isUnedited(file: FileHandle, frames: number): Promise<boolean> {
  for (const track of await find(file, { start: 0, end: (await file.stat()).size }, ["moov", "trak"])) {
    const head = async (...path: string[]): Promise<Buffer> => {
      const [box] = await find(file, track, path);
      return box ? read(file, box.start) : Buffer.alloc(16);
    };
    if ((await head("mdia", "hdlr")).toString("latin1", 8, 12) !== "vide") continue;
    const [edits, sizes] = [await head("edts", "elst"), await head("mdia", "minf", "stbl", "stsz")];
    return edits.readUInt32BE(4) <= 1 && sizes.readUInt32BE(8) === frames;
  }
  return false;
}

function isEven(times: Float64Array): boolean {
  const steps = times
    .subarray(1)
    .map((time, i) => time - times[i]!)
    .sort();
  return steps.length === 0 || steps.at(-1)! < 1.5 * steps[0]!;
}

/**
 * Whether any player that is given the recording's one file shows the same frames as we do, at the same times. That
 * holds for an MP4, MOV, WebM or MKV file whose pictures start at zero, and which holds none that an edit list hides.
 * At a variable rate, they must also be stored in the order shown. It takes no account of exclusions, masks or a crop.
 */
export async function sharesPlayerClock(recording: Recording): Promise<boolean> {
  const [part, other] = timelineOf(recording).parts;
  const indexed = other || part!.place.start > 0 ? undefined : await part!.source.indexed?.();
  if (!indexed) return false;
  const { header, table, times } = indexed;
  const startsAtZero = table.seekable && table.opensOnKeyframe && table.stamps[0] === 0 && times[0] === 0;
  if (!startsAtZero || header.videoStreams > 1 || header.hasContainerCrop) return false;
  // A player seeks no further than the stated end, and takes a frame's length from its neighbours in stored order.
  if ((header.statedDuration ?? 0) <= times.at(-1)! || (header.reorders && !isEven(times))) return false;
  if (header.container !== "mov") return header.container === "matroska";
  try {
    const file = await open(part!.source.path);
    return await isUnedited(file, times.length).finally(() => file.close());
  } catch (error) {
    throw fileError(error, "read", part!.source.path);
  }
}
