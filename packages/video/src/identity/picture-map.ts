// Files that share their coded pictures may show different ones of them, at different times. This ties a file's frames to those pictures.
import { createHash } from "node:crypto";
import type { FrameTable } from "../file/frame-table.js";
import type { Input } from "../file/input.js";
import type { Packets } from "../file/packets.js";
import { countBelow } from "../ranges.js";
import { digestReader, type CodedPictures } from "./coded-pictures.js";
import type { SampleTable } from "./mp4.js";
import { DIGEST_BYTES } from "./picture-digest.js";

/** Each is by position. */
export interface PictureMap {
  /** The picture's number: how many are shown before it when nothing is trimmed. */
  pictures: Int32Array;
  /** Its rank in stored order, and how far before it its keyframe is. Absent where packets and frames do not pair up. */
  stored?: { ranks: Int32Array; depths: Int32Array };
}

/** For each position, which of `packets` gives its frame. */
function pair({ stamps, seekable, unpacks }: FrameTable, packets: Packets): Int32Array | undefined {
  if (!seekable || unpacks || packets.stamps.values.length !== stamps.length) return undefined;
  const order = new Int32Array(stamps.length).fill(-1);
  packets.stamps.values.forEach((stamp, packet) => {
    const position = countBelow(stamps, stamp);
    if (stamps[position] === stamp) order[position] = packet;
  });
  return order.includes(-1) ? undefined : order;
}

/** Makes a finder of the sample at an offset, which gives -1 where there is none. */
function sampleFinder(offsets: Float64Array): (offset: number) => number {
  if (offsets.some((offset, i) => i > 0 && offset <= offsets[i - 1]!)) {
    const samples = new Map(Array.from(offsets, (offset, sample) => [offset, sample]));
    return (offset) => samples.get(offset) ?? -1;
  }
  return (offset) => {
    const sample = countBelow(offsets, offset);
    return offsets[sample] === offset ? sample : -1;
  };
}

export function mapPictures(
  coded: CodedPictures,
  samples: SampleTable | undefined,
  packets: Packets,
  table: FrameTable,
): PictureMap {
  const order = pair(table, packets);
  const counted = new Int32Array(table.stamps.length).map((_, position) => packets.trimmed + position);
  if (!order) return { pictures: counted };
  const byPosition = ({ values }: Packets["ranks"], convert = (value: number) => value): Int32Array =>
    order.map((packet) => convert(values[packet]!));
  const depths = byPosition(packets.depths);
  if (!samples) {
    const ranks = byPosition(packets.ranks);
    return { pictures: counted, stored: packets.sinceFirstKey === coded.count ? { ranks, depths } : undefined };
  }
  // An edit list makes libav leave out or repeat samples, so each packet is found by where it lies.
  const [sampleAt, shown] = [sampleFinder(samples.offsets), samples.shown()];
  const ranks = byPosition(packets.offsets, sampleAt);
  if (ranks.includes(-1)) return { pictures: counted };
  const inOrder = shown.toSorted();
  const orphans = countBelow(inOrder, shown[0]!);
  return { pictures: ranks.map((sample) => countBelow(inOrder, shown[sample]!) - orphans), stored: { ranks, depths } };
}

/** So that hashing a whole recording does not hold a digest for each of its frames. */
const CHAINS_KEPT = 64;

/** Hashes the packets that frames are decoded from: those from the keyframe to the frame's own, in stored order. */
export class FrameDigests {
  readonly #read: ReturnType<typeof digestReader>;
  /** By a keyframe's stored rank: the hash so far, after each packet that has been read. */
  readonly #chains = new Map<number, string[]>();

  constructor(
    input: Input,
    private readonly coded: CodedPictures,
    private readonly map: PictureMap,
  ) {
    this.#read = digestReader(input, coded);
  }

  async at(position: number): Promise<string> {
    const { stored, pictures } = this.map;
    if (!stored) return `${await this.#through(0, this.coded.count - 1)} ${pictures[position]!}`;
    const rank = stored.ranks[position]!;
    return this.#through(Math.max(0, rank - stored.depths[position]!), rank);
  }

  async #through(first: number, last: number): Promise<string> {
    const chain = this.#chains.get(first) ?? [];
    this.#chains.set(first, chain);
    if (this.#chains.size > CHAINS_KEPT) this.#chains.delete(this.#chains.keys().next().value!);
    const known = chain.length;
    if (first + known <= last) {
      const digests = await this.#read(first + known, last + 1);
      for (let i = 0; i * DIGEST_BYTES < digests.length; i++) {
        const own = digests.subarray(i * DIGEST_BYTES, (i + 1) * DIGEST_BYTES);
        chain[known + i] = createHash("sha256")
          .update(chain[known + i - 1] ?? "")
          .update(own)
          .digest("hex");
      }
    }
    return chain[last - first]!;
  }
}
