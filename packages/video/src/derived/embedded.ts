// A clip or an exported frame carries what it was made from in a box or chunk that viewers pass over. So that holds wherever the file goes.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { crc32 } from "node:zlib";
import { FileFormat } from "@surgkit/base/internal";
import { z } from "zod";
import { ignoreFault, unsupported } from "../errors.js";
import { withBytes, type Bytes } from "../file/bytes.js";
import { topBoxes } from "../identity/mp4.js";
import { originsSchema, type Origin } from "./origin.js";

const IF_DAMAGED = "Its note of what it was made from is damaged. Make it again.";
const FORMAT = new FileFormat({
  name: "surgkit-origins",
  version: 1,
  schema: z.object({ origins: originsSchema, reel: z.literal(true).optional() }),
  noun: "clip or frame",
  code: "UNSUPPORTED_FORMAT",
  remedy: IF_DAMAGED,
});
const MAX_BYTES = 100e6;
const MP4_UUID = Buffer.from("7c1f5e0a9b3d4e62a8f4c2d16b90e537", "hex");
/** Our box is a file's last, and this is the last of its text. */
const REEL_ENDING = Buffer.from('"reel":true}');
/** The letters' cases make it optional, private and safe to copy. */
const PNG_CHUNK = "suRg";
/** A PNG's signature and header chunk, which ours follows. */
const PNG_HEAD = 33;

interface Note {
  origins: readonly Origin[];
  reel?: true;
}

const textOf = (note: Note): Buffer => Buffer.from(JSON.stringify(FORMAT.stamp(note)));

function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

async function parse(path: string, file: Bytes, start: number, length: number): Promise<Note & { origins: Origin[] }> {
  const text = (await file.read(start, Math.min(MAX_BYTES, length))).toString();
  try {
    return FORMAT.parse(JSON.parse(text), { file: path });
  } catch (cause) {
    throw cause instanceof SyntaxError
      ? unsupported(path, `it is not as Surgkit wrote it. ${IF_DAMAGED}`, { cause })
      : cause;
  }
}

export function originsBox(origins: readonly Origin[], isReel = false): Buffer {
  const body = Buffer.concat([Buffer.from("uuid"), MP4_UUID, textOf({ origins, ...(isReel && { reel: true }) })]);
  return Buffer.concat([uint32(4 + body.length), body]);
}

async function readClipNote(path: string, file: Bytes): ReturnType<typeof parse> {
  for await (const { type, start, end } of topBoxes(file)) {
    if (type === "uuid" && MP4_UUID.equals(await file.read(start, MP4_UUID.length)))
      return parse(path, file, start + MP4_UUID.length, end - start - MP4_UUID.length);
  }
  return { origins: [] };
}

export const readClipOrigins = async (path: string, file: Bytes): Promise<Origin[]> =>
  (await readClipNote(path, file)).origins;

/** Whether this is a file that was cut together from search results. One that cannot be read is not. */
export async function isReel(path: string): Promise<boolean> {
  if (!/\.mp4$/i.test(path)) return false;
  return (await withBytes(path, (file) => readClipNote(path, file)).catch(ignoreFault))?.reel === true;
}

/** The same for a reel that nothing has added to, from its last few bytes: quick enough for every file of a large folder. */
export function endsAsReel(path: string): boolean {
  let file: number | undefined;
  try {
    file = openSync(path, "r");
    const end = Buffer.alloc(REEL_ENDING.length);
    readSync(file, end, 0, end.length, Math.max(0, fstatSync(file).size - end.length));
    return end.equals(REEL_ENDING);
  } catch {
    return false;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

export function pngWithOrigins(png: Uint8Array, origins: readonly Origin[]): Buffer {
  const body = Buffer.concat([Buffer.from(PNG_CHUNK), textOf({ origins })]);
  const chunk = [uint32(body.length - PNG_CHUNK.length), body, uint32(crc32(body))];
  return Buffer.concat([png.subarray(0, PNG_HEAD), ...chunk, png.subarray(PNG_HEAD)]);
}

export function readPngOrigins(path: string): Promise<Origin[]> {
  return withBytes(path, async (file) => {
    const head = await file.read(PNG_HEAD, 8);
    return head.toString("latin1", 4) === PNG_CHUNK
      ? (await parse(path, file, PNG_HEAD + 8, head.readUInt32BE(0))).origins
      : [];
  });
}
