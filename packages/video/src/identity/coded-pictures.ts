import type { BigIntStats } from "node:fs";
import type { TaskOptions } from "@surgkit/base";
import { readClipOrigins } from "../derived/embedded.js";
import type { Origin } from "../derived/origin.js";
import { withBytes, type Bytes } from "../file/bytes.js";
import { readHeader, type Header } from "../file/header.js";
import { cachedForFile } from "../file/index-cache.js";
import { readSampleTable, type SampleTable } from "./mp4.js";
import { DIGEST_BYTES, digestPicture, idOf } from "./picture-digest.js";
import { scanPictures } from "./scan.js";

/** A video file's pictures as they are stored, from its first keyframe on. */
export interface CodedPictures {
  id: string;
  codec: string;
  count: number;
  /** Every picture's digest, where the file has no table to find them by. */
  scanned?: Uint8Array;
  /** What a clip was cut from. */
  origins: Origin[];
}

/** One picture of a still scene says little, so the id takes a few at each place. */
const RUN_LENGTH = 4;
/** Neighbouring pictures are read together, since a read costs more than hashing a small one. */
const READ_BYTES = 2 ** 20;

async function digestSamples(
  file: Bytes,
  table: SampleTable,
  codec: string,
  start: number,
  end: number,
): Promise<Buffer> {
  const digests: Buffer[] = [];
  const { offsets, sizes } = table;
  const endOf = (i: number): number => offsets[i]! + sizes[i]!;
  for (let first = start, last = start; first < end; first = ++last) {
    const from = offsets[first]!;
    while (last + 1 < end && offsets[last + 1]! >= endOf(last) && endOf(last + 1) - from <= READ_BYTES) last++;
    const bytes = await file.read(from, endOf(last) - from);
    for (let i = first; i <= last; i++)
      digests.push(digestPicture(codec, bytes.subarray(offsets[i]! - from, endOf(i) - from)));
  }
  return Buffer.concat(digests);
}

const cut = (digests: Uint8Array, start: number, end: number): Promise<Buffer> =>
  Promise.resolve(Buffer.from(digests.subarray(start * DIGEST_BYTES, end * DIGEST_BYTES)));

async function identify(path: string, file: Bytes, task: TaskOptions, known?: Header): Promise<CodedPictures> {
  const [table, origins] = [await readSampleTable(file), await readClipOrigins(path, file)];
  if (table) {
    const [count, codec] = [table.sizes.length, table.codec ?? (known ?? (await readHeader(path, task.signal))).codec];
    const id = await idOf(count, RUN_LENGTH, (start, end) => digestSamples(file, table, codec, start, end));
    return { id, codec, count, origins };
  }
  const header = known ?? (await readHeader(path, task.signal));
  const scanned = await scanPictures(header, file.size, task);
  const count = scanned.length / DIGEST_BYTES;
  const id = await idOf(count, RUN_LENGTH, (start, end) => cut(scanned, start, end));
  return { id, codec: header.codec, count, scanned, origins };
}

/** `header` spares reading it again. */
export function readCodedPictures(
  path: string,
  status: BigIntStats,
  task: TaskOptions,
  header?: Header,
): Promise<CodedPictures> {
  return cachedForFile("pictures", path, status, () => withBytes(path, (file) => identify(path, file, task, header)));
}

/** Makes the reader of the digests of the pictures from `start` up to `end`, in stored order. */
export function digestReader(
  path: string,
  { codec, scanned }: CodedPictures,
): (start: number, end: number) => Promise<Buffer> {
  if (scanned) return (start, end) => cut(scanned, start, end);
  let table: SampleTable | undefined;
  return (start, end) =>
    withBytes(path, async (file) => digestSamples(file, (table ??= (await readSampleTable(file))!), codec, start, end));
}
