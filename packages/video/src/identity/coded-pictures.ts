import type { TaskOptions } from "@surgkit/base";
import { readClipOrigins } from "../derived/embedded.js";
import type { Origin } from "../derived/origin.js";
import { unreadable } from "../errors.js";
import { withBytes, type Bytes } from "../file/bytes.js";
import { describe } from "../file/header.js";
import { cachedForInput } from "../file/index-cache.js";
import { REPAIR, type Input } from "../file/input.js";
import { visitPackets } from "../file/scan.js";
import { loadLibav } from "../libav/addon.js";
import { Readers } from "../libav/reader.js";
import { readSampleTable, topBoxes, type SampleTable } from "./mp4.js";
import { DIGEST_BYTES, digestPicture, idOf } from "./picture-digest.js";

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

/** Collects the digests of a stream's pictures, from its first keyframe on. */
export class PictureScan {
  #digests = Buffer.alloc(1024 * DIGEST_BYTES);
  #length = 0;

  constructor(private readonly codec: string) {}

  get digests(): Buffer {
    return this.#digests.subarray(0, this.#length);
  }

  add({ isKey, data }: { isKey: boolean; data: Buffer }): void {
    if (data.length === 0 || (this.#length === 0 && !isKey)) return;
    if (this.#length === this.#digests.length) this.#digests = Buffer.concat([this.#digests], 2 * this.#length);
    this.#length += digestPicture(this.codec, data).copy(this.#digests, this.#length);
  }
}

/** A file has `samples` or else a `scan`. */
interface Survey {
  codec: string;
  samples?: SampleTable;
  scan?: PictureScan;
}

async function survey(input: Input, file: Bytes, task: TaskOptions): Promise<Survey> {
  const samples = await readSampleTable(file);
  if (samples?.codec) return { codec: samples.codec, samples };
  await using readers = await Readers.of(input, task);
  const reader = readers.open();
  const { codec } = await describe(input, reader);
  if (samples) return { codec, samples };
  const scan = new PictureScan(codec);
  await visitPackets(input, reader, { ...task, withData: true, onPacket: (packet) => scan.add(packet) });
  return { codec, scan };
}

async function identify(path: string, file: Bytes, { samples, scan, ...known }: Survey): Promise<CodedPictures> {
  const [codec, origins] = [samples?.codec ?? known.codec, await readClipOrigins(path, file)];
  if (samples) {
    const count = samples.sizes.length;
    const id = await idOf(count, RUN_LENGTH, (start, end) => digestSamples(file, samples, codec, start, end));
    return { id, codec, count, origins };
  }
  const scanned = scan!.digests;
  const count = scanned.length / DIGEST_BYTES;
  if (count === 0) throw unreadable(path, `it has no keyframe. ${REPAIR}`);
  return {
    id: await idOf(count, RUN_LENGTH, (start, end) => cut(scanned, start, end)),
    codec,
    count,
    scanned,
    origins,
  };
}

/** `known` spares reading the file again. */
export async function codedPicturesOf(input: Input, task: TaskOptions, known?: Survey): Promise<CodedPictures> {
  // Outside MP4, where a picture's bytes end can depend on libav's release.
  const isMp4 = await withBytes(input, async (file) => !(await topBoxes(file).next()).done);
  return cachedForInput(`pictures ${isMp4 ? "" : (await loadLibav(task)).release}`, input, () =>
    withBytes(input, async (file) => identify(input.path, file, known ?? (await survey(input, file, task)))),
  );
}

/** Makes the reader of the digests of the pictures from `start` up to `end`, in stored order. */
export function digestReader(
  input: Input,
  { codec, scanned }: CodedPictures,
): (start: number, end: number) => Promise<Buffer> {
  if (scanned) return (start, end) => cut(scanned, start, end);
  let table: SampleTable | undefined;
  return (start, end) =>
    withBytes(input, async (file) =>
      digestSamples(file, (table ??= (await readSampleTable(file))!), codec, start, end),
    );
}
