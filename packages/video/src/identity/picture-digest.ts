// Containers frame a picture differently, and add or drop headers around it. Only the picture itself is hashed.
import { createHash } from "node:crypto";
import { digestJson } from "@surgkit/base/internal";
import { spread } from "../ranges.js";

export const DIGEST_BYTES = 8;
const START_CODE = Buffer.from([0, 0, 1]);

/** MP4 and Matroska put a length before each NAL unit. Undefined where the lengths do not add up. */
function splitByLength(packet: Buffer, lengthBytes: number): Buffer[] | undefined {
  const units: Buffer[] = [];
  let offset = 0;
  while (offset + lengthBytes <= packet.length) {
    const start = offset + lengthBytes;
    offset = start + packet.readUIntBE(offset, lengthBytes);
    units.push(packet.subarray(start, offset));
  }
  return offset === packet.length ? units : undefined;
}

function splitByStartCode(packet: Buffer): Buffer[] {
  const units: Buffer[] = [];
  for (let at = packet.indexOf(START_CODE); at >= 0;) {
    const start = at + START_CODE.length;
    at = packet.indexOf(START_CODE, start);
    units.push(packet.subarray(start, at < 0 ? packet.length : at));
  }
  return units;
}

function withoutPadding(unit: Buffer): Buffer {
  return unit.subarray(0, unit.findLastIndex((byte) => byte !== 0) + 1);
}

function slices(packet: Buffer, isSlice: (firstByte: number) => boolean): Buffer[] {
  const units = splitByLength(packet, 4) ?? splitByLength(packet, 2) ?? splitByStartCode(packet);
  return units.map(withoutPadding).filter((unit) => unit.length > 0 && isSlice(unit[0]!));
}

function fromStartCode(packet: Buffer, code: number): Buffer[] {
  return [withoutPadding(packet.subarray(Math.max(0, packet.indexOf(Buffer.from([0, 0, 1, code])))))];
}

const PICTURE_DATA: Partial<Record<string, (packet: Buffer) => Buffer[]>> = {
  h264: (packet) => slices(packet, (byte) => (byte & 31) >= 1 && (byte & 31) <= 5),
  hevc: (packet) => slices(packet, (byte) => byte >> 1 < 32),
  mpeg1video: (packet) => fromStartCode(packet, 0x00),
  mpeg2video: (packet) => fromStartCode(packet, 0x00),
  mpeg4: (packet) => fromStartCode(packet, 0xb6),
  // Less the temporal delimiter.
  av1: (packet) => [packet.subarray(packet[0] === 0x12 && packet[1] === 0 ? 2 : 0)],
};

export function digestPicture(codec: string, packet: Buffer): Buffer {
  const hash = createHash("sha256");
  const pieces = PICTURE_DATA[codec]?.(packet) ?? [];
  for (const piece of pieces.length > 0 ? pieces : [packet]) hash.update(piece);
  return hash.digest().subarray(0, DIGEST_BYTES);
}

export const ID = /^[0-9a-f]{24}$/;

export const digestOf = (value: unknown): string => digestJson(value).slice(0, 24);

/** Users' exclusions and models are filed under ids, so this rule can never change. */
export async function idOf(
  count: number,
  runLength: number,
  digests: (start: number, end: number) => Promise<Buffer>,
): Promise<string> {
  const length = Math.min(count, runLength);
  const runs: string[] = [];
  for (const start of spread(count - length + 1, 17)) runs.push((await digests(start, start + length)).toString("hex"));
  return digestOf([count, runs]);
}
