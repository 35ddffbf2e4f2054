// libav says nothing when many kinds of file stop early, but their outermost structure records how long they were.
import { findBoxes, topBoxes, type Box } from "../identity/mp4.js";
import { withBytes, type Bytes } from "./bytes.js";

/**
 * - `whole`: it has all that it says it has, or its container gives no way to tell.
 * - `short`: it has less, as a copy that stopped part way does.
 * - `open`: it states no length, since it was written as it was recorded.
 * - `cut`: it states none, and stops within one of its units, as when the recorder loses power.
 */
type Ending = "whole" | "short" | "open" | "cut";

type Subject = Exclude<Parameters<typeof withBytes>[0], string>;

const MAX_BOX_BYTES = 100e6;
const contentsOf = (file: Bytes, { start, end }: Box): Promise<Buffer> =>
  file.read(start, Math.max(0, Math.min(end - start, MAX_BOX_BYTES)));

/** Where the fragments end that a segment index lists. One that lists a single fragment is written just before it. */
function indexedEnd(index: Buffer, { end }: Box): number {
  const table = index[0] === 0 ? 24 : 32;
  if (index.length < table + 2 * 12) return 0;
  let offset = end + index.readUInt32BE(table - 8);
  for (let row = table; row + 12 <= index.length; row += 12) offset += index.readUInt32BE(row) & 0x7fffffff;
  return offset;
}

/** MP4 and QuickTime are a row of boxes. Some recorders append junk, so only the boxes that matter count. */
async function endingOfBoxes(file: Bytes, isTrimmed: boolean): Promise<Ending> {
  let [isOpen, isCut] = [false, isTrimmed];
  for await (const box of topBoxes(file)) {
    if (box.end > file.size) isCut ||= ["mdat", "moof", "moov"].includes(box.type);
    else if (box.type === "sidx" && indexedEnd(await contentsOf(file, box), box) > file.size) return "short";
    else if (box.type === "moov") {
      // Only a fragmented file has this box. The length in it is filled in when the recording ends.
      const [fragments] = findBoxes(await contentsOf(file, box), ["mvex"]);
      const [length] = fragments ? findBoxes(fragments, ["mehd"]) : [];
      isOpen = fragments !== undefined && !length?.subarray(4).some(Boolean);
    }
  }
  if (isOpen) return isCut ? "cut" : "open";
  return isCut ? "short" : "whole";
}

/** Where a last fragment of an MP4 begins whose pictures were never written. libav refuses a file that ends in one. */
export async function startOfCutFragment(file: Bytes): Promise<number | undefined> {
  let last: Box | undefined;
  for await (const box of topBoxes(file)) {
    if (box.type === "mdat" && !last) return undefined;
    if (box.type === "moof" || box.type === "moov" || box.type === "mdat") last = box;
  }
  return last?.type === "moof" ? last.start - 8 : undefined;
}

/** Whether it begins as an MP4 file does, and has no index. */
export function lacksMovieBox(subject: Subject | string): Promise<boolean> {
  return withBytes(subject, async (file) => {
    if ((await file.read(4, 4)).toString("latin1") !== "ftyp") return false;
    for await (const { type } of topBoxes(file)) if (type === "moov") return false;
    return true;
  });
}

/** Matroska's segment states its size once the recording has ended. Until then every bit of that size is set. */
async function endingOfSegment(file: Bytes): Promise<Ending> {
  const head = await file.read(0, 1024);
  const at = head.subarray(0, -12).indexOf("18538067", 0, "hex") + 4;
  const width = Math.clz32(head[at]!) - 23;
  if (at < 4 || width > 8) return "whole";
  const most = (1n << BigInt(7 * width)) - 1n;
  const size = BigInt(`0x${head.toString("hex", at, at + width)}`) & most;
  if (size === most) return "open";
  return at + width + Number(size) > file.size ? "short" : "whole";
}

/** An AVI is one RIFF chunk for each gigabyte or so. One that is still being written has no length, or the largest. */
async function endingOfChunks(file: Bytes): Promise<Ending> {
  for (let offset = 0; offset < file.size; offset += offset % 2) {
    const chunk = await file.read(offset, 8);
    if (chunk.toString("latin1", 0, 4) !== "RIFF") break;
    if ([0, 0xffffffff].includes(chunk.readUInt32LE(4))) return "open";
    offset += 8 + chunk.readUInt32LE(4);
    if (offset > file.size) return "short";
  }
  return "whole";
}

const ASF_FILE_PROPERTIES = Buffer.from("a1dcab8c47a9cf118ee400c00c205365", "hex");

/** Windows Media states the file's size, unless it is flagged as a live broadcast. */
async function asfFallsShort(file: Bytes): Promise<boolean> {
  const header = await file.read(0, 1 << 16);
  const start = header.subarray(0, -100).indexOf(ASF_FILE_PROPERTIES);
  return start >= 0 && (header[start + 88]! & 1) === 0 && header.readBigUInt64LE(start + 40) > file.size;
}

/** An MPEG program stream has no total length, but each packet in its last pack has one. */
async function lastPackOverruns(file: Bytes): Promise<boolean> {
  const length = Math.min(file.size, 1 << 17);
  const tail = await file.read(file.size - length, length + 16);
  let offset = tail.lastIndexOf("000001ba", undefined, "hex");
  if (offset < 0) return false;
  const isMpeg2 = tail[offset + 4]! >> 6 === 1;
  offset += isMpeg2 ? 14 + (tail[offset + 13]! & 7) : 12;
  while (offset < length && tail.readUIntBE(offset, 3) === 1 && tail[offset + 3]! > 0xba) {
    offset += 6 + tail.readUInt16BE(offset + 4);
  }
  return offset > length;
}

/** Nor has a transport stream, which is made of packets of one size. Each has a sync byte, in M2TS after 4 others. */
async function lastPacketIsPartial(file: Bytes): Promise<boolean> {
  const length = Math.min(file.size, 1024);
  const tail = await file.read(file.size - length, length);
  const endsWhole = (packet: number, prefix: number): boolean =>
    [1, 2].every((back) => tail[length - back * packet + prefix] === 0x47);
  // Recorders that reserve space ahead leave it as zeros.
  return !endsWhole(188, 0) && !endsWhole(192, 4) && !endsWhole(204, 0) && tail.some((byte) => byte !== 0);
}

const ENDINGS: Partial<Record<string, (file: Bytes, isTrimmed: boolean) => Promise<Ending>>> = {
  mov: endingOfBoxes,
  matroska: endingOfSegment,
  avi: endingOfChunks,
  asf: async (file) => ((await asfFallsShort(file)) ? "short" : "whole"),
  mpeg: async (file) => ((await lastPackOverruns(file)) ? "cut" : "open"),
  mpegts: async (file) => ((await lastPacketIsPartial(file)) ? "cut" : "open"),
};

export async function endingOf(subject: Subject & { isTrimmed: boolean }, container: string): Promise<Ending> {
  const check = ENDINGS[container];
  return check ? withBytes(subject, (file) => check(file, subject.isTrimmed)) : "whole";
}
