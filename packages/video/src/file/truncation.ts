// ffmpeg says nothing when many kinds of file stop early, but their outermost structure records how long they were.
import { topBoxes } from "../identity/mp4.js";
import { withBytes, type Bytes } from "./bytes.js";

/** MP4 and QuickTime are a row of boxes. Some recorders append junk, so only the boxes that matter count. */
async function boxesOverrun(file: Bytes): Promise<boolean> {
  for await (const { type, end } of topBoxes(file)) if (end > file.size) return ["mdat", "moof", "moov"].includes(type);
  return false;
}

/** An AVI is one RIFF chunk for each gigabyte or so. One that was written to a pipe has the largest length. */
async function chunksOverrun(file: Bytes): Promise<boolean> {
  for (let offset = 0; offset < file.size; offset += offset % 2) {
    const chunk = await file.read(offset, 8);
    if (chunk.toString("latin1", 0, 4) !== "RIFF" || chunk.readUInt32LE(4) === 0xffffffff) return false;
    offset += 8 + chunk.readUInt32LE(4);
    if (offset > file.size) return true;
  }
  return false;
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

const CHECKS: Partial<Record<string, (file: Bytes) => Promise<boolean>>> = {
  mov: boxesOverrun,
  avi: chunksOverrun,
  asf: asfFallsShort,
  mpeg: lastPackOverruns,
  mpegts: lastPacketIsPartial,
};

/** False also where the container gives no way to tell. */
export async function isTruncated(path: string, container: string): Promise<boolean> {
  const check = CHECKS[container];
  return check !== undefined && withBytes(path, check);
}
