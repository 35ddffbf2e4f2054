// Just enough of ISO/IEC 14496-12 to find any picture of an MP4 or QuickTime file without reading the others.
import type { Bytes } from "../file/bytes.js";
import { MAX_FRAMES } from "../time.js";

/** `start` and `end` bound its contents. */
export interface Box {
  type: string;
  start: number;
  end: number;
}

/** The video track's pictures in stored order, from its first keyframe on, whatever an edit list hides. */
export interface SampleTable {
  offsets: Float64Array;
  sizes: Uint32Array;
  /** When each is shown, on the track's own clock. */
  shown(): Float64Array;
  /** How long after it is decoded that is. */
  delays(): Int32Array;
  /** As ffmpeg names it, where the track's type leaves no doubt. */
  codec: string | undefined;
  /** Whether any track's edit list has more than one entry. */
  isSpliced: boolean;
}

const MAX_INDEX_BYTES = 1e9;
const CODECS: Partial<Record<string, string>> = { avc1: "h264", avc3: "h264", hvc1: "hevc", hev1: "hevc" };

/** Undefined for a box of no stated length, which runs to the end, and for junk. */
function boxAt(head: Buffer, offset: number): Box | undefined {
  const isLong = head.readUInt32BE(0) === 1;
  const length = isLong ? Number(head.readBigUInt64BE(8)) : head.readUInt32BE(0);
  if (length < 8) return undefined;
  return { type: head.toString("latin1", 4, 8), start: offset + (isLong ? 16 : 8), end: offset + length };
}

export async function* topBoxes(file: Bytes): AsyncGenerator<Box, void> {
  for (let offset = 0; offset + 8 <= file.size;) {
    const box = boxAt(await file.read(offset, 16), offset);
    // Another kind of file has no name where a box has one.
    if (!box || !/^[ -~]{4}$/.test(box.type)) return;
    yield box;
    offset = box.end;
  }
}

/** The contents of the boxes at this path. */
export function findBoxes(parent: Buffer, [type, ...rest]: readonly string[]): Buffer[] {
  const found: Buffer[] = [];
  for (let offset = 0; offset + 8 <= parent.length;) {
    const box = boxAt(Buffer.concat([parent.subarray(offset, offset + 16)], 16), offset);
    if (!box) break;
    if (box.type === type) found.push(parent.subarray(box.start, box.end));
    offset = box.end;
  }
  return rest.length > 0 ? found.flatMap((box) => findBoxes(box, rest)) : found;
}

/** A value for each sample, from a table of counts and values. */
function expand(table: Buffer | undefined, count: number): Int32Array {
  const values = new Int32Array(count);
  for (let row = 0, sample = 0; table && 16 + 8 * row <= table.length; row++) {
    const end = sample + table.readUInt32BE(8 + 8 * row);
    values.fill(table.readInt32BE(12 + 8 * row), sample, end);
    sample = end;
  }
  return values;
}

function offsetsOf(sizes: Uint32Array, runs: Buffer, chunks: Buffer, isWide: boolean): Float64Array | undefined {
  const offsets = new Float64Array(sizes.length);
  let [sample, run] = [0, 0];
  for (let chunk = 0; chunk < chunks.readUInt32BE(4); chunk++) {
    while (run + 1 < runs.readUInt32BE(4) && runs.readUInt32BE(20 + 12 * run) <= chunk + 1) run++;
    let offset = isWide ? Number(chunks.readBigUInt64BE(8 + 8 * chunk)) : chunks.readUInt32BE(8 + 4 * chunk);
    for (let left = runs.readUInt32BE(12 + 12 * run); left > 0 && sample < sizes.length; left--) {
      offsets[sample] = offset;
      offset += sizes[sample++]!;
    }
  }
  return sample === sizes.length ? offsets : undefined;
}

function parseMovie(movie: Buffer, fileBytes: number): SampleTable | undefined {
  const media = findBoxes(movie, ["trak", "mdia"]).find(
    (box) => findBoxes(box, ["hdlr"])[0]?.toString("latin1", 8, 12) === "vide",
  );
  // A fragmented file lists its pictures as it goes.
  if (!media || findBoxes(movie, ["mvex"]).length > 0) return undefined;
  const box = (type: string): Buffer | undefined => findBoxes(media, ["minf", "stbl", type])[0];
  const [stsz, stsc, co64, stss] = ["stsz", "stsc", "co64", "stss"].map(box);
  const [chunks, count] = [co64 ?? box("stco"), stsz?.readUInt32BE(8) ?? 0];
  if (!stsz || !stsc || !chunks || count === 0 || count > MAX_FRAMES) return undefined;
  const [fixedSize, sizes] = [stsz.readUInt32BE(4), new Uint32Array(count)];
  for (let i = 0; i < count; i++) sizes[i] = fixedSize || stsz.readUInt32BE(12 + 4 * i);
  const offsets = offsetsOf(sizes, stsc, chunks, chunks === co64);
  if (!offsets) return undefined;
  for (let i = 0; i < count; i++) if (sizes[i] === 0 || offsets[i]! + sizes[i]! > fileBytes) return undefined;
  const first = stss && stss.readUInt32BE(4) > 0 ? stss.readUInt32BE(8) - 1 : 0;
  if (first < 0 || first >= count) return undefined;

  const shown = (): Float64Array => {
    const [steps, delays, times] = [expand(box("stts"), count), expand(box("ctts"), count), new Float64Array(count)];
    for (let i = 0, clock = 0; i < count; clock += steps[i++]!) times[i] = clock + delays[i]!;
    return times.subarray(first);
  };
  const delays = (): Int32Array => expand(box("ctts"), count).subarray(first);
  const codec = CODECS[box("stsd")?.toString("latin1", 12, 16) ?? ""];
  const isSpliced = findBoxes(movie, ["trak", "edts", "elst"]).some(
    (list) => list.length >= 8 && list.readUInt32BE(4) > 1,
  );
  return { offsets: offsets.subarray(first), sizes: sizes.subarray(first), shown, delays, codec, isSpliced };
}

/** Undefined where the file has no plain, whole table. Its pictures must then be found by reading through it. */
export async function readSampleTable(file: Bytes): Promise<SampleTable | undefined> {
  for await (const { type, start, end } of topBoxes(file)) {
    if (type !== "moov" || end > file.size || end - start > MAX_INDEX_BYTES) continue;
    try {
      return parseMovie(await file.read(start, end - start), file.size);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
    }
  }
  return undefined;
}
